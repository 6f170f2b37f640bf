//! One channel's batches in, and the same rows with their filtered values out.

use std::collections::VecDeque;
use std::sync::Arc;

use super::batch::FilteredBatch;
use super::chain::SkippedStage;
use super::margins::with_margins;
use super::rate::Measurement;
use super::segment::EvenSegment;
use crate::model::{Batch, Calibration, Filters, TimeRange};
use crate::signal::calibrate_in_place;

/// So many rows go through all the stages at once, which keeps them in the cache.
const CHUNK_ROWS: usize = 1 << 12;
/// The most rows in a batch that comes out.
const BATCH_ROWS: usize = 1 << 14;

pub struct FilterStream {
    filters: Filters,
    range: TimeRange,
    is_for_search: bool,
    /// The rows that are in no segment yet.
    unfiltered: VecDeque<Batch>,
    segment: Option<EvenSegment>,
    /// The rows that have been in a segment, and the values for the first of them.
    waiting: VecDeque<Batch>,
    values: Vec<f64>,
    values_given: usize,
    calibration: Option<Arc<Calibration>>,
    has_all_input: bool,
    skipped: Vec<SkippedStage>,
}

impl FilterStream {
    /// It gives the rows in `range`, and should get those [`with_margins`].
    pub fn new(filters: Filters, range: TimeRange) -> Self {
        Self {
            filters,
            range,
            is_for_search: false,
            unfiltered: VecDeque::new(),
            segment: None,
            waiting: VecDeque::new(),
            values: Vec::new(),
            values_given: 0,
            calibration: None,
            has_all_input: false,
            skipped: Vec::new(),
        }
    }

    /// Keeps the filters from making anything that could pass for a vehicle. A new calibration
    /// begins a segment, so that its step does not ring, and so does a new rate. The shapes learn no
    /// outliers.
    pub fn for_search(self) -> Self {
        Self { is_for_search: true, ..self }
    }

    /// Each stage that could not run somewhere in the range, once.
    pub fn skipped(&self) -> &[SkippedStage] {
        &self.skipped
    }

    /// The next rows, of which there is at least one. It takes from `batches` what it needs.
    ///
    /// An error among those is passed on, and the stream can go on after it.
    pub fn next_from<E>(
        &mut self,
        batches: &mut impl Iterator<Item = Result<Batch, E>>,
    ) -> Result<Option<FilteredBatch>, E> {
        loop {
            let done = self.pop();
            if done.is_some() || self.has_all_input {
                return Ok(done);
            }
            match batches.next().transpose()? {
                Some(batch) => self.push(batch),
                None => self.has_all_input = true,
            }
        }
    }

    fn push(&mut self, mut batch: Batch) {
        batch.samples = batch.samples.within(with_margins(&self.filters, self.range));
        if !batch.samples.is_empty() {
            self.unfiltered.push_back(batch);
        }
    }

    fn pop(&mut self) -> Option<FilteredBatch> {
        loop {
            if let Some(done) = self.take_done() {
                let done = done.within(self.range);
                if !done.raw.samples.is_empty() {
                    return Some(done);
                }
            } else if !self.filter_some() {
                return None;
            }
        }
    }

    fn take_done(&mut self) -> Option<FilteredBatch> {
        let values = &self.values[self.values_given..];
        let Some(front) = self.waiting.front_mut().filter(|_| !values.is_empty()) else {
            self.values.clear();
            self.values_given = 0;
            return None;
        };
        let count = values.len().min(front.samples.len()).min(BATCH_ROWS);
        let rows = Batch { samples: front.samples.take_front(count), ..front.clone() };
        self.waiting.pop_front_if(|front| front.samples.is_empty());
        self.values_given += count;
        Some(FilteredBatch::new(rows, values[..count].to_vec()))
    }

    /// Returns whether it got any further.
    fn filter_some(&mut self) -> bool {
        let Some(front) = self.unfiltered.front() else {
            return self.has_all_input && self.end_segment();
        };
        let samples = front.samples.slice(0..front.samples.len().min(CHUNK_ROWS));
        let chunk = Batch { samples, ..front.clone() };
        let before = self.calibration.replace(Arc::clone(&chunk.calibration));
        if self.is_for_search && before != self.calibration {
            self.end_segment();
        }
        if self.filters.is_empty() {
            let start = self.values.len();
            chunk.samples.values().append_to(&mut self.values);
            calibrate_in_place(&mut self.values[start..], &chunk.calibration);
            self.move_to_waiting(chunk.samples.len());
            return true;
        }
        let Some(segment) = &mut self.segment else { return self.begin_segment() };
        let taken = segment.push(&chunk, &mut self.values);
        if chunk.samples.slice(0..taken).span().is_some_and(|span| span.overlaps(self.range)) {
            for skipped in segment.skipped() {
                if self.skipped.iter().all(|known| known.stage != skipped.stage) {
                    self.skipped.push(skipped.clone());
                }
            }
        }
        self.move_to_waiting(taken);
        if taken < chunk.samples.len() {
            self.end_segment();
        }
        true
    }

    /// Returns whether there were enough rows to decide.
    fn begin_segment(&mut self) -> bool {
        let times = || self.unfiltered.iter().flat_map(|batch| batch.samples.times());
        let mut measurement = Measurement::of_first_rows(times());
        if self.is_for_search && !self.filters.periodic_hz.is_empty() {
            measurement = measurement.refined(times());
        }
        if !measurement.is_final && !self.has_all_input {
            return false;
        }
        match measurement.interval {
            Some(interval) => {
                self.segment = Some(EvenSegment::new(&self.filters, interval, self.is_for_search));
            }
            None => {
                self.values.push(f64::NAN);
                self.move_to_waiting(1);
            }
        }
        true
    }

    /// Returns whether there was one.
    fn end_segment(&mut self) -> bool {
        self.segment.take().map(|segment| segment.finish(&mut self.values)).is_some()
    }

    fn move_to_waiting(&mut self, count: usize) {
        let Some(front) = self.unfiltered.front_mut().filter(|_| count > 0) else { return };
        let samples = front.samples.take_front(count);
        if !self.waiting.back_mut().is_some_and(|back| back.samples.rejoin(&samples)) {
            self.waiting.push_back(Batch { samples, ..front.clone() });
        }
        self.unfiltered.pop_front_if(|front| front.samples.is_empty());
    }
}
