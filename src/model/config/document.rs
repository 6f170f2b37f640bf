//! Reading and writing a config as JSON.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Config;
use super::keys::{self, KeyProblems};
use super::overrides::{Overrides, unless_blank};
use crate::model::{Asset, Calibration, Channel, ParseError};

impl Config {
    /// The most bytes that a document may have.
    pub const MAX_BYTES: usize = 1 << 20;

    /// Reads a document. What it leaves out keeps its default.
    pub fn parse(json: &[u8]) -> Result<Self, ParseError> {
        if json.len() > Self::MAX_BYTES {
            return Err(ParseError("it is larger than the limit of 1 MiB".into()));
        }
        let json = without_byte_order_mark(json);
        let object = parse_object(json)?;
        if keys::is_box_profile(&object) {
            return Err(ParseError(
                "it is a box profile, not a config document; use the document that is rendered \
                 from it, which has asset_number and sensor_settings at its top level"
                    .into(),
            ));
        }
        let document: ConfigDocument = serde_json::from_slice(json).map_err(|error| {
            let by_key = KeyProblems::of(&object).errors.into_iter().next();
            ParseError(by_key.unwrap_or_else(|| error.to_string()))
        })?;
        if document == ConfigDocument::default() {
            let typo = KeyProblems::of(&object).warnings.into_iter().next();
            let typo = typo.map(|warning| format!(" ({warning})")).unwrap_or_default();
            return Err(ParseError(format!(
                "it has no key such as asset_number or sensor_settings{typo}"
            )));
        }
        document.into_config()
    }

    /// What has no effect in the document `json`, from which this was parsed.
    ///
    /// `channels_in_use` count as enabled if the document lists none.
    pub fn warnings(&self, json: &[u8], channels_in_use: &[Channel]) -> Vec<String> {
        let Ok(object) = parse_object(without_byte_order_mark(json)) else { return Vec::new() };
        let others = if keys::lists_channels(&object) { &[] } else { channels_in_use };
        let is_enabled = |channel| self.channels.contains(channel) || others.contains(channel);
        let unused =
            self.calibrations.keys().filter(|channel| self.switched_on && !is_enabled(channel));

        let mut warnings = KeyProblems::of(&object).warnings;
        warnings.extend(unused.copied().map(keys::not_enabled));
        warnings
    }

    /// A document that [`Config::parse`] reads back as this.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&ConfigDocument::of(self)).expect("every key is a string")
    }
}

fn without_byte_order_mark(json: &[u8]) -> &[u8] {
    json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json)
}

fn parse_object(json: &[u8]) -> Result<Map<String, Value>, ParseError> {
    serde_json::from_slice(json).map_err(|error| {
        let line = json.split(|&byte| byte == b'\n').nth(error.line().saturating_sub(1));
        let from_error = line.and_then(|line| line.get(error.column().saturating_sub(1)..));
        ParseError(match from_error {
            Some([b'/', b'/' | b'*', ..] | [b'#', ..]) => {
                format!("line {} has a comment, which JSON does not allow; remove it", error.line())
            }
            _ if !json.trim_ascii_start().starts_with(b"{") => "it is not a JSON object".into(),
            _ => format!("it is not valid JSON: {error}"),
        })
    })
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct ConfigDocument {
    labjack_name: Option<String>,
    asset_number: Option<Asset>,
    site_id: Option<String>,
    box_id: Option<String>,
    source_id: Option<String>,
    nats_subject: Option<String>,
    nats_stream: Option<String>,
    rotate_secs: Option<u32>,
    sensor_settings: Option<SensorSettings>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct SensorSettings {
    scans_per_read: Option<u32>,
    /// The old name of `scans_per_read`. It is not the rate.
    #[serde(skip_serializing)]
    scan_rate: Option<u32>,
    scan_rate_hz: Option<f64>,
    /// The old name of `scan_rate_hz`.
    #[serde(skip_serializing)]
    sampling_rate: Option<f64>,
    channels_enabled: Option<Vec<Channel>>,
    labjack_on_off: Option<bool>,
    calibrations: Option<BTreeMap<String, Option<Arc<Calibration>>>>,
}

impl ConfigDocument {
    fn of(config: &Config) -> Self {
        let calibrations = config.calibrations.iter();
        let calibrations =
            calibrations.map(|(key, value)| (key.0.to_string(), Some(value.clone())));
        let names = config.identity.clone();
        Self {
            labjack_name: names.labjack_name,
            asset_number: Some(config.asset),
            site_id: names.site,
            box_id: names.box_id,
            source_id: names.source,
            nats_subject: Some(names.subject_root),
            nats_stream: Some(names.stream),
            rotate_secs: Some(config.window.secs()),
            sensor_settings: Some(SensorSettings {
                scans_per_read: Some(config.scans_per_read),
                scan_rate_hz: Some(config.rate_hz),
                channels_enabled: Some(config.channels.clone()),
                labjack_on_off: Some(config.switched_on),
                calibrations: Some(calibrations.collect()),
                ..SensorSettings::default()
            }),
        }
    }

    fn into_config(self) -> Result<Config, ParseError> {
        let sensor = self.sensor_settings.unwrap_or_default();
        let window = self.rotate_secs.map(|secs| secs.to_string().parse());
        let rate = sensor.scan_rate_hz.or(sensor.sampling_rate).map(Config::check_rate);
        let scans = sensor.scans_per_read.or(sensor.scan_rate).map(Config::check_scans_per_read);
        let stream = unless_blank(self.nats_stream).map(|name| Config::check_name(name.trim()));
        let given = Overrides {
            asset: self.asset_number,
            window: naming_key("rotate_secs", window.transpose())?,
            channels: sensor.channels_enabled.map(each_once),
            rate_hz: naming_key("scan_rate_hz", rate.transpose())?,
            scans_per_read: naming_key("scans_per_read", scans.transpose())?,
            stream: naming_key("nats_stream", stream.transpose())?,
            subject_root: self.nats_subject,
            site: self.site_id,
            box_id: self.box_id,
            source: self.source_id,
        };
        let mut config = given.apply(Config::default());
        config.identity.labjack_name = unless_blank(self.labjack_name);
        config.switched_on = sensor.labjack_on_off.unwrap_or(true);
        for (key, calibration) in sensor.calibrations.unwrap_or_default() {
            let channel = naming_key("calibrations", key.parse())?;
            config.calibrations.extend(calibration.map(|calibration| (channel, calibration)));
        }
        if config.switched_on && config.channels.is_empty() {
            let advice = "name a channel, or set labjack_on_off to false";
            return Err(ParseError(format!("channels_enabled is empty; {advice}")));
        }
        Ok(config)
    }
}

fn naming_key<T>(key: &str, value: Result<T, ParseError>) -> Result<T, ParseError> {
    value.map_err(|cause| ParseError(format!("{key}: {cause}")))
}

fn each_once(mut channels: Vec<Channel>) -> Vec<Channel> {
    let mut seen = std::collections::BTreeSet::new();
    channels.retain(|&channel| seen.insert(channel));
    channels
}
