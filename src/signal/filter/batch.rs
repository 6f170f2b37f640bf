//! Rows with their filtered values.

use std::sync::Arc;

use crate::job::ChoiceLog;
use crate::model::{Batch, Calibration, Filters, Nanos, Rate, Samples, TimeRange, Values};
use crate::signal::segments::{Gap, Segment, SegmentRows};

/// A batch's rows have one rate, and no gap between them.
#[derive(Debug, Clone)]
pub struct FilteredBatch {
    pub raw: Batch,
    pub segment: Segment,
    /// The gap just before the first row.
    pub gap: Option<Gap>,
    /// The filters of these rows, if they were chosen and not stated.
    pub chosen: Option<Arc<Filters>>,
    /// At the times of `raw`. A row that gets no value has NaN.
    filtered: Samples,
}

impl FilteredBatch {
    /// `values` has one for each row.
    pub fn of(SegmentRows { batch, segment, gap }: SegmentRows, values: Vec<f64>) -> Self {
        Self { filtered: batch.samples.with_values(values), raw: batch, segment, gap, chosen: None }
    }

    /// For rows whose segment is not known.
    pub fn new(batch: Batch, values: Vec<f64>) -> Self {
        Self::of(SegmentRows { batch, segment: Segment::default(), gap: None }, values)
    }

    /// From one sample to the next.
    pub fn interval(&self) -> Option<Nanos> {
        self.segment.rate.map(Rate::interval)
    }

    /// Returns whether its filters were chosen, and are new to `log`.
    pub fn count_choice_in(&self, log: &mut ChoiceLog) -> bool {
        let chosen = self.chosen.as_ref().zip(self.raw.samples.first());
        chosen
            .is_some_and(|(filters, (first, _))| log.count(filters, first, self.raw.samples.len()))
    }

    /// The same rows with other filtered values.
    pub fn with_values(self, values: Vec<f64>) -> Self {
        Self { filtered: self.filtered.with_values(values), ..self }
    }

    pub fn values(&self) -> &[f64] {
        match self.filtered.values() {
            Values::Plain(values) => values,
            Values::Coded { .. } => unreachable!("they were given as plain values"),
        }
    }

    pub fn within(&self, range: TimeRange) -> Self {
        let raw = Batch { samples: self.raw.samples.within(range), ..self.raw.clone() };
        let gap = self.gap.filter(|gap| range.contains(gap.range.end));
        let (segment, chosen) = (self.segment, self.chosen.clone());
        Self { raw, segment, gap, chosen, filtered: self.filtered.within(range) }
    }

    /// Removes and returns the first `count` rows.
    pub fn take_front(&mut self, count: usize) -> Self {
        let raw = Batch { samples: self.raw.samples.take_front(count), ..self.raw.clone() };
        let gap = self.gap.take_if(|_| count > 0);
        let (segment, chosen) = (self.segment, self.chosen.clone());
        Self { raw, segment, gap, chosen, filtered: self.filtered.take_front(count) }
    }

    /// A batch whose calibrated values are the filtered ones, in the same unit.
    pub fn into_batch(self) -> Batch {
        let unchanged = match self.raw.calibration.known_unit() {
            Some(unit) => Calibration::identity().with_unit(unit),
            // The identity would claim volts.
            None => Calibration::linear(1.0, 0.0),
        };
        Batch { samples: self.filtered, calibration: Arc::new(unchanged), sensor: self.raw.sensor }
    }
}
