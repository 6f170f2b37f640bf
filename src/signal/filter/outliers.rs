//! Keeps vehicles and drift out of what the periodic shapes learn.
//!
//! avena-rs's shapes learn every sample as it is. Where a period is no whole number of samples, each
//! bin has its turn only now and then, so a truck or an older baseline comes back seconds later.

use crate::signal::extremes::{greater, lesser};

/// The level follows the signal within this time, or within so many periods if those are longer.
const LEVEL_SECONDS: f64 = 0.5;
const LEVEL_PERIODS: f64 = 5.0;
/// The size of the noise is taken over so many times as long.
const SIZE_MEMORY: f64 = 4.0;
/// In mean distances from the level. It is about five standard deviations.
const LIMIT: f64 = 6.0;

pub(super) struct OutlierLimiter {
    level: f64,
    mean_distance: f64,
    count: f64,
    /// In samples.
    memory: f64,
}

impl OutlierLimiter {
    pub fn new(lowest_hz: f64, rate_hz: f64) -> Self {
        let memory = LEVEL_SECONDS.max(LEVEL_PERIODS / lowest_hz) * rate_hz;
        Self { level: 0.0, mean_distance: 0.0, count: 0.0, memory }
    }

    /// How far a finite `sample` is from the recent level, but no further than noise goes.
    #[inline]
    pub fn deviation(&mut self, sample: f64) -> f64 {
        if self.count < self.memory {
            return self.early_deviation(sample);
        }
        let limit = LIMIT * self.mean_distance;
        let deviation = lesser(greater(sample - self.level, -limit), limit);
        self.level += deviation * (1.0 / self.memory);
        self.mean_distance +=
            (deviation.abs() - self.mean_distance) * (1.0 / SIZE_MEMORY / self.memory);
        deviation
    }

    /// Until the size of the noise is known, nothing is an outlier.
    fn early_deviation(&mut self, sample: f64) -> f64 {
        self.count += 1.0;
        self.level += (sample - self.level) / self.count;
        let deviation = sample - self.level;
        self.mean_distance += (deviation.abs() - self.mean_distance) / self.count;
        deviation
    }
}
