//! `avdaq archive --nats`

use std::sync::atomic::Ordering;

use anyhow::bail;
use avdaq::internal::archive::Recorded;
use avdaq::internal::model::{TypedTime, parse_zone};
use avdaq::internal::record::{ArchiveJob, ArchiveMode, SourceRequest};
use jiff::tz::TimeZone;

use crate::args::nats::runtime;
use crate::args::select::RootArg;
use crate::commands::checkpoint::StateDirArg;
use crate::console::{Bar, counted};
use crate::outcome::usage;
use crate::signals;

#[derive(clap::Args)]
#[command(next_help_heading = "With --nats")]
pub struct ExtentArgs {
    /// Store the open window too
    #[arg(long, requires = "nats")]
    flush: bool,

    /// Keep running until a signal, and wait for a server or a disk that is not ready
    #[arg(long, requires = "nats")]
    follow: bool,

    /// Read the stream again from this time, and store what the archive lacks
    #[arg(long, value_name = "T", requires = "nats")]
    since: Option<TypedTime>,

    /// The zone of --since, as in Europe/Berlin, UTC-5 or local [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = parse_zone, env = "AVDAQ_TZ")]
    #[arg(allow_hyphen_values = true)]
    tz: Option<TimeZone>,
}

impl ExtentArgs {
    pub fn run(
        self,
        request: SourceRequest,
        root: &RootArg,
        state: &StateDirArg,
    ) -> anyhow::Result<Recorded> {
        let since = self.since.map(|typed| typed.first(&self.tz.unwrap_or(TimeZone::UTC)));
        let since = since.transpose().map_err(|cause| usage(format!("--since: {cause}")))?;
        let mode = match (self.follow, self.flush) {
            (true, _) => ArchiveMode::Follow,
            (false, true) => ArchiveMode::Flush,
            (false, false) => ArchiveMode::ClosedWindows,
        };
        let archive = &root.create()?;
        let stop = &*signals::stop_flag()?;
        let bar = (mode != ArchiveMode::Follow).then(|| Bar::percent("archiving"));
        let progress = &|done, total| {
            if let Some(bar) = &bar {
                bar.set(done, total);
            }
        };
        let checkpoints = state.checkpoints(archive);
        let job = ArchiveJob { archive, checkpoints, request, mode, since, stop, progress };
        let recorded = job.run(runtime()?.handle())?;
        if mode != ArchiveMode::Follow && stop.load(Ordering::Relaxed) {
            bail!("stopped by a signal; the next run goes on from here");
        }
        if recorded.skipped > 1 {
            tracing::warn!("{} in all", counted(recorded.skipped, "problem"));
        }
        Ok(recorded)
    }
}
