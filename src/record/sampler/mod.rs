//! Keeps a device sampling, through its faults and through changes of the config.

mod error;
mod stamper;

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use crate::device::{Device, DeviceError, LONGEST_READ, ScanPlan};
use crate::model::{Config, Nanos, Overrides, Scan};
pub use error::SamplingError;
use stamper::Stamper;

/// Even with no delay between tries, a device that fails at once must not cost a whole core.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);

/// Where reads go.
pub trait Sink {
    type Error: From<SamplingError>;

    /// From now on reads are taken under `config`, which is `document` with the overrides.
    fn configure(&mut self, config: &Config, document: &Config) -> Result<(), Self::Error>;

    /// One read: a scan for each of the config's channels, in their order.
    fn push(&mut self, scans: &[Scan]) -> Result<(), Self::Error>;

    /// Passes on what it holds, since no read will come for a while, or ever.
    fn flush(&mut self) -> Result<(), Self::Error>;
}

pub enum SamplerCommand {
    Stop,
    /// A new revision of the config document.
    Configure(Box<Config>),
}

pub struct SamplerOptions {
    pub overrides: Overrides,
    /// Wall time from the first read; with `start`, the time that the samples span.
    pub duration: Option<Duration>,
    /// Counts sample times from here, and leaves the system clock out of it.
    pub start: Option<Nanos>,
    /// Whether to keep trying a device that has never worked.
    pub wait: bool,
    pub retry_delay: Duration,
    pub max_failures: Option<u64>,
}

impl SamplerOptions {
    /// Refuses a config document that `device` is known not to manage.
    pub fn check(&self, device: &dyn Device, document: &Config) -> Result<(), DeviceError> {
        let config = self.overrides.apply(document.clone());
        if config.switched_on { device.check(&self.plan(&config)) } else { Ok(()) }
    }

    /// A kill loses the read in progress, so in real time a long one is cut into equal pieces.
    fn plan(&self, config: &Config) -> ScanPlan {
        let mut scans_per_read = config.scans_per_read as usize;
        if self.start.is_none() {
            let most = (config.rate_hz * LONGEST_READ.as_secs_f64()) as usize;
            let pieces = scans_per_read.div_ceil(most.max(1));
            scans_per_read = scans_per_read.div_ceil(pieces);
        }
        ScanPlan { channels: config.channels.clone(), rate_hz: config.rate_hz, scans_per_read }
    }
}

#[derive(Debug, Default)]
pub struct SamplingSummary {
    pub samples: u64,
    pub failures: u64,
}

/// Why a run of the device, or a wait, ended.
enum RunEnd {
    Finished,
    /// It is time for a new run.
    Restart,
    Failed(DeviceError),
}

pub struct Sampler<'a, S> {
    device: &'a mut dyn Device,
    sink: &'a mut S,
    commands: &'a Receiver<SamplerCommand>,
    options: SamplerOptions,
    config: Config,
    stamper: Stamper,
    deadline: Option<Instant>,
    /// Whether the device has ever started. After that, one that fails is tried again.
    has_begun: bool,
    has_read: bool,
    /// The failures since the last good read: how many, and the latest.
    failing: Option<(u64, DeviceError)>,
    summary: SamplingSummary,
}

impl<'a, S: Sink> Sampler<'a, S> {
    /// Samples until it is told to stop or the duration is over. `commands` must stay connected.
    pub fn run(
        device: &'a mut dyn Device,
        sink: &'a mut S,
        commands: &'a Receiver<SamplerCommand>,
        document: &Config,
        options: SamplerOptions,
    ) -> Result<SamplingSummary, S::Error> {
        let config = options.overrides.apply(document.clone());
        sink.configure(&config, document)?;
        let mut sampler = Self {
            stamper: Stamper::new(options.start, options.duration)?,
            device,
            sink,
            commands,
            options,
            config,
            deadline: None,
            has_begun: false,
            has_read: false,
            failing: None,
            summary: SamplingSummary::default(),
        };
        while !matches!(sampler.run_once()?, RunEnd::Finished) {}
        Ok(sampler.summary)
    }

    fn run_once(&mut self) -> Result<RunEnd, S::Error> {
        if let Some(end) = self.handle_commands()? {
            return Ok(end);
        }
        if !self.config.switched_on {
            tracing::info!("labjack_on_off is false, so the device is closed; waiting");
            self.has_begun = true;
            self.deadline = self.deadline.or(self.deadline_from(Instant::now()));
            return self.wait(None);
        }
        let end = self.sample();
        self.device.stop();
        let end = end?;
        self.sink.flush()?;
        let RunEnd::Failed(error) = end else { return Ok(end) };
        self.note_failure(error)?;
        // The user chose this pause, and no other box shares the device, so it has no backoff.
        let pause = self.options.retry_delay.max(SHORTEST_PAUSE);
        self.wait(Some(Instant::now() + pause))
    }

    fn sample(&mut self) -> Result<RunEnd, S::Error> {
        let plan = self.options.plan(&self.config);
        let rate_hz = match self.start(&plan) {
            Ok(rate_hz) => rate_hz,
            Err(error) => return Ok(RunEnd::Failed(error)),
        };
        self.has_begun = true;
        self.stamper.begin(plan.channels.len(), rate_hz);
        let earlier_deadline = self.deadline;
        if !self.has_read {
            self.deadline = self.deadline_from(Instant::now());
        }
        loop {
            match self.device.read() {
                Ok(Some(values)) => self.pass_to_sink(&values)?,
                Ok(None) => {}
                Err(error) => {
                    // The duration counts from the first read that works.
                    if !self.has_read {
                        self.deadline = earlier_deadline;
                    }
                    return Ok(RunEnd::Failed(error));
                }
            }
            if let Some(end) = self.handle_commands()? {
                return Ok(end);
            }
        }
    }

    fn start(&mut self, plan: &ScanPlan) -> Result<f64, DeviceError> {
        self.device.check(plan)?;
        let rate_hz = self.device.start(plan)?;
        Config::check_rate(rate_hz)
            .map_err(|cause| DeviceError::Fault(format!("the device reports nonsense: {cause}")))
    }

    fn pass_to_sink(&mut self, values: &[f64]) -> Result<(), S::Error> {
        let scans = self.stamper.stamp(values)?;
        self.has_read = true;
        if let Some((count, _)) = self.failing.take() {
            tracing::info!("the device is sampling again; failures in a row: {count}");
        }
        if let Some(scans) = scans {
            self.summary.samples += scans.iter().map(|scan| scan.values.len() as u64).sum::<u64>();
            self.sink.push(&scans)?;
        }
        Ok(())
    }

    fn deadline_from(&self, began: Instant) -> Option<Instant> {
        let by_wall_time = self.options.start.is_none() || !self.config.switched_on;
        self.options.duration.filter(|_| by_wall_time).map(|duration| began + duration)
    }

    fn note_failure(&mut self, error: DeviceError) -> Result<(), SamplingError> {
        let may_pass = self.options.wait && matches!(error, DeviceError::Fault(_));
        if !self.has_begun && !may_pass {
            return Err(error.into());
        }
        let (earlier, last) = self.failing.take().unzip();
        let count = earlier.unwrap_or(0) + 1;
        if self.options.max_failures.is_some_and(|most| count >= most) {
            return Err(SamplingError::GaveUp { count, source: error });
        }
        if last.as_ref() != Some(&error) {
            tracing::warn!("{error}; trying again every {:?}", self.options.retry_delay);
        }
        self.summary.failures += 1;
        self.failing = Some((count, error));
        Ok(())
    }

    /// Acts on the commands that have come, and on the duration.
    fn handle_commands(&mut self) -> Result<Option<RunEnd>, S::Error> {
        if self.stamper.is_finished() || self.deadline.is_some_and(|end| Instant::now() >= end) {
            return Ok(Some(RunEnd::Finished));
        }
        while let Ok(command) = self.commands.try_recv() {
            if let Some(end) = self.act_on(command)? {
                return Ok(Some(end));
            }
        }
        Ok(None)
    }

    fn wait(&mut self, until: Option<Instant>) -> Result<RunEnd, S::Error> {
        let until = until.into_iter().chain(self.deadline).min();
        loop {
            let left = until.map(|until| until.saturating_duration_since(Instant::now()));
            let Ok(command) = self.commands.recv_timeout(left.unwrap_or(Duration::MAX)) else {
                return Ok(RunEnd::Restart);
            };
            if let Some(end) = self.act_on(command)? {
                return Ok(end);
            }
        }
    }

    fn act_on(&mut self, command: SamplerCommand) -> Result<Option<RunEnd>, S::Error> {
        let SamplerCommand::Configure(document) = command else {
            return Ok(Some(RunEnd::Finished));
        };
        if let Err(error) = self.options.check(self.device, &document) {
            tracing::warn!("the last good config stays in force, because {error}");
            return Ok(None);
        }
        let config = self.options.overrides.apply(Config::clone(&document));
        let restart = !config.samples_like(&self.config);
        if config != self.config {
            let change = match (config.switched_on, restart) {
                (false, _) => "sampling is off",
                (true, true) => "sampling restarts",
                (true, false) => "only calibrations differ",
            };
            tracing::info!("a new config is in force: {change}");
        }
        self.sink.configure(&config, &document)?;
        self.config = config;
        Ok(restart.then_some(RunEnd::Restart))
    }
}
