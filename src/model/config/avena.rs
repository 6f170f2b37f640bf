//! What avena-rs asks of a document, which is more than avdaq does.

use serde_json::Value;

use super::Config;
use super::document::parse_object;
use super::keys::{Expected, RENAMED, SWITCH, TEXT, WHOLE_NUMBER, is};

const INTEGER: Expected = Expected::Plain("a whole number", is::<i32>);
const TEXTS: Expected = Expected::Plain("a list of texts", is::<Vec<String>>);

const REQUIRED: &[(&str, Expected)] = &[
    ("labjack_name", TEXT),
    ("asset_number", WHOLE_NUMBER),
    ("max_channels", WHOLE_NUMBER),
    ("nats_subject", TEXT),
    ("nats_stream", TEXT),
    ("rotate_secs", WHOLE_NUMBER),
];

const REQUIRED_SETTINGS: &[(&str, Expected)] = &[
    ("scans_per_read", INTEGER),
    ("scan_rate_hz", Expected::Anything),
    ("channels_enabled", Expected::Anything),
    ("labjack_on_off", SWITCH),
    ("gains", INTEGER),
    ("data_formats", TEXTS),
    ("measurement_units", TEXTS),
];

impl Config {
    /// Why avena-rs would refuse `json`, which [`Config::parse`] has taken.
    pub fn avena_rs_objections(json: &[u8]) -> Vec<String> {
        let document = Value::from(parse_object(json).unwrap_or_default());
        let settings = &document["sensor_settings"];
        let mut objections = Vec::new();
        let mut missing = Vec::new();
        for (prefix, object, required) in
            [("", &document, REQUIRED), ("sensor_settings.", settings, REQUIRED_SETTINGS)]
        {
            for (name, expected) in required {
                let old_name = RENAMED.iter().find(|(_, new)| new == name).map(|(old, _)| *old);
                let under_old_name = old_name.and_then(|old| object.get(old));
                if let (Some(old), Some(_), Some(_)) = (old_name, under_old_name, object.get(name))
                {
                    objections.push(format!("it has both {prefix}{name} and its old name {old}"));
                }
                match (object.get(name).or(under_old_name), expected) {
                    (None | Some(Value::Null), _) => missing.push(format!("{prefix}{name}")),
                    (Some(value), Expected::Plain(kind, is_right)) if !is_right(value) => {
                        objections.push(format!("{prefix}{name} is not {kind}"));
                    }
                    _ => {}
                }
            }
        }
        if !missing.is_empty() {
            objections.push(format!("it lacks {}", missing.join(", ")));
        }
        if !is::<Option<String>>(&document["source_type"]) {
            objections.push("source_type is not text in quotes".into());
        }
        if settings["calibrations"].as_object().is_some_and(|all| all.values().any(Value::is_null))
        {
            objections.push("one of sensor_settings.calibrations is null".into());
        }
        if json.starts_with("\u{feff}".as_bytes()) {
            objections.push("it begins with a byte order mark".into());
        }
        objections
    }
}
