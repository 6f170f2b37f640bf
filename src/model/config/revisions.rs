//! One revision of a document after another: what it keeps, and what it changes.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::Config;
use super::document::parse_object;
use super::inputs::{LastingKey, StandIn};

impl Config {
    /// Takes from `earlier` each [`LastingKey`] that it has and this lacks.
    #[must_use]
    pub fn keeping(mut self, earlier: Option<&Self>) -> Self {
        let Some(earlier) = earlier else { return self };
        for (key, stand_in) in self.omitted.clone() {
            if stand_in != StandIn::Kept && earlier.omitted.get(&key) != Some(&StandIn::Default) {
                self.keep(key, earlier);
            }
        }
        self
    }

    /// Takes from `other` each [`LastingKey`] that this omits, whatever it has kept so far.
    #[must_use]
    pub fn keeping_instead(mut self, other: &Self) -> Self {
        for key in self.omitted.clone().into_keys() {
            self.keep(key, other);
        }
        self
    }

    fn keep(&mut self, key: LastingKey, from: &Self) {
        self.omitted.insert(key, StandIn::Kept);
        match key {
            LastingKey::Channels => self.inputs.clone_from(&from.inputs),
            LastingKey::ResolutionIndex => self.resolution_index = from.resolution_index,
            LastingKey::SettlingUs => self.settling_us = from.settling_us,
        }
    }

    /// The document `json`, from which this was parsed, with the kept keys written out.
    /// `None` if that adds nothing.
    pub fn completed_document(&self, json: &[u8]) -> Option<String> {
        let kept = self.kept();
        let mut document = parse_object(json).ok().filter(|_| !kept.is_empty())?;
        let settings = document.entry("sensor_settings").or_insert(Value::Null);
        if settings.is_null() {
            *settings = Map::new().into();
        }
        settings.as_object_mut()?.extend(kept);
        Some(Value::from(document).to_string())
    }

    /// Names the kept keys, unless all that they keep is a default.
    pub fn log_kept(&self) {
        let defaults = Self::default().to_value();
        let mut kept = self.kept();
        kept.retain(|name, value| *value != defaults["sensor_settings"][name]);
        if !kept.is_empty() {
            let names = Vec::from_iter(kept.keys().map(String::as_str)).join(", ");
            tracing::info!(
                "the config does not mention {names}; keeping what was last stated \
                 (to clear a key, state it as null)"
            );
        }
    }

    fn kept(&self) -> Map<String, Value> {
        let document = self.to_value();
        let kept = self.omitted.iter().filter(|(_, stand_in)| **stand_in == StandIn::Kept);
        let names = kept.map(|(key, _)| key.name());
        names.map(|name| (name.into(), document["sensor_settings"][name].clone())).collect()
    }

    /// A sentence for each key whose value is another than in `earlier`.
    pub fn changes_from(&self, earlier: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        add_changes(&mut changes, "", &earlier.to_value(), &self.to_value());
        changes
    }

    pub fn log_changes_from(&self, earlier: &Self) {
        for change in self.changes_from(earlier) {
            tracing::info!("config: {change}");
        }
    }
}

fn add_changes(changes: &mut Vec<String>, path: &str, old: &Value, new: &Value) {
    let has_keys = |value: &Value| value.is_object() || value.is_null();
    if has_keys(old) && has_keys(new) {
        let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
        for key in keys.collect::<BTreeSet<_>>() {
            add_changes(changes, &format!("{path}.{}", key.escape_debug()), &old[key], &new[key]);
        }
    } else if old != new {
        changes.push(format!("{} changes from {old} to {new}", path.trim_start_matches('.')));
    }
}
