//! The flags that say which device on which box is meant, and how it is sampled.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::Context;
use avdaq::internal::model::{Channels, Config, Overrides, Window};
use avdaq::internal::nats::{ConfigKey, ConfigOrigin, ConnectPolicy, Server, runtime};
use avdaq::internal::record::{LiveChannels, SourceRequest};
use avdaq::{Asset, Channel, ParseError};

use super::nats::NatsArgs;
use super::variable;
use crate::outcome::usage;

// The flags that name a source.
#[derive(clap::Args)]
#[command(next_help_heading = "Box and device")]
pub struct IdentityArgs {
    /// The source's config document, in JSON
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// The key of that document in the key-value bucket [env, with --nats: CFG_KEY]
    #[arg(long, value_name = "KEY", conflicts_with = "config")]
    config_key: Option<String>,

    /// The key-value bucket
    #[arg(long, value_name = "NAME", env = "CFG_BUCKET", default_value = "avenabox")]
    pub config_bucket: String,

    /// The site, in NATS subjects
    #[arg(long, value_name = "NAME", env = "SITE_ID")]
    site: Option<String>,

    /// The box, in NATS subjects [env: BOX_ID]
    #[arg(long = "box", value_name = "NAME")]
    box_id: Option<String>,

    /// The device, in NATS subjects [default: the document's labjack_name, else assetNNN]
    #[arg(long, value_name = "NAME", env = "SOURCE_ID")]
    source: Option<String>,

    /// The first token of NATS subjects [default: avenars]
    #[arg(long, value_name = "NAME", env = "NATS_SUBJECT")]
    subject_root: Option<String>,

    /// The JetStream stream [default: labjacks]
    #[arg(long, value_name = "NAME", value_parser = Config::check_name)]
    stream: Option<String>,
}

impl IdentityArgs {
    /// Where the document comes from. `$CFG_KEY` counts only `with_nats`.
    pub fn origin(
        &self,
        with_nats: bool,
        channels: Option<&Channels>,
    ) -> anyhow::Result<ConfigOrigin> {
        let (file, key) = (self.config.as_deref(), self.config_key.as_deref());
        let channels = channels.map_or(&[][..], |channels| &channels.0);
        config_origin(file, key, &self.config_bucket, with_nats, channels)
    }

    pub fn config_file(&self) -> Option<&Path> {
        self.config.as_deref()
    }

    /// Whether `--config` or `--config-key` was typed.
    pub fn names_document(&self) -> bool {
        self.config.is_some() || self.config_key.is_some()
    }

    pub fn has_box_flag(&self) -> bool {
        self.box_id.is_some()
    }

    /// A flag that names a source and was typed, and not taken from the environment.
    pub fn typed_flag(&self) -> Option<&'static str> {
        let given =
            [("--config", self.config.is_some()), ("--config-key", self.config_key.is_some())];
        given.into_iter().find_map(|(flag, given)| given.then_some(flag)).or(self.typed_name_flag())
    }

    /// The same without those that name a document.
    pub fn typed_name_flag(&self) -> Option<&'static str> {
        let given = [
            ("--site", self.site != variable("SITE_ID")),
            ("--box", self.box_id.is_some()),
            ("--source", self.source != variable("SOURCE_ID")),
        ];
        given.into_iter().find_map(|(flag, given)| given.then_some(flag))
    }

    /// What flags and variables put over the document.
    pub fn overrides(&self) -> Overrides {
        Overrides {
            stream: self.stream.clone(),
            subject_root: self.subject_root.clone(),
            site: self.site.clone(),
            box_id: self.box_id.clone().or(variable("BOX_ID")),
            source: self.source.clone(),
            ..Overrides::default()
        }
    }

    /// The same for export over NATS, where `$EXPORT_BOX_ID` beats `$BOX_ID`.
    pub fn export_overrides(&self) -> Overrides {
        let box_id = self.box_id.clone().or(variable("EXPORT_BOX_ID")).or(variable("BOX_ID"));
        Overrides { box_id, ..self.overrides() }
    }
}

/// What a source's `--channels` takes: numbers, or for `tail` names too.
pub trait SourceChannels: FromStr<Err = ParseError> + Clone + Send + Sync + 'static {
    /// `None` if all channels must be read to find them.
    fn numbers(&self) -> Option<Channels>;
}

impl SourceChannels for Channels {
    fn numbers(&self) -> Option<Channels> {
        Some(self.clone())
    }
}

impl SourceChannels for LiveChannels {
    fn numbers(&self) -> Option<Channels> {
        self.bare_numbers()
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Box and device")]
pub struct SourceArgs<C: SourceChannels = Channels> {
    #[command(flatten)]
    pub identity: IdentityArgs,

    /// The number of the monitored structure [default: 1]
    #[arg(long, value_name = "N")]
    pub asset: Option<Asset>,

    /// The channels, as in 8,10-12 or ch08 [default: 0-3 to sample, all to archive or print]
    #[arg(long, value_name = "LIST", value_parser = C::from_str)]
    pub channels: Option<C>,

    /// Samples a second on each channel [default: 2000]
    #[arg(long, value_name = "HZ", value_parser = rate, allow_negative_numbers = true)]
    pub rate: Option<f64>,

    /// Samples of each channel in one read [default: 100]
    #[arg(long, value_name = "N", value_parser = scans_per_read)]
    pub scans_per_read: Option<u32>,

    /// Seconds of one channel in one part [default: 300]
    #[arg(long, value_name = "N")]
    pub rotate_secs: Option<Window>,
}

impl<C: SourceChannels> SourceArgs<C> {
    fn numbers(&self) -> Option<Channels> {
        self.channels.as_ref()?.numbers()
    }

    pub fn origin(&self, with_nats: bool) -> anyhow::Result<ConfigOrigin> {
        self.identity.origin(with_nats, self.numbers().as_ref())
    }

    /// What to read from JetStream, or `None` for the pipe, whose frames say all of this themselves.
    pub fn request(&self, nats: &NatsArgs) -> anyhow::Result<Option<SourceRequest>> {
        let Some(server) = nats.selected()? else {
            let IdentityArgs { config, config_key, .. } = &self.identity;
            let given = [
                ("--config", config.is_some()),
                ("--config-key", config_key.is_some()),
                ("--asset", self.asset.is_some()),
                ("--rotate-secs", self.rotate_secs.is_some()),
            ];
            if let Some((flag, _)) = given.iter().find(|(_, given)| *given) {
                let advice = "on a pipe, give it to `avdaq stream` or `avdaq import`";
                return Err(usage(format!("{flag} goes with --nats; {advice}")));
            }
            return Ok(None);
        };
        Ok(Some(SourceRequest { server, origin: self.origin(true)?, overrides: self.overrides() }))
    }

    /// What flags and variables put over the document.
    pub fn overrides(&self) -> Overrides {
        Overrides {
            asset: self.asset,
            window: self.rotate_secs,
            channels: self.numbers().map(|channels| channels.0),
            rate_hz: self.rate,
            scans_per_read: self.scans_per_read,
            ..self.identity.overrides()
        }
    }
}

/// What `--config`, `--config-key` and `--config-bucket` mean. `$CFG_KEY` counts only `with_nats`.
pub fn config_origin(
    file: Option<&Path>,
    key: Option<&str>,
    bucket: &str,
    with_nats: bool,
    channels_in_use: &[Channel],
) -> anyhow::Result<ConfigOrigin> {
    let key = key.map(str::to_owned).or(variable("CFG_KEY").filter(|_| with_nats));
    match (file, key) {
        (Some(path), _) => Ok(ConfigOrigin::Fixed(Box::new(read_config(path, channels_in_use)?))),
        (None, Some(key)) => ConfigKey::new(bucket.trim(), key.trim())
            .map(ConfigOrigin::Key)
            .map_err(|cause| usage(format!("--config-key: {cause}"))),
        (None, None) => Ok(ConfigOrigin::Fixed(Box::default())),
    }
}

/// The document that is in force. Only a key needs the `server`.
pub fn read_document(origin: ConfigOrigin, server: Option<&Server>) -> anyhow::Result<Config> {
    match (origin, server) {
        (ConfigOrigin::Fixed(document), _) => Ok(*document),
        (ConfigOrigin::Key(key), Some(server)) => runtime()?.block_on(async {
            Ok(key.read(&server.connect(ConnectPolicy::FailFast).await?).await?)
        }),
        (ConfigOrigin::Key(_), None) => Err(usage("--config-key goes with --nats; add that")),
    }
}

pub fn rate(text: &str) -> anyhow::Result<f64> {
    let hertz = text.trim().parse().context("give a number of hertz, such as 2000")?;
    Ok(Config::check_rate(hertz)?)
}

fn scans_per_read(text: &str) -> anyhow::Result<u32> {
    let scans = text.trim().parse().context("give a whole number")?;
    Ok(Config::check_scans_per_read(scans)?)
}

/// Warns of what has no effect in it. `channels_in_use` count as enabled if it lists none.
pub fn read_config(path: &Path, channels_in_use: &[Channel]) -> anyhow::Result<Config> {
    read_config_and_json(path, channels_in_use).map(|(config, _)| config)
}

pub fn read_config_and_json(
    path: &Path,
    channels_in_use: &[Channel],
) -> anyhow::Result<(Config, Vec<u8>)> {
    let read = || {
        let mut json = Vec::new();
        File::open(path)?.take(Config::MAX_BYTES as u64 + 1).read_to_end(&mut json)?;
        let config = Config::parse(&json)?;
        for warning in config.warnings(&json, channels_in_use) {
            tracing::warn!("{}: {warning}", path.display());
        }
        anyhow::Ok((config, json))
    };
    read().with_context(|| format!("cannot use the config {}", path.display()))
}
