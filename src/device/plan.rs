//! What a device is asked to stream.

use std::time::Duration;

use crate::model::{Channel, Config};

/// The longest that a caller should have to wait for a read.
pub const LONGEST_READ: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq)]
pub struct ScanPlan {
    /// In scan order.
    pub inputs: Vec<InputPlan>,
    pub rate_hz: f64,
    pub scans_per_read: usize,
    /// For the inputs that have none. Without it, they have the widest.
    pub default_range: Option<f64>,
    pub resolution_index: u8,
    pub settling_us: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct InputPlan {
    pub channel: Channel,
    pub range: Option<f64>,
    pub differential: bool,
}

impl ScanPlan {
    pub fn of(config: &Config) -> Self {
        let input = |&channel: &Channel| {
            let input = config.inputs.get(&channel).cloned().unwrap_or_default();
            InputPlan {
                channel,
                range: input.range,
                differential: input.differential == Some(true),
            }
        };
        Self {
            inputs: config.channels.iter().map(input).collect(),
            rate_hz: config.rate_hz,
            scans_per_read: config.scans_per_read as usize,
            default_range: config.default_range,
            resolution_index: config.resolution_index,
            settling_us: config.settling_us,
        }
    }

    pub fn channels(&self) -> impl Iterator<Item = Channel> {
        self.inputs.iter().map(|input| input.channel)
    }

    /// `None` stands for the widest.
    pub fn range_of(&self, input: &InputPlan) -> Option<f64> {
        input.range.or(self.default_range)
    }

    pub fn seconds_per_read(&self) -> f64 {
        self.scans_per_read as f64 / self.rate_hz
    }

    /// Whether a read takes more than [`LONGEST_READ`].
    pub(super) fn is_slow(&self) -> bool {
        self.seconds_per_read() > LONGEST_READ.as_secs_f64()
    }
}
