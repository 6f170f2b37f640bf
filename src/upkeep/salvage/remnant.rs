//! What can still be read of a calibration in a footer that is of no use as a whole.
//!
//! Any byte of it may be wrong, so it never supplies a calibration. It can only rule one out.

use std::fmt;

use memchr::{memchr, memmem, memrchr};
use serde_json::{Deserializer, Map, Value};

use crate::model::Calibration;

const FIELDS: [&str; 6] = ["id", "type", "a", "b", "coeffs", "unit"];
/// The fields whose names are too long to turn up in compressed pages by chance.
const LONG_FIELDS: [&str; 4] = ["id", "type", "coeffs", "unit"];
const MAX_CALIBRATION_BYTES: usize = 4096;

/// The fields that are legible.
#[derive(Debug, Default)]
pub struct CalibrationRemnant(Map<String, Value>);

impl CalibrationRemnant {
    pub(super) fn find(file: &[u8]) -> Self {
        // The calibration comes before the keys that hold earlier ones.
        let found = LONG_FIELDS.iter().filter_map(|field| memmem::find(file, &name(field))).min();
        let Some(found) = found else { return Self::default() };
        let nearby = found.saturating_sub(MAX_CALIBRATION_BYTES);
        let start = memrchr(b'{', &file[nearby..found]).map_or(nearby, |brace| nearby + brace);
        let end = memchr(b'}', &file[found..]).map_or(file.len(), |brace| found + brace + 1);
        let legible = |field: &str| Some((field.to_owned(), value_of(field, &file[start..end])?));
        Self(FIELDS.into_iter().filter_map(legible).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contradicts(&self, calibration: &Calibration) -> bool {
        let whole = serde_json::to_value(calibration).unwrap_or_default();
        self.0.iter().any(|(field, legible)| !is_same(legible, &whole[field]))
    }
}

impl fmt::Display for CalibrationRemnant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Value::Object(self.0.clone()).fmt(f)
    }
}

fn name(field: &str) -> Vec<u8> {
    format!("\"{field}\":").into_bytes()
}

fn value_of(field: &str, text: &[u8]) -> Option<Value> {
    let name = name(field);
    let rest = &text[memmem::find(text, &name)? + name.len()..];
    let mut values = Deserializer::from_slice(rest).into_iter::<Value>();
    let value = values.next()?.ok()?;
    let may_be_cut = value.is_number() && values.byte_offset() == rest.len();
    (!may_be_cut).then_some(value)
}

/// Other writers spell 2.0 as 2.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        _ => a == b,
    }
}

#[test]
fn only_what_is_legible_can_contradict() {
    let text = r#"{"id":"new","type":"linear","a":70.25,"b":-9,"unit":"kPa"}"#;
    let own: Calibration = text.parse().unwrap();
    let other: Calibration = text.replace("70.25", "70.2").parse().unwrap();
    for length in 0..=text.len() {
        let remnant = CalibrationRemnant::find(format!("PAR1{}", &text[..length]).as_bytes());
        assert!(!remnant.contradicts(&own), "cut at {length}");
        assert_eq!(remnant.contradicts(&other), text[..length].contains("70.25,"), "{length}");
    }
}
