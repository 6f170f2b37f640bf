//! Keeps sending the spool to the server, on a thread of its own.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use super::send::values_within;
use super::session::{Session, SessionError};
use super::setup::Setup;
use crate::model::{Config, explain};
use crate::nats::{
    Complaints, ConnectPolicy, Connection, Dialer, Line, NatsError, Problem, Server,
};
use crate::spool::{Destination, Queue, Spool};

const RETRY_DELAY: Duration = Duration::from_millis(500);
/// The longest pause before a queue is tried again, if reads still enter it and if none do.
const MAX_DELAY_CURRENT: Duration = Duration::from_secs(2);
const MAX_DELAY_EARLIER: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub struct PublisherOptions {
    pub server: Server,
    /// For the start alone. Once it has begun, a publisher keeps trying.
    pub patience: ConnectPolicy,
    /// The stream's limit, if it is to be set; -1 for none.
    pub max_bytes: Option<i64>,
    pub replicas: Option<u8>,
}

/// How a queue is getting on.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    /// What it counts as delivered may be about to change.
    Checking,
    Up,
    Down,
    Refused,
}

/// By subjects.
type PerQueue<T> = HashMap<String, T>;

/// When to try a queue again, and what has been said about it.
#[derive(Default)]
struct Retry {
    failures: u32,
    due: Option<Instant>,
    complaints: Complaints,
}

impl Retry {
    fn is_due(&self) -> bool {
        self.due.is_none_or(|due| due <= Instant::now())
    }

    fn postpone(&mut self, queue: &Queue<'_>) {
        let longest = if queue.is_current() { MAX_DELAY_CURRENT } else { MAX_DELAY_EARLIER };
        let delay = RETRY_DELAY.saturating_mul(2u32.saturating_pow(self.failures - 1));
        self.due = Some(Instant::now() + delay.min(longest));
    }
}

/// Its thread runs for as long as the process. Ending at any point is safe.
pub struct Publisher {
    spool: Arc<Spool>,
    setup: Setup,
    /// `None` while the server cannot be reached.
    statuses: Mutex<Option<PerQueue<Status>>>,
}

impl Publisher {
    /// With [`ConnectPolicy::FailFast`], first makes sure that reads under `config` can be published.
    pub fn start(
        spool: Arc<Spool>,
        config: &Config,
        options: PublisherOptions,
    ) -> Result<Arc<Self>, NatsError> {
        let setup = Setup::new(Arc::clone(&spool), options.clone());
        let publisher = Arc::new(Self { spool, setup, statuses: Mutex::new(Some(HashMap::new())) });
        let dialer = Dialer::new(options.server.clone());
        let line = match options.patience {
            ConnectPolicy::FailFast => Some(publisher.prepare(dialer.dial()?, config)?),
            ConnectPolicy::KeepTrying => options.server.check_files().map(|()| None)?,
        };
        let background = Arc::clone(&publisher);
        thread::spawn(move || background.run(dialer, line));
        Ok(publisher)
    }

    /// Whether the server is known not to take new reads for now.
    pub fn is_down(&self) -> bool {
        matches!(self.status(&self.spool.current_queue()), Status::Down | Status::Refused)
    }

    /// For a source that can wait: holds it back while the server is working off a backlog.
    pub fn pace(&self) {
        while !self.is_down() && self.spool.current_queue().has_backlog() {
            thread::sleep(POLL);
        }
    }

    /// Waits for up to `limit` until all that can be delivered is, and tells whether it is.
    pub fn drain(&self, limit: Duration) -> bool {
        let is_settled = |queue: &Queue<'_>| match self.status(queue) {
            Status::Checking => false,
            // Waiting for it would lengthen the gap of every restart.
            Status::Refused if !queue.is_current() => true,
            Status::Up | Status::Down | Status::Refused => queue.is_delivered(),
        };
        let began = Instant::now();
        while !self.spool.queues().iter().all(is_settled) {
            if began.elapsed() >= limit {
                return false;
            }
            thread::sleep(POLL);
        }
        true
    }

    fn statuses(&self) -> MutexGuard<'_, Option<PerQueue<Status>>> {
        self.statuses.lock().expect("no holder of this lock can panic")
    }

    fn status(&self, queue: &Queue<'_>) -> Status {
        let Some(statuses) = &*self.statuses() else { return Status::Down };
        statuses.get(&queue.destination.subjects).copied().unwrap_or(Status::Checking)
    }

    fn set_status(&self, queue: &Queue<'_>, status: Status) {
        self.statuses().get_or_insert_default().insert(queue.destination.subjects.clone(), status);
    }

    fn prepare(&self, line: Line, config: &Config) -> Result<Line, NatsError> {
        let connection = &line.connection;
        let (scans, limit) = (config.scans_per_read, connection.client.server_info().max_payload);
        if scans as usize > values_within(limit) {
            let cause = format!("its max_payload is {limit} bytes; lower --scans-per-read");
            return Err(connection.failed(&format!("publish reads of {scans} scans"), cause));
        }
        let spec = self.setup.spec(&Destination::of(config));
        let ensured = line.until_it_breaks(self.setup.ensure(connection, &spec));
        ensured.unwrap_or_else(|| Err(connection.error(Problem::Down))).map(|_| line)
    }

    fn run(&self, mut dialer: Dialer, mut first: Option<Line>) -> Infallible {
        let (mut outages, mut retries) = (Complaints::default(), PerQueue::new());
        loop {
            match first.take().map_or_else(|| dialer.dial(), Ok) {
                Ok(line) => {
                    let connection = &line.connection;
                    line.until_it_breaks(self.publish(connection, &mut retries, &mut outages));
                    *self.statuses() = None;
                    dialer.hang_up(line);
                }
                Err(error) => {
                    *self.statuses() = None;
                    outages.warn(format_args!("{error}; reads wait in the spool"));
                }
            }
            thread::sleep(RETRY_DELAY);
        }
    }

    /// Sends from the oldest queue that has something which the server takes.
    async fn publish(
        &self,
        connection: &Connection,
        retries: &mut PerQueue<Retry>,
        outages: &mut Complaints,
    ) -> Infallible {
        let mut sessions = PerQueue::<Session<'_>>::new();
        'oldest: loop {
            let queues = self.spool.queues();
            sessions.retain(|_, session| {
                queues.iter().any(|queue| queue.destination == session.queue.destination)
            });
            for queue in &queues {
                let retry = retries.entry(queue.destination.subjects.clone()).or_default();
                if retry.is_due() && self.attempt(queue, connection, &mut sessions, retry).await {
                    if retry.complaints.clear() | outages.clear() {
                        tracing::info!("{}: publishing from the spool again", connection.server());
                    }
                    continue 'oldest;
                }
            }
            let _ = tokio::time::timeout(RETRY_DELAY, self.spool.grows()).await;
        }
    }

    /// Tells whether a batch was delivered.
    async fn attempt<'a>(
        &'a self,
        queue: &Queue<'a>,
        connection: &'a Connection,
        sessions: &mut PerQueue<Session<'a>>,
        retry: &mut Retry,
    ) -> bool {
        // It counts as failed beforehand, since the server may answer by ending the connection.
        retry.failures += 1;
        retry.postpone(queue);
        match self.step(queue, connection, sessions).await {
            Ok(delivered) => {
                (retry.failures, retry.due) = (0, None);
                delivered
            }
            Err(error) => {
                let (subjects, cause) = (&queue.destination.subjects, explain(&error));
                sessions.remove(subjects);
                retry.postpone(queue);
                let which = if queue.is_current() {
                    "reads".into()
                } else {
                    format!("for {subjects}, reads")
                };
                retry.complaints.warn(format_args!("{cause}; {which} wait in the spool"));
                self.set_status(
                    queue,
                    if error.is_refusal() { Status::Refused } else { Status::Down },
                );
                false
            }
        }
    }

    async fn step<'a>(
        &'a self,
        queue: &Queue<'a>,
        connection: &'a Connection,
        sessions: &mut PerQueue<Session<'a>>,
    ) -> Result<bool, SessionError> {
        let session = match sessions.entry(queue.destination.subjects.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                self.set_status(queue, Status::Checking);
                let session = Session::begin(queue.clone(), connection, &self.setup).await?;
                self.set_status(queue, Status::Up);
                entry.insert(session)
            }
        };
        session.step().await
    }
}
