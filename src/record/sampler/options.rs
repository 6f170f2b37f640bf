//! How a device is to be sampled, whatever its config says.

use std::path::PathBuf;
use std::time::Duration;

use crate::device::{Device, DeviceError, LONGEST_READ, ScanPlan};
use crate::model::{Config, Nanos, Overrides};

pub struct SamplerOptions {
    pub overrides: Overrides,
    /// Wall time from the first read; with `start`, the time that the samples span.
    pub duration: Option<Duration>,
    /// Counts sample times from here, and leaves the system clock out of it.
    pub start: Option<Nanos>,
    /// Whether to keep trying a device that has never worked.
    pub wait: bool,
    pub retry_delay: Duration,
    pub max_failures: Option<u64>,
    /// Where `status` is told of a failure, for as long as it lasts.
    pub note_folder: Option<PathBuf>,
}

impl SamplerOptions {
    /// Refuses a config document that `device` is known not to manage.
    pub fn check(&self, device: &dyn Device, document: &Config) -> Result<(), DeviceError> {
        let config = self.overrides.apply(document.clone());
        if config.switched_on { device.check(&self.plan(&config)) } else { Ok(()) }
    }

    /// `document` with the keys that it omits. The last that were stated may have been refused, and
    /// a document that does not mention them must not be refused for them, nor hand them on.
    pub(super) fn complete(
        &self,
        device: &dyn Device,
        document: Config,
        in_force: &Config,
    ) -> Config {
        let is_possible = |document: &Config| {
            self.check(device, &Config { switched_on: true, ..document.clone() }).is_ok()
        };
        let as_stated = document.keeping(Some(in_force));
        let as_in_force = as_stated.clone().keeping_instead(in_force);
        if is_possible(&as_stated) || !is_possible(&as_in_force) {
            return as_stated;
        }
        tracing::warn!(
            "the config omits keys whose last values were refused; keeping those in force"
        );
        as_in_force
    }

    /// A kill loses the read in progress, so in real time a long one is cut into equal pieces.
    pub(super) fn plan(&self, config: &Config) -> ScanPlan {
        let mut scans_per_read = config.scans_per_read as usize;
        if self.start.is_none() {
            let most = (config.rate_hz * LONGEST_READ.as_secs_f64()) as usize;
            let pieces = scans_per_read.div_ceil(most.max(1));
            scans_per_read = scans_per_read.div_ceil(pieces);
        }
        ScanPlan { scans_per_read, ..ScanPlan::of(config) }
    }
}
