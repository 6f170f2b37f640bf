//! The settings of single inputs: `sensor_settings.channels`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::{Channel, Channels, ParseError};

/// A name travels in the header of every message.
const MAX_NAME_CHARS: usize = 100;

/// What is wired to one input, and how.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub name: Option<String>,
    /// In volts, plus and minus.
    pub range: Option<f64>,
    pub differential: Option<bool>,
}

impl Input {
    pub(super) fn checked(self) -> Result<Self, ParseError> {
        let name = self.name.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        if name.as_ref().is_some_and(|name| name.chars().count() > MAX_NAME_CHARS) {
            return Err(ParseError(format!("its name has over {MAX_NAME_CHARS} characters")));
        }
        if let Some(volts) = self.range.filter(|&volts| volts <= 0.0) {
            return Err(ParseError(format!("its range must be above 0 V, not {volts}")));
        }
        Ok(Self { name, ..self })
    }
}

/// The names that cannot select their one channel.
pub(super) fn name_warnings(inputs: &BTreeMap<Channel, Input>) -> Vec<String> {
    let mut first_with_name = BTreeMap::new();
    let mut warnings = Vec::new();
    for (&Channel(number), input) in inputs {
        let Some(name) = &input.name else { continue };
        let path = format!("sensor_settings.channels.{number}.name");
        let first = *first_with_name.entry(name.to_lowercase()).or_insert(number);
        if first != number {
            warnings.push(format!("{path} is the name of channel {first} too"));
        }
        if name.parse::<Channels>().is_ok_and(|channels| channels.0 != [Channel(number)]) {
            warnings.push(format!(
                "{path} reads as a channel number, so --channels cannot select by it"
            ));
        }
    }
    warnings
}
