//! Every key that a config document can have, for telling its owner what is wrong with one.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::model::Channel;

type JsonMap = Map<String, Value>;

pub(super) struct KnownKey {
    name: &'static str,
    expected: Expected,
}

pub(super) enum Expected {
    /// A description for people, and a test.
    Plain(&'static str, fn(&Value) -> bool),
    Keys(&'static [KnownKey]),
    /// An object with a key for each channel, and a check for what is under each.
    ByChannel(fn(&mut KeyProblems, &str, &Value)),
    /// avena-rs uses it, and avdaq does not look at it.
    Anything,
}

const fn key(name: &'static str, expected: Expected) -> KnownKey {
    KnownKey { name, expected }
}

pub(super) fn is<T: DeserializeOwned>(value: &Value) -> bool {
    T::deserialize(value).is_ok()
}

pub(super) const TEXT: Expected = Expected::Plain("text in quotes", is::<String>);
const NUMBER: Expected = Expected::Plain("a number", is::<f64>);
pub(super) const SWITCH: Expected = Expected::Plain("true or false", is::<bool>);
pub(super) const WHOLE_NUMBER: Expected =
    Expected::Plain("a whole number from 0 to 4294967295", is::<u32>);

const DOCUMENT: &[KnownKey] = &[
    key("asset_number", WHOLE_NUMBER),
    key("site_id", TEXT),
    key("box_id", TEXT),
    key("source_id", TEXT),
    key("labjack_name", TEXT),
    key("nats_subject", TEXT),
    key("nats_stream", TEXT),
    key("rotate_secs", WHOLE_NUMBER),
    key("sensor_settings", Expected::Keys(SENSOR_SETTINGS)),
    key("source_type", Expected::Anything),
    key("max_channels", Expected::Anything),
    // For editors that check a document against its schema.
    key("$schema", Expected::Anything),
];

const SENSOR_SETTINGS: &[KnownKey] = &[
    key("scan_rate_hz", NUMBER),
    key("scans_per_read", WHOLE_NUMBER),
    key(
        "channels_enabled",
        Expected::Plain("a list of channels from 0 to 255, such as [8, 9]", is::<Vec<u8>>),
    ),
    key("labjack_on_off", SWITCH),
    key("calibrations", Expected::ByChannel(KeyProblems::calibration)),
    key("channels", Expected::ByChannel(KeyProblems::input)),
    key("resolution_index", Expected::Plain("a whole number from 0 to 16", is::<u8>)),
    key("settling_us", NUMBER),
    key("sampling_rate", NUMBER),
    key("scan_rate", WHOLE_NUMBER),
    key("gains", Expected::Anything),
    key("data_formats", Expected::Anything),
    key("measurement_units", Expected::Anything),
    key("filters", Expected::Anything),
];

const INPUT: &[KnownKey] = &[key("name", TEXT), key("range", NUMBER), key("differential", SWITCH)];

/// Old names, each with today's.
pub(super) const RENAMED: [(&str, &str); 2] =
    [("sampling_rate", "scan_rate_hz"), ("scan_rate", "scans_per_read")];

const CALIBRATION: &[KnownKey] = &[
    key(
        "type",
        Expected::Plain("\"identity\", \"linear\" or \"polynomial\"", |name| {
            curve_keys(name).is_some()
        }),
    ),
    key("id", TEXT),
    key("unit", TEXT),
    key("a", NUMBER),
    key("b", NUMBER),
    key("coeffs", Expected::Plain("a list of numbers", is::<Vec<f64>>)),
];

/// The keys that a type of calibration needs.
fn curve_keys(name: &Value) -> Option<&'static [&'static str]> {
    match name.as_str()? {
        "identity" => Some(&[]),
        "linear" => Some(&["a", "b"]),
        "polynomial" => Some(&["coeffs"]),
        _ => None,
    }
}

/// What is wrong with the keys of a document, each remark starting with its key's path.
#[derive(Default)]
pub(super) struct KeyProblems {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

impl KeyProblems {
    pub fn of(document: &JsonMap) -> Self {
        let mut problems = Self::default();
        problems.object("", document, DOCUMENT);
        problems
    }

    /// `prefix` is the object's path, with a dot after it.
    fn object(&mut self, prefix: &str, object: &JsonMap, keys: &[KnownKey]) {
        for (name, value) in object {
            let path = format!("{prefix}{}", name.escape_debug());
            match keys.iter().find(|key| key.name == name) {
                None => self.warnings.push(unknown(&path, name, keys)),
                Some(_) if value.is_null() => {}
                Some(key) => self.value(&path, value, &key.expected),
            }
        }
        for (old, new) in RENAMED {
            let number = |name| object.get(name).and_then(Value::as_f64);
            if number(old).zip(number(new)).is_some_and(|(old, new)| old != new) {
                self.warnings
                    .push(format!("{prefix}{old} is ignored, since {new} differs from it"));
            }
        }
    }

    fn value(&mut self, path: &str, value: &Value, expected: &Expected) {
        match (expected, value) {
            (Expected::Anything, _) => {}
            (Expected::Plain(_, is_right), _) if is_right(value) => {}
            (Expected::Plain(expected, _), _) => self.wrong(path, expected, value),
            (Expected::Keys(keys), Value::Object(object)) => {
                self.object(&format!("{path}."), object, keys);
            }
            (Expected::Keys(_), _) => self.wrong(path, "an object in braces", value),
            (Expected::ByChannel(check), Value::Object(by_channel)) => {
                let given = by_channel.iter().filter(|(_, value)| !value.is_null());
                for (channel, value) in given {
                    check(self, &format!("{path}.{}", channel.escape_debug()), value);
                }
            }
            (Expected::ByChannel(_), _) if path == "sensor_settings.channels" => {
                let advice = "list the channels to record under channels_enabled";
                self.warnings.push(format!("{path} is ignored, since it is no object; {advice}"));
            }
            (Expected::ByChannel(_), _) => {
                self.wrong(path, "an object with a key for each channel", value);
            }
        }
    }

    fn input(&mut self, path: &str, input: &Value) {
        self.value(path, input, &Expected::Keys(INPUT));
    }

    fn calibration(&mut self, path: &str, calibration: &Value) {
        self.value(path, calibration, &Expected::Keys(CALIBRATION));
        let has = |name: &str| !calibration[name].is_null();
        let Some(needed) = curve_keys(&calibration["type"]) else {
            if calibration.is_object() && !has("type") {
                self.errors.push(format!("{path} needs the key type"));
            }
            return;
        };
        for name in ["a", "b", "coeffs"] {
            match (needed.contains(&name), has(name)) {
                (true, false) => self.errors.push(format!("{path} needs the key {name}")),
                (false, true) => {
                    let curve = &calibration["type"];
                    self.warnings
                        .push(format!("{path}.{name} is ignored, since the type is {curve}"));
                }
                _ => {}
            }
        }
    }

    fn wrong(&mut self, path: &str, expected: &str, value: &Value) {
        let shown: String = value.to_string().chars().take(60).collect();
        self.errors.push(format!("{path} must be {expected}, not {shown}"));
    }
}

fn unknown(path: &str, name: &str, siblings: &[KnownKey]) -> String {
    let levels = [
        ("the top level", DOCUMENT),
        ("sensor_settings", SENSOR_SETTINGS),
        ("a calibration", CALIBRATION),
        ("an entry of sensor_settings.channels", INPUT),
    ];
    let right_level = levels.iter().find(|(_, keys)| keys.iter().any(|key| key.name == name));
    if let Some((level, _)) = right_level {
        return format!("{path} is ignored, since that key belongs in {level}");
    }
    let typed: String = name.to_lowercase().chars().take(64).collect();
    let likeness = |key: &&KnownKey| strsim::jaro_winkler(&typed, key.name);
    let nearest = siblings.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let nearest = nearest.map_or("", |key| key.name);
    let renamed = RENAMED.iter().find(|(old, _)| *old == nearest);
    let today = renamed.map(|(_, new)| format!(", the old name of {new}")).unwrap_or_default();
    format!("{path} is an unknown key, and is ignored; the nearest known key is {nearest}{today}")
}

/// Whether it is the profile of a box, from which avena-rs renders a config document.
pub(super) fn is_box_profile(document: &JsonMap) -> bool {
    let has_section = |name| document.get(name).is_some_and(Value::is_object);
    let has = |name| document.contains_key(name);
    !has("sensor_settings")
        && (has_section("labjack") || has_section("nats") && !has("asset_number"))
}

pub(super) fn not_enabled(key: &str, channel: Channel) -> String {
    let number = channel.0;
    format!(
        "sensor_settings.{key}.{number} is for channel {number}, which is not enabled in channels_enabled"
    )
}
