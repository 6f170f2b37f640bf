//! The devices that can be sampled: LabJacks and the simulator.

#[cfg(feature = "ljm")]
mod ljm;
mod model;
mod sim;

#[cfg(feature = "ljm")]
pub use ljm::{LabJack, LabJackOptions};
pub use model::Model;
pub use sim::Simulator;

use crate::model::Channel;

/// What a device is asked to stream.
#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    pub channels: Vec<Channel>,
    pub rate_hz: f64,
    pub scans_per_read: usize,
}

/// Something that streams evenly spaced scans of its inputs, and does not know the time.
pub trait Device {
    /// Refuses a plan that is known not to work, without touching the device.
    fn check(&self, plan: &Plan) -> Result<(), DeviceError>;

    /// Opens, configures and starts it. Returns the scan rate that it reports.
    fn start(&mut self, plan: &Plan) -> Result<f64, DeviceError>;

    /// Waits for the next read: volts, scan after scan, with NaN for a skipped sample.
    fn read(&mut self) -> Result<Vec<f64>, DeviceError>;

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
