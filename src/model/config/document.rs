//! Reading and writing a config as JSON.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Config;
use super::inputs::{Input, LastingKey, StandIn, name_warnings};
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
        let object = parse_object(json)?;
        let json = without_byte_order_mark(json);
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
        Ok(Self { omitted: LastingKey::omitted_by(&object), ..document.into_config()? })
    }

    /// What has no effect in the document `json`, from which this was parsed.
    ///
    /// `channels_in_use` count as enabled if the document lists none.
    pub fn warnings(&self, json: &[u8], channels_in_use: &[Channel]) -> Vec<String> {
        let Ok(object) = parse_object(json) else { return Vec::new() };
        let others = if self.lists_channels { &[] } else { channels_in_use };
        let is_enabled =
            |channel: &Channel| self.channels.contains(channel) || others.contains(channel);
        let is_unused = |channel: &&Channel| self.switched_on && !is_enabled(channel);

        let mut warnings = KeyProblems::of(&object).warnings;
        let calibrated = self.calibrations.keys().filter(is_unused);
        warnings.extend(calibrated.map(|&channel| keys::not_enabled("calibrations", channel)));
        let described = self.inputs.keys().filter(is_unused);
        warnings.extend(described.map(|&channel| keys::not_enabled("channels", channel)));
        warnings.extend(name_warnings(&self.inputs));
        warnings
    }

    /// A document that [`Config::parse`] reads back as this. It states the keys that were kept.
    pub fn to_json(&self) -> String {
        let mut document = self.to_value();
        if let Some(settings) = document["sensor_settings"].as_object_mut() {
            for (key, _) in self.omitted.iter().filter(|(_, it)| **it == StandIn::Default) {
                settings.remove(key.name());
            }
        }
        document.to_string()
    }

    /// A document that states every key.
    pub(super) fn to_value(&self) -> Value {
        serde_json::to_value(ConfigDocument::of(self)).expect("every key is a string")
    }
}

fn without_byte_order_mark(json: &[u8]) -> &[u8] {
    json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json)
}

pub(super) fn parse_object(json: &[u8]) -> Result<Map<String, Value>, ParseError> {
    let json = without_byte_order_mark(json);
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
    channels: Option<Inputs>,
    resolution_index: Option<u8>,
    settling_us: Option<f64>,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    filters: Value,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Inputs {
    ByChannel(BTreeMap<String, Option<Input>>),
    /// A slip for `channels_enabled`. It has never stopped a recording, so it is only a warning.
    Listed(Vec<Value>),
    Typed(String),
    Counted(u32),
}

impl ConfigDocument {
    fn of(config: &Config) -> Self {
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
                channels_enabled: config.lists_channels.then(|| config.channels.clone()),
                labjack_on_off: Some(config.switched_on),
                calibrations: Some(by_number(&config.calibrations)),
                channels: Some(Inputs::ByChannel(by_number(&config.inputs))),
                resolution_index: Some(config.resolution_index),
                settling_us: Some(config.settling_us),
                filters: config.filters.clone(),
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
            default_range: None,
        };
        let mut config = given.apply(Config::default());
        config.identity.labjack_name = unless_blank(self.labjack_name);
        config.switched_on = sensor.labjack_on_off.unwrap_or(true);
        for (key, calibration) in sensor.calibrations.unwrap_or_default() {
            let channel = naming_key("calibrations", key.parse())?;
            config.calibrations.extend(calibration.map(|calibration| (channel, calibration)));
        }
        let inputs = match sensor.channels {
            Some(Inputs::ByChannel(inputs)) => inputs,
            _ => BTreeMap::new(),
        };
        for (key, input) in inputs {
            let channel = naming_key("sensor_settings.channels", key.parse())?;
            let path = format!("sensor_settings.channels.{key}");
            let input = naming_key(&path, input.unwrap_or_default().checked())?;
            if config.inputs.insert(channel, input).is_some() {
                return Err(ParseError(format!("sensor_settings.channels has {channel} twice")));
            }
        }
        config.resolution_index = sensor.resolution_index.unwrap_or(0);
        config.filters = sensor.filters;
        config.settling_us = sensor.settling_us.unwrap_or(0.0);
        if config.settling_us < 0.0 {
            return Err(ParseError("sensor_settings.settling_us must not be below 0".into()));
        }
        if config.switched_on && config.channels.is_empty() {
            let advice = "name a channel, or set labjack_on_off to false";
            return Err(ParseError(format!("channels_enabled is empty; {advice}")));
        }
        Ok(config)
    }
}

fn by_number<T: Clone>(by_channel: &BTreeMap<Channel, T>) -> BTreeMap<String, Option<T>> {
    by_channel.iter().map(|(channel, value)| (channel.0.to_string(), Some(value.clone()))).collect()
}

fn naming_key<T>(key: &str, value: Result<T, ParseError>) -> Result<T, ParseError> {
    value.map_err(|cause| ParseError(format!("{key}: {cause}")))
}

fn each_once(mut channels: Vec<Channel>) -> Vec<Channel> {
    let mut seen = std::collections::BTreeSet::new();
    channels.retain(|&channel| seen.insert(channel));
    channels
}
