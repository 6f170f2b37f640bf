//! The config document that describes one source. It is avena-rs's: see `schema/config.schema.json`.

mod keys;

use std::collections::BTreeMap;
use std::sync::Arc;

use keys::Review;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Asset, Calibration, Channel, ChannelId, Label, ParseError, Window};

/// A read of one channel must fit into one NATS message of 1 MiB.
const MAX_SCANS_PER_READ: u32 = 100_000;
/// One sample a nanosecond. A device has a far lower limit of its own.
const MAX_RATE_HZ: f64 = 1e9;

/// One device: what it samples, and under which names.
#[derive(Debug, Clone, PartialEq)]
pub struct Config {
    pub asset: Asset,
    pub identity: Identity,
    pub window: Window,
    /// In scan order, each once. Empty only while switched off.
    pub channels: Vec<Channel>,
    pub rate_hz: f64,
    pub scans_per_read: u32,
    pub switched_on: bool,
    pub calibrations: BTreeMap<Channel, Arc<Calibration>>,
}

/// A source's names on NATS, as its owner wrote them. None is blank.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identity {
    pub stream: String,
    pub subject_root: String,
    pub site: Option<String>,
    pub box_id: Option<String>,
    pub source: Option<String>,
    pub labjack_name: Option<String>,
}

impl Identity {
    pub const DEFAULT_ROOT: &str = "avenars";
}

impl Default for Config {
    fn default() -> Self {
        let identity = Identity {
            stream: "labjacks".into(),
            subject_root: Identity::DEFAULT_ROOT.into(),
            site: None,
            box_id: None,
            source: None,
            labjack_name: None,
        };
        Self {
            asset: Asset(1),
            identity,
            window: Window::DEFAULT,
            channels: (0..4).map(Channel).collect(),
            rate_hz: 2000.0,
            scans_per_read: 100,
            switched_on: true,
            calibrations: BTreeMap::new(),
        }
    }
}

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
        let document: Document = serde_json::from_slice(json).map_err(|error| {
            let by_key = Review::of(&object).errors.into_iter().next();
            ParseError(by_key.unwrap_or_else(|| error.to_string()))
        })?;
        if document == Document::default() {
            let typo = Review::of(&object).warnings.into_iter().next();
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

        let mut warnings = Review::of(&object).warnings;
        warnings.extend(unused.copied().map(keys::not_enabled));
        warnings
    }

    /// A document that [`Config::parse`] reads back as this.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&Document::of(self)).expect("every key is a string")
    }

    /// Where this channel's samples belong. A channel without a calibration keeps its volts.
    pub fn label(&self, channel: Channel) -> Label {
        let calibration = self.calibrations.get(&channel).cloned().unwrap_or_default();
        Label {
            channel: ChannelId { asset: self.asset, channel },
            window: self.window,
            calibration,
        }
    }

    /// The label of each channel, in scan order.
    pub fn labels(&self) -> Vec<Label> {
        self.channels.iter().map(|&channel| self.label(channel)).collect()
    }

    /// Whether the two differ in calibrations at most, so that sampling can go on.
    pub fn samples_like(&self, other: &Self) -> bool {
        *self == Self { calibrations: self.calibrations.clone(), ..other.clone() }
    }

    pub fn check_rate(hz: f64) -> Result<f64, ParseError> {
        let sound = (1.0 / MAX_RATE_HZ..=MAX_RATE_HZ).contains(&hz).then_some(hz);
        sound.ok_or_else(|| ParseError(format!("{hz} is not a rate above 0 and up to 1 GHz")))
    }

    pub fn check_scans_per_read(scans: u32) -> Result<u32, ParseError> {
        let sound = (1..=MAX_SCANS_PER_READ).contains(&scans).then_some(scans);
        sound.ok_or_else(|| ParseError(format!("{scans} is not from 1 to {MAX_SCANS_PER_READ}")))
    }

    /// For the name of a stream, a bucket or a domain, each of which becomes a subject's token.
    pub fn check_name(name: &str) -> Result<String, ParseError> {
        let allowed = |c: char| !c.is_whitespace() && !c.is_control() && !".*>/\\".contains(c);
        if !(1..=200).contains(&name.len()) || !name.chars().all(allowed) {
            let rule = "1 to 200 bytes with no space, dot, slash, * or >";
            return Err(ParseError(format!("{name:?} is not a name that NATS takes: {rule}")));
        }
        Ok(name.to_owned())
    }
}

/// What flags and variables put over every revision of a document.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub asset: Option<Asset>,
    pub window: Option<Window>,
    pub channels: Option<Vec<Channel>>,
    pub rate_hz: Option<f64>,
    pub scans_per_read: Option<u32>,
    pub stream: Option<String>,
    pub subject_root: Option<String>,
    pub site: Option<String>,
    pub box_id: Option<String>,
    pub source: Option<String>,
}

impl Overrides {
    pub fn apply(&self, config: Config) -> Config {
        let (over, names) = (self.clone(), config.identity);
        let identity = Identity {
            stream: over.stream.unwrap_or(names.stream),
            subject_root: unless_blank(over.subject_root).unwrap_or(names.subject_root),
            site: unless_blank(over.site).or(names.site),
            box_id: unless_blank(over.box_id).or(names.box_id),
            source: unless_blank(over.source).or(names.source),
            labjack_name: names.labjack_name,
        };
        Config {
            asset: over.asset.unwrap_or(config.asset),
            identity,
            window: over.window.unwrap_or(config.window),
            channels: over.channels.unwrap_or(config.channels),
            rate_hz: over.rate_hz.unwrap_or(config.rate_hz),
            scans_per_read: over.scans_per_read.unwrap_or(config.scans_per_read),
            ..config
        }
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

fn unless_blank(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Document {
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

impl Document {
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
            window: under("rotate_secs", window.transpose())?,
            channels: sensor.channels_enabled.map(each_once),
            rate_hz: under("scan_rate_hz", rate.transpose())?,
            scans_per_read: under("scans_per_read", scans.transpose())?,
            stream: under("nats_stream", stream.transpose())?,
            subject_root: self.nats_subject,
            site: self.site_id,
            box_id: self.box_id,
            source: self.source_id,
        };
        let mut config = given.apply(Config::default());
        config.identity.labjack_name = unless_blank(self.labjack_name);
        config.switched_on = sensor.labjack_on_off.unwrap_or(true);
        for (key, calibration) in sensor.calibrations.unwrap_or_default() {
            let channel = under("calibrations", key.parse())?;
            config.calibrations.extend(calibration.map(|calibration| (channel, calibration)));
        }
        if config.switched_on && config.channels.is_empty() {
            let advice = "name a channel, or set labjack_on_off to false";
            return Err(ParseError(format!("channels_enabled is empty; {advice}")));
        }
        Ok(config)
    }
}

fn under<T>(key: &str, value: Result<T, ParseError>) -> Result<T, ParseError> {
    value.map_err(|cause| ParseError(format!("{key}: {cause}")))
}

fn each_once(mut channels: Vec<Channel>) -> Vec<Channel> {
    let mut seen = std::collections::BTreeSet::new();
    channels.retain(|&channel| seen.insert(channel));
    channels
}

#[cfg(test)]
mod tests {
    use super::*;

    const DOCUMENT: &str = r#"{"labjack_name": "north", "asset_number": 42, "site_id": "a7",
        "box_id": " ", "rotate_secs": 60, "max_channels": 14,
        "sensor_settings": {"scan_rate": 50, "sampling_rate": 500, "channels_enabled": [9, 8, 9],
            "gains": 1, "calibrations": {"8": {"type": "linear", "a": 2, "b": 1}, "9": null}}}"#;

    fn config() -> Config {
        Config::parse(DOCUMENT.as_bytes()).unwrap()
    }

    #[test]
    fn old_names_are_read_and_the_rest_keeps_its_default() {
        let config = config();
        assert_eq!((config.scans_per_read, config.rate_hz), (50, 500.0));
        assert_eq!(config.channels, [Channel(9), Channel(8)]);
        assert_eq!((&*config.identity.stream, &config.identity.box_id), ("labjacks", &None));
        assert_eq!(config.label(Channel(8)).calibration.apply(3.0), 7.0);
        assert!(config.label(Channel(9)).calibration.is_identity());
        assert_eq!(Config::parse(config.to_json().as_bytes()), Ok(config));
    }

    fn warnings(json: &str, channels_in_use: &[Channel]) -> Vec<String> {
        Config::parse(json.as_bytes()).unwrap().warnings(json.as_bytes(), channels_in_use)
    }

    #[test]
    fn what_has_no_effect_gets_a_warning() {
        assert_eq!(warnings(DOCUMENT, &[]), [""; 0]);
        assert_eq!(warnings(&config().to_json(), &[]), [""; 0]);
        for (old, new, expected) in [
            (
                "site_id",
                "Site_ID",
                "Site_ID is an unknown key, and is ignored; the nearest known key is site_id",
            ),
            ("max_channels", "scan_rate_hz", "belongs in sensor_settings"),
            ("\"b\": 1", "\"b\": 1, \"coeffs\": [1]", "calibrations.8.coeffs is ignored"),
            ("[9, 8, 9]", "[9]", "channel 8, which is not enabled"),
        ] {
            let found = warnings(&DOCUMENT.replace(old, new), &[Channel(8)]);
            assert!(matches!(&found[..], [only] if only.contains(expected)), "{found:?}");
        }
    }

    #[test]
    fn a_flag_can_enable_the_channels_of_a_document_that_lists_none() {
        let json = r#"{"sensor_settings": {"calibrations": {"8": {"type": "identity"}}}}"#;
        assert_eq!([warnings(json, &[]).len(), warnings(json, &[Channel(8)]).len()], [1, 0]);
    }

    #[test]
    fn only_a_calibration_can_change_while_sampling_goes_on() {
        assert!(config().samples_like(&Config { calibrations: BTreeMap::new(), ..config() }));
        let moved = Overrides { site: Some("a8".into()), ..Overrides::default() };
        assert!(!config().samples_like(&moved.apply(config())));
    }

    #[test]
    fn a_bad_document_is_refused_with_the_cause() {
        for (json, cause) in [
            ("[]", "not a JSON object"),
            (r#"{"name": "x"}"#, "no key such as"),
            (r#"{"asset_number": -1}"#, "asset_number must be a whole number"),
            (r#"{"asset_number": 1,}"#, "line 1"),
            ("// north\n{}", "line 1 has a comment"),
            ("{\"asset_number\": 1,\n /* old */ }", "line 2 has a comment"),
            (r#"{"site_id": "a7", "labjack": {"asset_number": 7}}"#, "box profile"),
            (
                r#"{"sensor_settings": {"scan_rate_hz": "2k"}}"#,
                "sensor_settings.scan_rate_hz must be a number",
            ),
            (
                r#"{"sensor_settings": {"channels_enabled": [256]}}"#,
                "channels_enabled must be a list",
            ),
            (
                r#"{"sensor_settings": {"calibrations": {"8": {"type": "linear", "a": 1}}}}"#,
                "calibrations.8 needs the key b",
            ),
            (r#"{"rotate_secs": 0}"#, "rotate_secs"),
            (r#"{"nats_stream": "a.b"}"#, "nats_stream"),
            (r#"{"sensor_settings": {"scan_rate_hz": 0}}"#, "scan_rate_hz"),
            (r#"{"sensor_settings": {"scans_per_read": 200000}}"#, "scans_per_read"),
            (r#"{"sensor_settings": {"channels_enabled": []}}"#, "channels_enabled"),
            (r#"{"sensor_settings": {"calibrations": {"x": null}}}"#, "calibrations"),
            (r#"{"sensor_settings": {"calibrations": {"1": {"type": "spline"}}}}"#, "spline"),
        ] {
            let error = Config::parse(json.as_bytes()).unwrap_err().to_string();
            assert!(error.contains(cause), "{json}: {error}");
        }
    }
}
