//! One run of the archiver: what it waits for, what it tries again, and when it ends.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;

use super::feed::{Consumer, Feed};
use super::labels::Labels;
use super::recorder::Recorder;
use super::source::{JetStream, Link, Log, Source};
use super::{Checkpoints, ConsumeError, Request};
use crate::archive::Archive;
use crate::archive::write::Leftovers;
use crate::durable::Held;
use crate::model::{Nanos, Progress, explain, now};
use crate::nats::{Complaints, ConnectPolicy, NatsError, Problem, StreamState};
use crate::record::pipe::{Recorded, recover_journals};

const RETRY_DELAY: Duration = Duration::from_millis(250);
/// A one-off run that has begun to read gives up after this long without a message.
const ONE_OFF_PATIENCE: Duration = Duration::from_secs(15);
/// How many recorded days a one-off run searches for leftovers.
const ONE_OFF_LEFTOVER_DAYS: usize = 7;
/// Messages that were due and have not come in this time may have been removed.
const OVERDUE: Duration = Duration::from_secs(2);
/// An overdue window stays open while a backlog is still arriving.
const QUIET: Duration = Duration::from_secs(3);
/// How long the old subjects are still read after the config has renamed the source.
const HANDOVER: Duration = Duration::from_secs(5);
const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Store the closed windows that wait, and leave the open ones on the server.
    ClosedWindows,
    /// Store all that waits.
    Flush,
    /// Keep running until stopped, and then store all that has come.
    Follow,
}

pub struct Job<'a> {
    pub archive: &'a Archive,
    pub checkpoints: Checkpoints,
    pub request: Request,
    pub mode: Mode,
    /// Read the stream again from this time.
    pub since: Option<Nanos>,
    pub stop: &'a AtomicBool,
    pub progress: Progress<'a>,
}

impl Job<'_> {
    /// Blocks, so `runtime` needs a worker of its own.
    pub fn run(self, runtime: &Handle) -> Result<Recorded, ConsumeError> {
        let (complaints, recorded) = Default::default();
        let mut run = Run { job: self, complaints, advanced: None, recorded };
        match run.all_sources(runtime) {
            // Being stopped while waiting for the server is how a service ends, too.
            Err(ConsumeError::Nats(_)) if run.follows() && run.is_stopped() => Ok(run.recorded),
            ended => ended.map(|()| run.recorded),
        }
    }
}

struct Run<'a> {
    job: Job<'a>,
    complaints: Complaints,
    /// When reading last got somewhere, if it has begun.
    advanced: Option<Instant>,
    recorded: Recorded,
}

/// One source that is being read.
struct Reading<'a> {
    link: &'a Link,
    labels: &'a mut Labels,
    recorder: Recorder,
    mode: Mode,
    /// When the config gave the source other names.
    renamed: Option<Instant>,
}

impl Run<'_> {
    fn follows(&self) -> bool {
        self.job.mode == Mode::Follow
    }

    fn is_stopped(&self) -> bool {
        self.job.stop.load(Ordering::Relaxed)
    }

    fn all_sources(&mut self, runtime: &Handle) -> Result<(), ConsumeError> {
        let (archive, request) = (self.job.archive, self.job.request.clone());
        match recover_journals(archive) {
            Ok(recovered) => self.recorded = recovered,
            Err(error) => tracing::warn!("{}; no journal is recovered", explain(&error)),
        }
        let connect = || runtime.block_on(request.server.connect(ConnectPolicy::FailFast));
        let link = Link { connection: self.persist(|_| Ok(connect()?))?, runtime: runtime.clone() };
        let load = || Labels::load(&link, &request.origin, &request.overrides);
        let mut labels = self.persist(|_| Ok(load()?))?;
        let days = if self.follows() { usize::MAX } else { ONE_OFF_LEFTOVER_DAYS };
        Leftovers::find(archive, labels.config().window, days).set_idle_aside(archive);

        for source in labels.former_sources() {
            let mode = if self.follows() { Mode::Flush } else { self.job.mode };
            match self.source(&link, &mut labels, source, mode) {
                // Another archiver has taken those names over.
                Err(ConsumeError::Disk(error)) if Held::caused(&error.source) => {}
                read => read?,
            }
        }
        loop {
            let source = labels.source();
            if self.follows() {
                tracing::info!("following {} in the stream {}", source.filter(), source.stream);
            }
            self.source(&link, &mut labels, source, self.job.mode)?;
            if !self.follows() || self.is_stopped() {
                return Ok(());
            }
            self.job.since = None;
        }
    }

    /// Makes `attempt` until it works, or fails in a way that this run does not wait out.
    fn persist<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Result<T, ConsumeError>,
    ) -> Result<T, ConsumeError> {
        loop {
            let error = match attempt(self) {
                Err(error) if !self.is_stopped() && self.waits_out(&error) => error,
                outcome => return outcome,
            };
            self.complaints.warn(format_args!("{}; trying again", explain(&error)));
            std::thread::sleep(RETRY_DELAY);
        }
    }

    fn waits_out(&self, error: &ConsumeError) -> bool {
        match error {
            ConsumeError::Disk(error) => self.follows() && error.may_pass(),
            ConsumeError::Nats(NatsError { problem: Problem::File { .. }, .. }) => false,
            ConsumeError::Nats(_) => self.follows() || self.has_advanced_lately(),
        }
    }

    fn has_advanced_lately(&self) -> bool {
        self.advanced.is_some_and(|advanced| advanced.elapsed() < ONE_OFF_PATIENCE)
    }

    fn source(
        &mut self,
        link: &Link,
        labels: &mut Labels,
        source: Source,
        mode: Mode,
    ) -> Result<(), ConsumeError> {
        let open = |job: &Job<'_>| Recorder::new(job.archive, &job.checkpoints, source.clone());
        let mut recorder = self.persist(|run| Ok(open(&run.job)?))?;
        (recorder.since, self.advanced) = (self.job.since, None);
        let mut reading = Reading { link, labels, recorder, mode, renamed: None };
        let read = self.persist(|run| run.read(&mut reading));

        let mut recorder = reading.recorder;
        match mode {
            Mode::ClosedWindows if read.is_err() || self.is_stopped() => {}
            Mode::ClosedWindows => recorder.close_overdue(now(), Duration::ZERO),
            Mode::Flush | Mode::Follow => recorder.close_all(),
        }
        let saved = self.persist(|_| Ok(recorder.save()?));
        self.recorded.stored += recorder.stored;
        self.recorded.skipped += recorder.incidents.count;
        if recorder.has_open_windows() && saved.is_ok() && read.is_ok() {
            tracing::info!("the open window stays on the server; --flush takes it too");
        }
        saved.and(read)
    }

    /// Reads until the run is done with this source, or something breaks.
    fn read(&mut self, reading: &mut Reading<'_>) -> Result<(), ConsumeError> {
        loop {
            reading.recorder.save()?;
            reading.labels.refresh(reading.link)?;
            let (feed, until) = match reading.attach() {
                Err(ConsumeError::Nats(error)) if error.is_absence() && reading.is_former() => {
                    return Ok(());
                }
                Ok(None) => return Ok(()),
                Ok(Some(attached)) => attached,
                Err(error) => return Err(error),
            };
            self.advanced.get_or_insert_with(Instant::now);
            if self.drain(reading, feed, until)? {
                return Ok(());
            }
            if !self.follows() && !self.has_advanced_lately() {
                return Err(reading.link.connection.error(Problem::TimedOut).into());
            }
        }
    }

    /// Takes batch after batch. `false` if it is time to look at the stream afresh.
    fn drain(
        &mut self,
        reading: &mut Reading<'_>,
        mut feed: Feed,
        until: u64,
    ) -> Result<bool, ConsumeError> {
        let from = reading.recorder.read_through;
        let (mut heard, mut saves) = (Instant::now(), Saves::new());
        loop {
            let is_last = self.is_stopped() || reading.is_handed_over();
            let batch = if is_last { feed.last()? } else { feed.next()? };
            reading.labels.refresh(reading.link)?;
            let recorder = &mut reading.recorder;
            batch.messages.iter().for_each(|message| recorder.take(message, reading.labels));
            if !batch.messages.is_empty() {
                heard = *self.advanced.insert(Instant::now());
            }
            let is_behind = recorder.read_through < until;
            (self.job.progress)(recorder.read_through - from, until.saturating_sub(from));
            if is_last || !is_behind && reading.mode != Mode::Follow {
                return Ok(true);
            }
            let is_live = !is_behind && !batch.more;
            if is_live {
                recorder.close_overdue(now(), QUIET);
            }
            saves.when_due(recorder)?;
            if is_live {
                recorder.announce()?;
            }
            if self.complaints.clear() {
                tracing::info!("archiving again");
            }
            if heard.elapsed() > if is_behind { OVERDUE } else { MINUTE } {
                return Ok(false);
            }
        }
    }
}

impl Reading<'_> {
    fn is_former(&self) -> bool {
        self.labels.source() != self.recorder.source
    }

    fn is_handed_over(&mut self) -> bool {
        let is_renamed = self.mode == Mode::Follow && self.is_former();
        self.renamed = is_renamed.then(|| self.renamed.unwrap_or_else(Instant::now));
        self.renamed.is_some_and(|renamed| renamed.elapsed() > HANDOVER)
    }

    /// A feed from where the recorder is, and the last sequence that waits now. `None` if a
    /// one-off run has nothing to read.
    fn attach(&mut self) -> Result<Option<(Feed, u64)>, ConsumeError> {
        let (stream, filter) = (self.recorder.source.stream.clone(), self.recorder.source.filter());
        let log = JetStream { link: self.link, name: &stream };
        let state = log.state(&filter)?;
        self.check_captured(&state, &filter)?;
        // A filter costs the server half as much again. A follower may get company later.
        let filter = (self.mode == Mode::Follow || state.has_others()).then_some(&*filter);
        let until = self.recorder.attach(&log, state, &self.labels.assets())?;
        if until == 0 && self.mode != Mode::Follow {
            return Ok(None);
        }
        let consumer =
            Consumer::create(self.link, &stream, filter, self.recorder.read_through + 1)?;
        // A consumer does not outlive its server, so from here on any such change is a break.
        if !self.recorder.stands(&log, &log.state("")?)? {
            return Err(self.link.connection.failed("read the stream", "it was rewound").into());
        }
        Ok(Some((consumer.feed((self.mode != Mode::Follow).then_some(until)), until)))
    }

    /// A mistyped name would otherwise look like a source that has nothing to say.
    fn check_captured(&self, state: &StreamState, filter: &str) -> Result<(), NatsError> {
        if !state.subjects.is_empty() || state.may_capture(filter) {
            return Ok(());
        }
        Err(self.link.connection.error(Problem::NotCaptured {
            stream: self.recorder.source.stream.clone(),
            subject: filter.into(),
            captured: state.captured.join(", "),
        }))
    }
}

/// Keeps the syncing of checkpoints from holding up a backlog or wearing out a flash card.
struct Saves {
    progress: Instant,
    all: Instant,
}

impl Saves {
    fn new() -> Self {
        Self { progress: Instant::now(), all: Instant::now() }
    }

    fn when_due(&mut self, recorder: &mut Recorder) -> Result<(), ConsumeError> {
        recorder.store()?;
        if self.all.elapsed() > MINUTE {
            recorder.save()?;
            *self = Self::new();
        } else if self.progress.elapsed() > SECOND {
            recorder.save_progress()?;
            self.progress = Instant::now();
        }
        Ok(())
    }
}
