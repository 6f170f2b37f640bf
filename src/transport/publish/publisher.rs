//! Keeps sending the spool to the server, on a thread of its own.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::session::{Session, SessionError, values_within};
use super::spool::{Destination, Spool};
use crate::model::{Config, explain};
use crate::transport::nats::{
    Complaints, Connection, Dialer, Line, NatsError, Patience, Problem, Server, StreamSpec,
};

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
        spool: Arc<Spool>,
        config: &Config,
        options: PublisherOptions,
    ) -> Result<Arc<Self>, NatsError> {
        let publisher = Arc::new(Self { spool, options, link: Mutex::new(Link::Checking) });
        let dialer = Dialer::new(publisher.options.server.clone());
        let line = match publisher.options.patience {
            Patience::FailFast => Some(publisher.prepare(dialer.dial()?, config)?),
            Patience::KeepTrying => publisher.options.server.check_files().map(|()| None)?,
        };
        let background = Arc::clone(&publisher);
        thread::spawn(move || background.run(dialer, line));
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

    fn prepare(&self, line: Line, config: &Config) -> Result<Line, NatsError> {
        let connection = &line.connection;
        let (scans, limit) = (config.scans_per_read, connection.client.server_info().max_payload);
        if scans as usize > values_within(limit) {
            let cause = format!("its max_payload is {limit} bytes; lower --scans-per-read");
            return Err(connection.failed(&format!("publish reads of {scans} scans"), cause));
        }
        let stream = self.options.stream(&Destination::of(config));
        let ensured = line.until_it_breaks(connection.ensure_stream(&stream));
        ensured.unwrap_or_else(|| Err(connection.error(Problem::Down))).map(|()| line)
    }

    fn run(&self, mut dialer: Dialer, mut first: Option<Line>) -> Infallible {
        let mut complaints = Complaints::default();
        loop {
            match first.take().map_or_else(|| dialer.dial(), Ok) {
                Ok(line) => {
                    line.until_it_breaks(self.keep_publishing(&line.connection, &mut complaints));
                    *self.link() = Link::Down;
                    dialer.hang_up(line);
                }
                Err(error) => self.fail(&error.into(), &mut complaints),
            }
            thread::sleep(RETRY_DELAY);
        }
    }

    async fn keep_publishing(
        &self,
        connection: &Connection,
        complaints: &mut Complaints,
    ) -> Infallible {
        loop {
            let Err(error) = self.publish(connection, complaints).await;
            self.fail(&error, complaints);
            sleep(RETRY_DELAY).await;
        }
    }

    async fn publish(
        &self,
        connection: &Connection,
        complaints: &mut Complaints,
    ) -> Result<Infallible, SessionError> {
        *self.link() = Link::Checking;
        let mut session = Session::begin(&self.spool, connection, &self.options).await?;
        *self.link() = Link::Up;
        loop {
            if session.step().await? && complaints.clear() {
                tracing::info!("{}: publishing from the spool again", connection.server());
            }
        }
    }

    fn fail(&self, error: &SessionError, complaints: &mut Complaints) {
        *self.link() = Link::Down;
        complaints.warn(format_args!("{}; reads wait in the spool", explain(error)));
    }
}
