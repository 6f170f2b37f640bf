//! `avdaq stream`

mod device;
mod follow;
mod pipe;
mod publish;

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use avdaq::internal::device::Device;
use avdaq::internal::model::{Config, parse_duration};
use avdaq::internal::nats::{ConnectPolicy, Origin, Server};
use avdaq::internal::record::sampler::{Command, Options, Sampler, SamplingError, Summary};

use crate::args::nats::NatsArgs;
use crate::args::source::SourceArgs;
use crate::console::counted;
use crate::outcome::{Outcome, usage};
use crate::signals;
use device::DeviceArgs;
use pipe::Pipe;
use publish::{PublishArgs, Spooled};

const EXAMPLES: &str = "\
Examples:
  avdaq stream --address 192.168.1.207 --channels 8-11 --rate 2000 | avdaq archive
  avdaq stream --device sim --start 2026-09-23 --duration 10m | avdaq archive
  avdaq stream --nats --config-key a7.box1.lj2.config --wait";

/// Sample a LabJack or the simulator, into a pipe or NATS JetStream
///
/// It runs until SIGINT, SIGTERM or --duration, and opens the device again after any fault.
/// With --nats, reads wait in a spool on disk until the server has them.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Stop this long after the first read, as in 90s, 10m or 2h
    #[arg(long, value_name = "D", value_parser = parse_duration)]
    duration: Option<Duration>,

    /// At start, keep trying a device, server or config key that cannot be reached
    #[arg(long)]
    wait: bool,

    /// The pause before a device that failed is opened again
    #[arg(long, value_name = "SECS", value_parser = parse_duration, default_value = "5")]
    #[arg(env = "STREAMER_LABJACK_RETRY_DELAY_SECS")]
    retry_delay: Duration,

    /// Give up after this many device failures in a row [default: 0, never]
    #[arg(long, value_name = "N", env = "STREAMER_MAX_LABJACK_FAILURES")]
    max_failures: Option<u64>,

    #[command(flatten)]
    device: DeviceArgs,

    #[command(flatten)]
    source: SourceArgs,

    #[command(flatten)]
    nats: NatsArgs,

    #[command(flatten)]
    publish: PublishArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let (mut device, options) = (self.device.device()?, self.options()?);
        let server = self.nats.selected()?;
        let origin = self.source.origin(server.is_some())?;
        if let Origin::Fixed(document) = &origin {
            options.check(&*device, document)?;
        }
        match (server, origin) {
            (Some(server), origin) => self.to_jetstream(&mut *device, options, server, origin),
            (None, Origin::Fixed(document)) => to_pipe(&mut *device, options, &document),
            (None, Origin::Key(_)) => Err(usage("--config-key goes with --nats; add that")),
        }
    }

    fn to_jetstream(
        &self,
        device: &mut dyn Device,
        options: Options,
        server: Server,
        origin: Origin,
    ) -> anyhow::Result<Outcome> {
        let patience = if self.wait { ConnectPolicy::KeepTrying } else { ConnectPolicy::FailFast };
        let folder = self.publish.lock_spool(&origin, &options.overrides)?;
        let (sender, commands) = commands_from_signals()?;
        let document = match &origin {
            Origin::Fixed(document) => Some(Config::clone(document)),
            Origin::Key(key) => {
                follow::start(server.clone(), patience, key.clone(), sender)?;
                let is_possible = |document: &_| options.check(device, document).is_ok();
                follow::first(&commands, folder.remembered(key), is_possible)
            }
        };
        let Some(document) = document else { return Ok(Outcome::Done) };
        options.check(device, &document)?;

        let config = options.overrides.apply(document.clone());
        let spool = self.publish.open_spool(folder, &config)?;
        let (publishing, live) = (self.publish.options(server, patience), options.start.is_none());
        let mut spooled = Spooled::start(spool, publishing, &config, origin, live)?;
        match Sampler::run(device, &mut spooled, &commands, &document, options) {
            Ok(summary) => {
                report(&summary);
                spooled.finish()
            }
            Err(error) if matches!(error.downcast_ref(), Some(SamplingError::GaveUp { .. })) => {
                spooled.finish().and(Err(error))
            }
            Err(error) => Err(error),
        }
    }

    fn options(&self) -> anyhow::Result<Options> {
        Ok(Options {
            overrides: self.source.overrides(),
            duration: self.duration,
            start: self.device.start()?,
            wait: self.wait,
            retry_delay: self.retry_delay,
            max_failures: self.max_failures.filter(|&most| most > 0),
        })
    }
}

fn to_pipe(
    device: &mut dyn Device,
    options: Options,
    document: &Config,
) -> anyhow::Result<Outcome> {
    let mut pipe = Pipe::new(options.start.is_none())?;
    let (_, commands) = commands_from_signals()?;
    report(&Sampler::run(device, &mut pipe, &commands, document, options)?);
    Ok(Outcome::Done)
}

/// The first signal stops sampling. A second is for a device, a pipe or a server that hangs.
fn commands_from_signals() -> anyhow::Result<(Sender<Command>, Receiver<Command>)> {
    let (sender, commands) = mpsc::channel();
    let (stop, mut first) = (sender.clone(), None);
    signals::on_stop(move |_| {
        let _ = stop.send(Command::Stop);
        // timeout(1) sends its one signal twice.
        if first.get_or_insert_with(Instant::now).elapsed() > Duration::from_millis(200) {
            tracing::warn!("stopped by a second signal, before all reads were passed on");
            std::process::exit(3);
        }
    })?;
    Ok((sender, commands))
}

fn report(summary: &Summary) {
    let samples = counted(summary.samples, "sample");
    match summary.failures {
        0 => tracing::info!("read {samples}"),
        count => tracing::info!("read {samples}, with {}", counted(count, "device failure")),
    }
}
