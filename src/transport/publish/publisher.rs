//! Keeps sending the spool to the server, on a thread of its own.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use async_nats::connection::State;
use tokio::runtime::Runtime;
use tokio::time::sleep;

use super::session::{Session, SessionError};
use super::spool::{Destination, Spool};
use crate::model::{Config, explain};
use crate::transport::nats::{Complaints, Connection, NatsError, Patience, Server, StreamSpec};

const RETRY_DELAY: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(5);

pub struct PublisherOptions {
    pub server: Server,
    /// For the start alone. Once it has begun, a publisher keeps trying.
    pub patience: Patience,
    /// The stream's limit, if it is to be set; -1 for none.
    pub max_bytes: Option<i64>,
    pub replicas: Option<u8>,
}

impl PublisherOptions {
    pub(super) fn stream(&self, destination: &Destination) -> StreamSpec {
        let (name, subject) = (destination.stream.clone(), destination.captured.clone());
        StreamSpec { name, subject, max_bytes: self.max_bytes, replicas: self.replicas }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// What the spool counts as delivered may be about to change.
    Checking,
    Up,
    Down,
}

/// Its thread runs for as long as the process. Ending at any point is safe.
pub struct Publisher {
    spool: Arc<Spool>,
    options: PublisherOptions,
    link: Mutex<Link>,
}

impl Publisher {
    /// With [`Patience::FailFast`], first makes sure that reads under `config` can be published.
    pub fn start(
        runtime: Runtime,
        spool: Arc<Spool>,
        config: &Config,
        options: PublisherOptions,
    ) -> Result<Arc<Self>, NatsError> {
        let publisher = Arc::new(Self { spool, options, link: Mutex::new(Link::Checking) });
        let connection = match publisher.options.patience {
            Patience::FailFast => Some(runtime.block_on(publisher.prepare(config))?),
            Patience::KeepTrying => {
                runtime.block_on(publisher.options.server.check_files()).map(|()| None)?
            }
        };
        let background = Arc::clone(&publisher);
        thread::spawn(move || runtime.block_on(background.run(connection)));
        Ok(publisher)
    }

    /// For a source that can wait: holds it back while the server is working off a backlog.
    pub fn pace(&self) {
        while *self.link() != Link::Down && self.spool.has_backlog() {
            thread::sleep(POLL);
        }
    }

    /// Waits for up to `limit` until the spool is delivered, and tells whether it is.
    pub fn drain(&self, limit: Duration) -> bool {
        let began = Instant::now();
        while *self.link() == Link::Checking || self.spool.report().undelivered_bytes > 0 {
            if began.elapsed() >= limit {
                return false;
            }
            thread::sleep(POLL);
        }
        true
    }

    fn link(&self) -> MutexGuard<'_, Link> {
        self.link.lock().expect("no holder of this lock can panic")
    }

    async fn prepare(&self, config: &Config) -> Result<Connection, NatsError> {
        let connection = self.options.server.connect(Patience::FailFast).await?;
        let (scans, limit) = (config.scans_per_read, connection.client.server_info().max_payload);
        if scans as usize * size_of::<f64>() + 512 > limit {
            let cause = format!("its max_payload is {limit} bytes; lower --scans-per-read");
            return Err(connection.failed(&format!("publish reads of {scans} scans"), cause));
        }
        connection.ensure_stream(&self.options.stream(&Destination::of(config))).await?;
        Ok(connection)
    }

    async fn run(&self, mut connection: Option<Connection>) -> Infallible {
        let mut complaints = Complaints::default();
        loop {
            let failure = match &connection {
                Some(connection) => self.publish(connection, &mut complaints).await,
                None => match self.options.server.connect(Patience::FailFast).await {
                    Ok(made) => {
                        connection = Some(made);
                        continue;
                    }
                    Err(error) => Some(error.into()),
                },
            };
            *self.link() = Link::Down;
            if let Some(error) = failure {
                complaints.warn(format_args!("{}; reads wait in the spool", explain(&error)));
            }
            sleep(RETRY_DELAY).await;
        }
    }

    /// Until something fails, or the connection breaks, which logs that itself.
    async fn publish(
        &self,
        connection: &Connection,
        complaints: &mut Complaints,
    ) -> Option<SessionError> {
        let broke = connection.next_break();
        if connection.client.connection_state() != State::Connected {
            return None;
        }
        let publish = async {
            *self.link() = Link::Checking;
            let mut session = Session::begin(&self.spool, connection, &self.options).await?;
            *self.link() = Link::Up;
            loop {
                if session.step().await? && complaints.clear() {
                    tracing::info!("{}: publishing from the spool again", connection.server());
                }
            }
        };
        tokio::select! {
            biased;
            () = broke => None,
            Err::<Infallible, _>(error) = publish => Some(error),
        }
    }
}
