//! `avdaq stream`

mod device;
mod pipe;

use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use avdaq::internal::acquire::sampler::{Command, Options, Sampler, Summary};
use avdaq::internal::model::parse_duration;
use avdaq::internal::transport::nats::Origin;

use crate::args::source::SourceArgs;
use crate::console::counted;
use crate::outcome::{Outcome, usage};
use crate::signals;
use device::DeviceArgs;
use pipe::Pipe;

const EXAMPLES: &str = "\
Examples:
  avdaq stream --address 192.168.1.207 --channels 8-11 --rate 2000 | avdaq archive
  avdaq stream --device sim --start 2026-09-23 --duration 10m | avdaq archive
  avdaq stream --nats --config-key a7.box1.lj2.config --wait";

/// Sample a LabJack or the simulator, into a pipe or NATS JetStream
///
/// It runs until SIGINT, SIGTERM or --duration, and opens the device again after any fault.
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
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let (mut device, options) = (self.device.device()?, self.options()?);
        let (sender, commands) = mpsc::channel();
        stop_on_signal(sender.clone())?;
        let Origin::Fixed(document) = self.source.identity.origin(false)? else {
            return Err(usage("--config-key goes with --nats; add that"));
        };
        let mut pipe = Pipe::new(options.start.is_none())?;
        report(&Sampler::run(&mut *device, &mut pipe, &commands, &document, options)?);
        Ok(Outcome::Done)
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

/// A second signal is for a device, a pipe or a server that hangs.
fn stop_on_signal(commands: Sender<Command>) -> anyhow::Result<()> {
    let mut first = None;
    signals::on_stop(move |_| {
        let _ = commands.send(Command::Stop);
        // timeout(1) sends its one signal twice.
        if first.get_or_insert_with(Instant::now).elapsed() > Duration::from_millis(200) {
            tracing::warn!("stopped by a second signal, before all reads were passed on");
            std::process::exit(3);
        }
    })
}

fn report(summary: &Summary) {
    let samples = counted(summary.samples, "sample");
    match summary.failures {
        0 => tracing::info!("read {samples}"),
        count => tracing::info!("read {samples}, with {}", counted(count, "device failure")),
    }
}
