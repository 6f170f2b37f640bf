//! One channel's batches in, and the same rows with their filtered values out.

use std::collections::VecDeque;
use std::iter::repeat_n;
use std::sync::Arc;

use super::batch::FilteredBatch;
use super::chain::SkippedStage;
use super::choice::Chooser;
use super::margins::{with_margins, with_rate_margins};
use super::periodic::BLOCK_UNIT;
use super::segment::EvenSegment;
use super::zero::Zero;
use crate::model::{Batch, Calibration, FilterStage, Filters, Nanos, Rate, TimeRange};
use crate::signal::calibrate_in_place;
use crate::signal::segments::{Latency, SegmentRows, Segmenter};

/// So many rows go through all the stages at once, which keeps them in the cache.
const CHUNK_ROWS: usize = 1 << 12;
/// The most rows in a batch that comes out.
const BATCH_ROWS: usize = 1 << 14;

pub struct FilterStream {
    filters: Filters,
    range: TimeRange,
    restarts_at_calibrations: bool,
    latency: Latency,
    segmenter: Segmenter,
    /// The rows that the segmenter gave last, as far as they have not gone into the filters.
    unfiltered: Option<SegmentRows>,
    segment: Option<EvenSegment>,
    /// Whether `segment` has had rows in the range, and not only in the margins.
    is_in_range: bool,
    /// Takes the place of `segment` where the filters are to be chosen.
    chooser: Option<Chooser>,
    segment_start: Nanos,
    /// The rows that have gone into the filters, and the values for the first of them.
    waiting: VecDeque<SegmentRows>,
    values: Vec<f64>,
    values_given: usize,
    calibration: Option<Arc<Calibration>>,
    zero: Option<Zero>,
    has_all_input: bool,
    skipped: Vec<SkippedStage>,
}

impl FilterStream {
    /// The stream gives the rows in `range`, and should get those [`with_rate_margins`].
    pub fn new(filters: Filters, range: TimeRange) -> Self {
        Self {
            restarts_at_calibrations: filters.zero,
            zero: filters.zero.then(|| Zero::new(range)),
            filters,
            range,
            latency: Latency::Any,
            segmenter: Segmenter::default(),
            unfiltered: None,
            segment: None,
            is_in_range: false,
            chooser: None,
            segment_start: 0,
            waiting: VecDeque::new(),
            values: Vec::new(),
            values_given: 0,
            calibration: None,
            has_all_input: false,
            skipped: Vec::new(),
        }
    }

    /// For values that are measured from a baseline, where the step between two calibrations
    /// would ring in the filters and pass for a vehicle.
    pub fn restarting_at_calibrations(self) -> Self {
        Self { restarts_at_calibrations: true, ..self }
    }

    /// For a search that somebody waits for. It gives each row within about half a second, unless
    /// a stage is [slower](super::least_wait_seconds), with a value that is close to the usual one.
    pub fn live(filters: Filters) -> Self {
        let stream = Self::new(filters, TimeRange::ALL).restarting_at_calibrations();
        Self { latency: Latency::Least, segmenter: Segmenter::new(Latency::Least), ..stream }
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
                None => self.finish(),
            }
        }
    }

    /// No more batches follow, so no row need wait.
    pub fn finish(&mut self) {
        self.segmenter.finish();
        self.has_all_input = true;
    }

    pub fn push(&mut self, mut batch: Batch) {
        batch.samples = batch.samples.within(with_rate_margins(&self.filters, self.range));
        self.segmenter.push(batch);
    }

    /// The next rows that are ready, of which there is at least one.
    pub fn pop(&mut self) -> Option<FilteredBatch> {
        loop {
            if let Some(zeroed) = self.zero.as_mut().and_then(Zero::pop) {
                self.skip_zeroing();
                return Some(zeroed);
            }
            match (self.take_done(), &mut self.zero) {
                (Some(done), Some(zero)) => zero.push(&done),
                (Some(done), None) => {
                    let done = done.within(self.range);
                    if !done.raw.samples.is_empty() {
                        return Some(done);
                    }
                }
                (None, _) => {
                    if !self.filter_some() {
                        return None;
                    }
                }
            }
        }
    }

    fn skip_zeroing(&mut self) {
        if let Some(rate_hz) = self.zero.as_mut().and_then(|zero| zero.too_sparse_at_hz.take()) {
            let needs = Zero::NEEDS.to_owned();
            add_once(&mut self.skipped, &SkippedStage { stage: FilterStage::Zero, rate_hz, needs });
        }
    }

    fn take_done(&mut self) -> Option<FilteredBatch> {
        let values = &self.values[self.values_given..];
        let Some(front) = self.waiting.front_mut().filter(|_| !values.is_empty()) else {
            self.values.clear();
            self.values_given = 0;
            return None;
        };
        let samples = &front.batch.samples;
        let choice = self.chooser.as_mut().and_then(|it| it.choice_at(samples.first()?.0));
        let alike = choice.as_ref().map_or(samples.len(), |&(_, until)| samples.rows_before(until));
        let count = values.len().min(alike).min(BATCH_ROWS);
        let rows = front.take_front(count);
        self.waiting.pop_front_if(|front| front.batch.samples.is_empty());
        self.values_given += count;
        let mut done = FilteredBatch::of(rows, values[..count].to_vec());
        done.chosen = choice.map(|(filters, _)| filters);
        Some(done)
    }

    /// Returns whether it got any further.
    fn filter_some(&mut self) -> bool {
        let Some(chunk) = self.next_chunk() else {
            return self.has_all_input
                && (self.end_segment() || self.zero.as_mut().is_some_and(Zero::finish));
        };
        let Batch { samples, calibration, .. } = &chunk.batch;
        let start = std::mem::replace(&mut self.segment_start, chunk.segment.start);
        let before = self.calibration.replace(Arc::clone(calibration));
        if start != self.segment_start
            || self.restarts_at_calibrations && before != self.calibration
        {
            self.end_segment();
        }
        if self.filters.is_empty() || self.filters.is_automatic && chunk.segment.rate.is_none() {
            let start = self.values.len();
            samples.values().append_to(&mut self.values);
            calibrate_in_place(&mut self.values[start..], calibration);
        } else if let Some(rate) = chunk.segment.rate {
            self.filter(&chunk, rate);
        } else {
            self.values.extend(repeat_n(f64::NAN, samples.len()));
        }
        self.add_to_waiting(chunk);
        true
    }

    fn next_chunk(&mut self) -> Option<SegmentRows> {
        loop {
            if let Some(rows) = &mut self.unfiltered
                && let Some((first, _)) = rows.batch.samples.first()
            {
                let block = TimeRange::aligned(first, BLOCK_UNIT);
                let count = rows.batch.samples.rows_before(block.end).clamp(1, CHUNK_ROWS);
                return Some(rows.take_front(count));
            }
            let rows = self.segmenter.pop()?;
            self.unfiltered = Some(rows.within(with_margins(&self.filters, self.range)));
        }
    }

    fn filter(&mut self, chunk: &SegmentRows, rate: Rate) {
        if self.filters.is_automatic {
            let chooser = self.chooser.get_or_insert_with(|| Chooser::new(self.latency));
            return chooser.push(chunk, rate, &mut self.values);
        }
        if self.segment.as_mut().is_some_and(|segment| !segment.retune(&self.filters, rate)) {
            self.end_segment();
        }
        let new = || EvenSegment::new(&self.filters, rate, self.latency);
        let segment = self.segment.get_or_insert_with(new);
        segment.push(chunk, &mut self.values);
        if chunk.batch.samples.span().is_some_and(|span| span.overlaps(self.range)) {
            self.is_in_range = true;
            segment.skipped().iter().for_each(|stage| add_once(&mut self.skipped, stage));
        }
    }

    /// Returns whether there was one.
    fn end_segment(&mut self) -> bool {
        if let Some(chooser) = &mut self.chooser {
            return chooser.end_segment(&mut self.values);
        }
        let Some(segment) = self.segment.take() else { return false };
        if std::mem::take(&mut self.is_in_range) {
            segment.starved().for_each(|stage| add_once(&mut self.skipped, &stage));
        }
        segment.finish(&mut self.values);
        true
    }

    fn add_to_waiting(&mut self, rows: SegmentRows) {
        let back = self.waiting.back_mut().filter(|back| back.segment == rows.segment);
        if rows.gap.is_some()
            || !back.is_some_and(|it| it.batch.samples.rejoin(&rows.batch.samples))
        {
            self.waiting.push_back(rows);
        }
    }
}

fn add_once(skipped: &mut Vec<SkippedStage>, new: &SkippedStage) {
    if skipped.iter().all(|known| known.stage != new.stage) {
        skipped.push(new.clone());
    }
}
