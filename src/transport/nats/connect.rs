//! Reaching a server, and asking its JetStream something.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_nats::jetstream::context::RequestErrorKind;
use async_nats::jetstream::response::Response;
use async_nats::{Client, ConnectError, ConnectErrorKind, ConnectOptions, Event, jetstream};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use super::{Complaints, NatsError, Problem, Urls};

/// For each address, so that a dead one in a list does not hold up the others for long.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
const RETRY_DELAY: Duration = Duration::from_millis(500);
/// Three of these without an answer end a connection whose other end has vanished.
const PING_INTERVAL: Duration = Duration::from_secs(10);

/// A server or cluster, and how to be let in.
#[derive(Clone)]
pub struct Server {
    pub urls: Urls,
    pub creds: Option<PathBuf>,
    pub js_domain: Option<String>,
    /// The authorities to trust instead of the system's.
    pub tls_ca: Option<PathBuf>,
    /// Our own certificate and its key.
    pub tls_identity: Option<(PathBuf, PathBuf)>,
}

/// What to do about a server that is not ready.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// Fail within seconds, so that a person sees the typo.
    FailFast,
    /// Say why once, and try until it works. Only an unusable local file is an error.
    KeepTrying,
}

impl Patience {
    pub async fn attempt<T, F>(self, mut attempt: impl FnMut() -> F) -> Result<T, NatsError>
    where
        F: Future<Output = Result<T, NatsError>>,
    {
        let mut complaints = Complaints::default();
        loop {
            match attempt().await {
                Err(error)
                    if self == Self::KeepTrying
                        && !matches!(error.problem, Problem::File { .. }) =>
                {
                    complaints.warn(format_args!("{error}; still trying"));
                }
                outcome => return outcome,
            }
            tokio::time::sleep(RETRY_DELAY).await;
        }
    }
}

impl Server {
    /// Once made, the connection mends itself for as long as it is kept.
    pub async fn connect(&self, patience: Patience) -> Result<Connection, NatsError> {
        let server = self.urls.to_string();
        let named = |problem| NatsError { server: server.clone(), problem };
        patience.attempt(|| async { self.connect_once().await.map_err(named) }).await
    }

    /// Refuses unusable credentials or certificates, without waiting for the server.
    pub async fn check_files(&self) -> Result<(), NatsError> {
        let named = |problem| NatsError { server: self.urls.to_string(), problem };
        self.options().await.map(drop).map_err(named)
    }

    async fn connect_once(&self) -> Result<Connection, Problem> {
        let server: Arc<str> = self.urls.to_string().into();
        let (broke, breaks) = watch::channel(0);
        let events = Arc::new(Events { server: server.clone(), broke, said: Mutex::default() });
        let options = self.options().await?.event_callback(move |event| {
            events.note(event);
            std::future::ready(())
        });
        let client = options.connect(&self.urls.addresses[..]).await.map_err(in_plain_words)?;
        let jetstream = match &self.js_domain {
            Some(domain) => jetstream::with_domain(client.clone(), domain),
            None => jetstream::new(client.clone()),
        };
        Ok(Connection { client, jetstream, server, breaks })
    }

    async fn options(&self) -> Result<ConnectOptions, Problem> {
        let mut options = self
            .urls
            .apply(ConnectOptions::new())
            .name("avdaq")
            .connection_timeout(CONNECT_TIMEOUT)
            .ping_interval(PING_INTERVAL)
            .reconnect_delay_callback(|attempts| RETRY_DELAY * u32::from(attempts > 1));
        if let Some(path) = &self.creds {
            let loaded = options.credentials_file(readable(path)?).await;
            let cause = "it is not a NATS credentials file, with a user JWT and a seed".into();
            options = loaded.map_err(|_| Problem::File { path: path.clone(), cause })?;
        }
        if let Some(path) = &self.tls_ca {
            options = options.add_root_certificates(readable(path)?);
        }
        if let Some((certificate, key)) = &self.tls_identity {
            options = options.add_client_certificate(readable(certificate)?, readable(key)?);
        }
        Ok(options)
    }
}

fn readable(path: &Path) -> Result<PathBuf, Problem> {
    match std::fs::File::open(path) {
        Ok(_) => Ok(path.to_owned()),
        Err(error) => Err(Problem::File { path: path.to_owned(), cause: error.to_string() }),
    }
}

fn in_plain_words(error: ConnectError) -> Problem {
    let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
    match error.kind() {
        ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => {
            Problem::LoginRefused
        }
        ConnectErrorKind::Tls => Problem::Tls(cause),
        // A failed handshake is reported as plain I/O.
        _ if cause.to_lowercase().contains("certificate") => Problem::Tls(cause),
        _ => Problem::Unreachable(cause),
    }
}

/// Logs what happens to an established connection, each thing once.
struct Events {
    server: Arc<str>,
    broke: watch::Sender<u64>,
    said: Mutex<Complaints>,
}

impl Events {
    fn note(&self, event: Event) {
        let (server, mut said) = (&self.server, self.said.lock().expect("logging does not panic"));
        match event {
            Event::Disconnected => {
                said.warn(format_args!("{server}: the connection broke; trying to connect again"));
                self.broke.send_modify(|count| *count += 1);
            }
            Event::Connected if said.clear() => tracing::info!("{server}: connected again"),
            Event::ServerError(async_nats::ServerError::AuthorizationViolation) => {
                said.warn(format_args!("{server}: {}", Problem::LoginRefused));
            }
            Event::ServerError(error) => said.warn(format_args!("{server}: {error}")),
            _ => {}
        }
    }
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Connection {
    pub client: Client,
    /// In the domain that was asked for.
    pub jetstream: jetstream::Context,
    server: Arc<str>,
    breaks: watch::Receiver<u64>,
}

impl Connection {
    /// The server's URLs, fit for a log.
    pub fn server(&self) -> &str {
        &self.server
    }

    pub fn error(&self, problem: Problem) -> NatsError {
        NatsError { server: self.server.to_string(), problem }
    }

    /// For an error of async-nats that has no better name: `cannot {action}: {cause}`.
    pub fn failed(&self, action: &str, cause: impl std::fmt::Display) -> NatsError {
        self.error(Problem::Other(format!("cannot {action}: {cause}")))
    }

    /// Completes once the connection has broken after this call. The server may have restarted
    /// then, and forgotten things.
    pub fn next_break(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut breaks = self.breaks.clone();
        breaks.mark_unchanged();
        async move { drop(breaks.changed().await) }
    }

    /// Completes once the connection has ever broken.
    pub(super) async fn first_break(&self) {
        let _ = self.breaks.clone().wait_for(|&count| count > 0).await;
    }

    /// A request to the JetStream API, such as `STREAM.INFO.labjacks`.
    pub(crate) async fn request<T: DeserializeOwned>(
        &self,
        request: String,
        body: &impl Serialize,
    ) -> Result<T, NatsError> {
        let problem = match self.jetstream.request(request.clone(), body).await {
            Ok(Response::Ok(reply)) => return Ok(reply),
            Ok(Response::Err { error }) => Problem::Refused { request, cause: error },
            Err(error) => match error.kind() {
                RequestErrorKind::NoResponders => Problem::NoJetStream,
                RequestErrorKind::TimedOut => Problem::TimedOut,
                _ => Problem::Other(format!("{request}: {error}")),
            },
        };
        Err(self.error(problem))
    }
}
