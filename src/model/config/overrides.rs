//! Settings that take the place of a document's.

use super::{Config, Identity};
use crate::model::{Asset, Channel, Window};

/// The settings from flags and variables, which win over every revision of a document.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub asset: Option<Asset>,
    pub window: Option<Window>,
    pub channels: Option<Vec<Channel>>,
    pub rate_hz: Option<f64>,
    pub scans_per_read: Option<u32>,
    pub default_range: Option<f64>,
    pub stream: Option<String>,
    pub subject_root: Option<String>,
    pub site: Option<String>,
    pub box_id: Option<String>,
    pub source: Option<String>,
}

impl Overrides {
    pub fn apply(&self, config: Config) -> Config {
        let given = self.clone();
        let names = config.identity;
        let identity = Identity {
            stream: given.stream.unwrap_or(names.stream),
            subject_root: unless_blank(given.subject_root).unwrap_or(names.subject_root),
            site: unless_blank(given.site).or(names.site),
            box_id: unless_blank(given.box_id).or(names.box_id),
            source: unless_blank(given.source).or(names.source),
            labjack_name: names.labjack_name,
        };
        Config {
            asset: given.asset.unwrap_or(config.asset),
            identity,
            window: given.window.unwrap_or(config.window),
            lists_channels: config.lists_channels || given.channels.is_some(),
            channels: given.channels.unwrap_or(config.channels),
            rate_hz: given.rate_hz.unwrap_or(config.rate_hz),
            scans_per_read: given.scans_per_read.unwrap_or(config.scans_per_read),
            default_range: given.default_range.or(config.default_range),
            ..config
        }
    }
}

pub(super) fn unless_blank(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}
