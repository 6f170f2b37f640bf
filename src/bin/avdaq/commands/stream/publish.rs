//! Reads as messages in JetStream, by way of the spool.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use avdaq::internal::durable::Disk;
use avdaq::internal::model::{Config, Identity, Overrides, Scan, explain};
use avdaq::internal::nats::{ConnectPolicy, Origin, Server, Subjects};
use avdaq::internal::record::publish::{
    Destination, Publisher, PublisherOptions, Spool, SpoolFolder, SpoolWriter,
};
use avdaq::internal::record::sampler::Sink;
use bytesize::ByteSize;

use crate::args::path::{LocalPath, folder_variable};
use crate::console::counted;
use crate::outcome::{Outcome, usage};

const DEFAULT_SPOOL: ByteSize = ByteSize::gib(2);
const SMALLEST_SPOOL: ByteSize = ByteSize::kb(4);
const DRAIN_LIMIT: Duration = Duration::from_secs(30);
/// Most drains are over before anyone needs to hear of them.
const QUIET_DRAIN: Duration = Duration::from_secs(2);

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
    pub fn lock_spool(&self, origin: &Origin, over: &Overrides) -> anyhow::Result<SpoolFolder> {
        let path = match &self.spool_dir {
            Some(path) => path.clone(),
            None => state_folder()?.join("avdaq/spool").join(source_name(origin, over)),
        };
        SpoolFolder::lock(Disk::default(), &path)
            .with_context(|| format!("cannot use the spool {} (--spool-dir)", path.display()))
    }

    pub fn open_spool(&self, folder: SpoolFolder, config: &Config) -> anyhow::Result<Spool> {
        let max_bytes = self.spool_max.unwrap_or(DEFAULT_SPOOL).as_u64();
        Ok(Spool::open(folder, max_bytes, &Destination::of(config))?)
    }

    pub fn options(&self, server: Server, patience: ConnectPolicy) -> PublisherOptions {
        PublisherOptions {
            server,
            patience,
            max_bytes: self.stream_max_bytes,
            replicas: self.replicas,
        }
    }
}

fn state_folder() -> anyhow::Result<PathBuf> {
    let under_home = || std::env::home_dir().map(|home| home.join(".local/state"));
    let folder = folder_variable("XDG_STATE_HOME")?.or_else(under_home);
    folder.ok_or_else(|| usage("there is no home folder for the spool; give --spool-dir"))
}

/// `site.box.source`, whether that comes from a conventional key or from the subjects.
fn source_name(origin: &Origin, overrides: &Overrides) -> String {
    match origin {
        Origin::Key(key) => key.key().trim_end_matches(".config").replace('/', "_"),
        Origin::Fixed(config) => {
            let subjects = Subjects::of(&overrides.apply(Config::clone(config))).all_live();
            let name = subjects.trim_end_matches(".*").trim_end_matches(".live");
            name.strip_prefix(&format!("{}.", Identity::DEFAULT_ROOT)).unwrap_or(name).to_owned()
        }
    }
}

pub struct Spooled {
    spool: Arc<Spool>,
    writer: SpoolWriter,
    publisher: Arc<Publisher>,
    origin: Origin,
    live: bool,
}

impl Sink for Spooled {
    type Error = anyhow::Error;

    fn configure(&mut self, config: &Config, document: &Config) -> anyhow::Result<()> {
        self.writer.configure(config);
        if let Origin::Key(key) = &self.origin
            && let Err(error) = self.spool.folder().remember(key, document)
        {
            tracing::warn!("the config is not remembered for the next start: {}", explain(&error));
        }
        Ok(())
    }

    fn push(&mut self, scans: &[Scan]) -> anyhow::Result<()> {
        self.writer.push(scans);
        if !self.live {
            self.publisher.pace();
            // With neither a disk nor a server it would only drop what it makes.
            if self.writer.is_stalled() && self.publisher.is_down() {
                self.writer.flush()?;
            }
        }
        Ok(())
    }

    fn rest(&mut self) -> anyhow::Result<()> {
        let _logged = self.writer.flush();
        Ok(())
    }
}

impl Spooled {
    /// A source that is not `live` can wait for the server.
    pub fn start(
        spool: Spool,
        options: PublisherOptions,
        config: &Config,
        origin: Origin,
        live: bool,
    ) -> anyhow::Result<Self> {
        let spool = Arc::new(spool);
        let writer = SpoolWriter::new(Arc::clone(&spool), config);
        let publisher = Publisher::start(Arc::clone(&spool), config, options)?;
        Ok(Self { spool, writer, publisher, origin, live })
    }

    /// Delivers what it can in the time allowed, and says what is missing.
    pub fn finish(mut self) -> anyhow::Result<Outcome> {
        let _logged = self.writer.flush();
        if !self.publisher.drain(QUIET_DRAIN) {
            tracing::info!("trying for up to {DRAIN_LIMIT:?} to deliver the rest of the spool");
            self.publisher.drain(DRAIN_LIMIT - QUIET_DRAIN);
        }
        let flushed = self.writer.flush();
        let (report, path) = (self.spool.report(), self.spool.folder().path().display());
        if report.dropped_samples > 0 {
            let samples = counted(report.dropped_samples, "sample");
            tracing::warn!("the spool was full: {samples} were dropped undelivered, and are lost");
        }
        if report.undelivered_bytes > 0 {
            let size = ByteSize(report.undelivered_bytes);
            tracing::warn!("{size} is undelivered; the next `avdaq stream` on {path} sends it");
        }
        if report.set_aside_bytes > 0 {
            let size = ByteSize(report.set_aside_bytes);
            tracing::warn!(
                "{size} was set aside; the next `avdaq stream` on {path} tries it again"
            );
        }
        let Err(error) = flushed else {
            return Ok(Outcome::attention_if(report != Default::default()));
        };
        let lost = self.spool.samples_only_in_memory();
        if lost > 0 {
            let samples = counted(lost, "sample");
            return Err(error).context(format!("{samples} did not reach the spool or the server"));
        }
        tracing::warn!("the spool still cannot be written: {}", explain(&error));
        Ok(Outcome::NeedsAttention)
    }
}
