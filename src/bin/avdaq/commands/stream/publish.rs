//! `avdaq stream --nats`

use std::path::{Path, PathBuf};

use anyhow::Context;
use avdaq::internal::model::{Overrides, explain};
use avdaq::internal::nats::{ConfigOrigin, ConnectPolicy, Server};
use avdaq::internal::record::{PublishReport, PublishTarget, PublisherOptions, spool_name};
use bytesize::ByteSize;

use crate::args::nats::mirror;
use crate::args::path::{LocalPath, spools_folder};
use crate::console::counted;
use crate::outcome::{Outcome, usage};

const DEFAULT_SPOOL: ByteSize = ByteSize::gib(2);
const SMALLEST_SPOOL: ByteSize = ByteSize::kb(4);

#[derive(clap::Args)]
#[command(next_help_heading = "NATS")]
pub struct PublishArgs {
    /// The folder where this source's reads wait for the server [default:
    /// ~/.local/state/avdaq/spool/SOURCE]
    #[arg(long, value_name = "DIR", requires = "nats", value_parser = LocalPath)]
    spool_dir: Option<PathBuf>,

    /// The most that the spool holds before it drops the oldest reads [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = spool_size, requires = "nats")]
    spool_max: Option<ByteSize>,

    /// Keep the stream on this many servers of a cluster [default: as it is, or 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=5))]
    #[arg(requires = "nats")]
    replicas: Option<u8>,

    /// The most that the stream holds, or -1 for no limit [default: as it is, or no limit]
    #[arg(long, value_name = "SIZE", env = "STREAM_MAX_BYTES", value_parser = stream_size)]
    #[arg(allow_negative_numbers = true)]
    stream_max_bytes: Option<i64>,
}

const SIZE_ADVICE: &str = "give a size such as 500MB or 2GiB";

fn spool_size(text: &str) -> Result<ByteSize, String> {
    let size = text.trim().parse().ok().filter(|&size| size >= SMALLEST_SPOOL);
    size.ok_or(format!("{SIZE_ADVICE}, of at least 4kB"))
}

fn stream_size(text: &str) -> Result<i64, &'static str> {
    let with_unit = || text.trim().parse::<ByteSize>().ok()?.as_u64().try_into().ok();
    text.trim().parse().ok().or_else(with_unit).ok_or(SIZE_ADVICE)
}

impl PublishArgs {
    pub fn target(
        &self,
        server: Server,
        policy: ConnectPolicy,
        origin: ConfigOrigin,
        overrides: &Overrides,
    ) -> anyhow::Result<PublishTarget> {
        let spool_dir = match &self.spool_dir {
            Some(path) => path.clone(),
            None => {
                let homeless = || usage("there is no home folder for the spool; give --spool-dir");
                spools_folder()?.ok_or_else(homeless)?.join(spool_name(&origin, overrides))
            }
        };
        let mirror = match &origin {
            ConfigOrigin::Key(key) => mirror(&server, key)?,
            ConfigOrigin::Fixed(_) => None,
        };
        Ok(PublishTarget {
            origin,
            mirror,
            spool_dir,
            spool_max_bytes: self.spool_max.unwrap_or(DEFAULT_SPOOL).as_u64(),
            publisher: PublisherOptions {
                server,
                policy,
                max_bytes: self.stream_max_bytes,
                replicas: self.replicas,
            },
        })
    }
}

/// Says what has not reached the server.
pub fn report(report: PublishReport, spool_dir: &Path) -> anyhow::Result<Outcome> {
    let PublishReport { spool, write_error, lost_samples, gave_up } = report;
    let path = spool_dir.display();
    if spool.dropped_samples > 0 {
        let samples = counted(spool.dropped_samples, "sample");
        tracing::warn!("the spool was full: {samples} were dropped undelivered, and are lost");
    }
    if spool.undelivered_bytes > 0 {
        let size = ByteSize(spool.undelivered_bytes);
        tracing::warn!("{size} is undelivered; the next `avdaq stream` on {path} sends it");
    }
    if spool.set_aside_bytes > 0 {
        let size = ByteSize(spool.set_aside_bytes);
        tracing::warn!("{size} was set aside; the next `avdaq stream` on {path} tries it again");
    }
    let needs_attention = write_error.is_some() || spool != Default::default();
    if let Some(error) = write_error {
        if lost_samples > 0 {
            let samples = counted(lost_samples, "sample");
            return Err(error).context(format!("{samples} did not reach the spool or the server"));
        }
        tracing::warn!("the spool still cannot be written: {}", explain(&error));
    }
    match gave_up {
        Some(error) => Err(error.into()),
        None => Ok(Outcome::attention_if(needs_attention)),
    }
}
