//! A stretch on one side of the baseline, and how surely it is more than noise.

use std::ops::Range;

use super::axles::{AxleLimits, Point};
use super::background::Background;
use crate::model::Nanos;
use crate::signal::filter::SPIKE_MILLIS;

/// An excursion lasts for as long as it stays above this share of the threshold.
pub(super) const END_SHARE: f64 = 0.5;
/// Beside an excursion that counts, one with this share of its strength is the same vehicle's.
pub(super) const WEAK_SHARE: f64 = 0.7;
/// About how long a tyre presses on a gauge at highway speed. What is shorter, as clusters of spikes
/// are after the filters, must be higher in proportion.
const TYRE_CONTACT: Nanos = 10_000_000;
/// What is shorter than this may still be such a cluster, unless it has that strength.
const BRIEF: Nanos = 2 * TYRE_CONTACT;
const SURE_STRENGTH: f64 = 1.7;
/// In what is longer than this, noise has time to swing from one of its extremes to the other.
const SLOW: Nanos = 10 * TYRE_CONTACT;

/// What a sample is judged by.
#[derive(Clone, Copy)]
pub(super) struct Criteria {
    pub background: Background,
    /// The user's, if there is one. It takes the place of all that follows from the noise.
    pub stated_threshold: Option<f64>,
    /// The usual time between samples.
    pub interval: Nanos,
}

impl Criteria {
    pub fn threshold(&self) -> f64 {
        self.stated_threshold.unwrap_or(self.background.threshold)
    }
}

#[derive(Clone)]
pub(super) struct Excursion {
    /// Among the points of its burst.
    pub rows: Range<usize>,
    pub peak: Point,
    sum: f64,
    /// As they were at the peak.
    pub criteria: Criteria,
}

impl Excursion {
    pub fn new(row: usize, point: Point, criteria: &Criteria) -> Self {
        Self { rows: row..row + 1, peak: point, sum: point.value, criteria: *criteria }
    }

    #[inline]
    pub fn add(&mut self, point: Point, criteria: &Criteria) {
        self.rows.end += 1;
        self.sum += point.value;
        if point.value.abs() > self.peak.value.abs() {
            (self.peak, self.criteria) = (point, *criteria);
        }
    }

    fn length(&self) -> Nanos {
        self.criteria.interval.saturating_mul(self.rows.len() as Nanos)
    }

    /// In thresholds.
    pub fn strength(&self) -> f64 {
        let threshold = self.criteria.threshold();
        let height = self.peak.value.abs() / threshold;
        let mean_over_contact =
            self.sum.abs() * self.criteria.interval as f64 / TYRE_CONTACT as f64;
        match self.criteria.stated_threshold {
            _ if (self.length() as f64) < SPIKE_MILLIS * 1e6 => 0.0,
            Some(_) if height < 1.0 => 0.0,
            Some(_) => height,
            None => height.min(mean_over_contact / threshold),
        }
    }

    /// The strength that it needs to be a vehicle by itself.
    pub fn needed_strength(&self) -> f64 {
        let is_doubtful = self.length() < BRIEF && self.criteria.stated_threshold.is_none();
        if is_doubtful { SURE_STRENGTH } else { 1.0 }
    }

    /// For the vehicle whose largest excursion this is.
    pub fn axle_limits(&self) -> AxleLimits {
        let Criteria { background, stated_threshold, interval } = self.criteria;
        let noise = (WEAK_SHARE * background.threshold).min(self.criteria.threshold());
        AxleLimits {
            height: stated_threshold.unwrap_or(noise),
            dip: if self.length() > SLOW { 1.5 * background.threshold } else { noise },
            sum: noise * TYRE_CONTACT as f64 / interval as f64,
        }
    }
}
