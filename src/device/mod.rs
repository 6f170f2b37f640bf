//! The devices that can be sampled: LabJacks and the simulator.

#[cfg(feature = "ljm")]
mod background;
#[cfg(feature = "ljm")]
mod ljm;
mod model;
mod sim;

use std::time::Duration;

#[cfg(feature = "ljm")]
pub use ljm::{LabJack, LabJackOptions};
pub use model::Model;
pub use sim::Simulator;

use crate::model::Channel;

/// The longest that a caller should have to wait for a read.
pub const LONGEST_READ: Duration = Duration::from_secs(1);
/// How long one call waits for a read that takes longer than that.
const POLL: Duration = Duration::from_millis(200);

/// What a device is asked to stream.
#[derive(Debug, Clone, PartialEq)]
pub struct ScanPlan {
    pub channels: Vec<Channel>,
    pub rate_hz: f64,
    pub scans_per_read: usize,
}

impl ScanPlan {
    /// Whether a read takes more than [`LONGEST_READ`].
    fn is_slow(&self) -> bool {
        self.scans_per_read as f64 / self.rate_hz > LONGEST_READ.as_secs_f64()
    }
}

/// Something that streams evenly spaced scans of its inputs, and does not know the time.
pub trait Device {
    /// Refuses a plan that is known not to work, without touching the device.
    fn check(&self, plan: &ScanPlan) -> Result<(), DeviceError>;

    /// Opens, configures and starts it. Returns the scan rate that it reports.
    fn start(&mut self, plan: &ScanPlan) -> Result<f64, DeviceError>;

    /// Waits for the next read: volts, scan after scan, with NaN for a skipped sample.
    ///
    /// If reads take more than [`LONGEST_READ`], it waits only a moment, and `None` means not yet.
    fn read(&mut self) -> Result<Option<Vec<f64>>, DeviceError>;

    /// Stops and closes it, as far as it got and as far as it still answers.
    fn stop(&mut self);
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DeviceError {
    /// Trying again will not help.
    #[error("{0}")]
    Unsupported(String),
    /// Trying again may.
    #[error("{0}")]
    Fault(String),
}
