//! The devices that can be sampled: LabJacks and the simulator.

mod error;
mod interference;
#[cfg(feature = "ljm")]
mod labjack;
mod model;
mod plan;
mod rates;
mod sim;

use std::time::Duration;

pub use error::DeviceError;
#[cfg(feature = "ljm")]
pub use labjack::{LabJack, LabJackOptions};
pub use model::Model;
pub use plan::{InputPlan, LONGEST_READ, ScanPlan};
pub use sim::Simulator;

/// How long one call waits for a read that takes longer than that.
const POLL: Duration = Duration::from_millis(200);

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
