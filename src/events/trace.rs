//! The recent past of one unbroken recording on one gauge, and the ways to look at it.

use std::collections::VecDeque;

use super::series::Series;
use super::vehicle::Flag;
use crate::model::{Nanos, SECOND, Setup, TimeRange, Values};
use crate::signal::background::{BackgroundWindow, Baseline, DEVIATIONS_PER_MEDIAN};
use crate::signal::filter::FilteredBatch;
use crate::signal::{Totals, extremes_if_finite, finite_extremes, median};

/// Less than this cannot hide a whole axle.
const SHORTEST_AXLE: Nanos = 5_000_000;
/// So many readings tell the noise of single samples.
const READINGS_FOR_NOISE: Nanos = 64;
/// A sine wave's peak is 1.41 times its deviation.
const HIGHEST_CREST_OF_WAVE: f64 = 1.6;

pub(super) struct Trace {
    pub window: BackgroundWindow,
    /// The usual time between samples.
    pub interval: Nanos,
    /// Each with its span.
    rows: VecDeque<(TimeRange, FilteredBatch)>,
    /// The flag of a vehicle near the first reading, and of one near the last.
    pub ends: [Flag; 2],
    /// Nothing later is looked at, so that no result depends on how far the rows have been read.
    pub horizon: Nanos,
}

impl Trace {
    pub fn new(window: BackgroundWindow, interval: Nanos, beginning: Flag) -> Self {
        let ends = [beginning, Flag::Edge];
        Self { window, interval, rows: VecDeque::new(), ends, horizon: 0 }
    }

    /// Takes those of `batch`'s rows that go on from it.
    pub fn take_from(&mut self, batch: &mut FilteredBatch, interval: Nanos) {
        let rows = batch.take_front(self.window.take(&batch.raw, batch.values(), interval));
        self.rows.extend(rows.raw.samples.span().map(|span| (span, rows)));
    }

    /// All rows before `now` have been taken.
    pub fn look_until(&mut self, now: Nanos) {
        self.window.advance_to(now);
        self.horizon =
            if self.window.has_ended { now } else { now.min(self.window.measured_before) };
    }

    /// The readings up to the horizon.
    pub fn span(&self) -> TimeRange {
        TimeRange { end: self.window.span.end.min(self.horizon), ..self.window.span }
    }

    /// Whether the recording has ended before the horizon.
    pub fn is_over(&self) -> bool {
        self.window.has_ended && self.window.span.end <= self.horizon
    }

    pub fn block_length(&self) -> Nanos {
        self.window.blocks.length
    }

    /// The blocks whose middles lie in `range`, with the middle of the first.
    pub fn blocks(&self, range: TimeRange) -> (Nanos, &[f64]) {
        let half = self.block_length() / 2;
        let starts = range.intersect(self.span()).widened(half, -half);
        let (start, blocks) = self.window.blocks.within(starts);
        (start + half, blocks)
    }

    /// The same blocks, each with its time and measured from `baseline`.
    pub fn heights<'a>(
        &'a self,
        range: TimeRange,
        baseline: &'a Baseline,
    ) -> impl DoubleEndedIterator<Item = (Nanos, f64)> + 'a {
        let ((first, blocks), length) = (self.blocks(range), self.block_length());
        blocks.iter().enumerate().map(move |(place, mean)| {
            let time = first + place as Nanos * length;
            (time, mean - baseline.at(time))
        })
    }

    /// `range` after a Gaussian of `sigma`, at a `step` that is a whole number of blocks.
    pub fn series(&self, range: TimeRange, step: Nanos, sigma: Nanos, from: &Baseline) -> Series {
        let (block, range) = (self.block_length(), range.intersect(self.span()));
        let (first, blocks) =
            self.blocks(TimeRange { start: TimeRange::aligned(range.start, step).end, ..range });
        let (start, count) = (first + (step - block) / 2, (step / block) as usize);
        let mean = |(blocks, place): (&[f64], Nanos)| {
            blocks.iter().sum::<f64>() / count as f64 - from.at(start + place * step)
        };
        let values = blocks.chunks_exact(count).zip(0..).map(mean).collect();
        Series { start, step, values }.smoothed(sigma)
    }

    /// The longest step that still shows a Gaussian of `sigma` well.
    pub fn step_for(&self, sigma: Nanos) -> Nanos {
        (sigma / 2 / self.block_length()).max(1) * self.block_length()
    }

    fn rows(&self, range: TimeRange) -> impl Iterator<Item = FilteredBatch> {
        let first = self.rows.partition_point(|(span, _)| span.end <= range.start);
        let near = self.rows.range(first..).take_while(move |(span, _)| span.start < range.end);
        near.map(move |(_, rows)| rows.within(range))
    }

    /// The filtered samples in `range` that have a value.
    pub fn readings(&self, range: TimeRange) -> Vec<(Nanos, f64)> {
        let mut readings = Vec::new();
        for rows in self.rows(range.intersect(self.span())) {
            readings.extend(rows.raw.samples.times().zip(rows.values().iter().copied()));
        }
        readings.retain(|(_, value)| value.is_finite());
        readings
    }

    /// From the first sample in `range` to the last.
    pub fn samples_span(&self, range: TimeRange) -> Option<TimeRange> {
        self.rows(range).filter_map(|rows| rows.raw.samples.span()).reduce(TimeRange::union)
    }

    /// The standard deviation from one sample to the next around `time`, before the filters.
    pub fn unfiltered_noise(&self, time: Nanos) -> f64 {
        let length = self.interval.saturating_mul(READINGS_FOR_NOISE / 2);
        let mut values = Vec::new();
        for FilteredBatch { raw, .. } in self.rows(TimeRange::around(time, length)) {
            values.extend(raw.samples.values().iter().map(|volts| raw.calibration.apply(volts)));
        }
        roughness(&values)
    }

    /// Whether chosen filters have left in a sine wave around `time`. Noise has higher peaks.
    pub fn has_spared_wave(&self, time: Nanos) -> bool {
        let around = TimeRange::around(time, SECOND);
        if self.rows(around).any(|rows| rows.chosen.is_none()) {
            return false;
        }
        let values = self.readings(around).into_iter().map(|(_, value)| value);
        let Totals { count, min, max, sum, squares } =
            Totals::of_finite(Values::Plain(&Vec::from_iter(values)));
        let variance = squares / count as f64 - (sum / count as f64).powi(2);
        (max - min) / 2.0 < HIGHEST_CREST_OF_WAVE * variance.sqrt()
    }

    /// From the least to the most that the filters took off a sample around `time`.
    pub fn removed_range(&self, time: Nanos) -> f64 {
        let mut removed = Vec::new();
        for rows in self.rows(TimeRange::around(time, self.interval * READINGS_FOR_NOISE)) {
            let raw = rows.raw.samples.values().iter().map(|it| rows.raw.calibration.apply(it));
            removed.extend(raw.zip(rows.values()).map(|(raw, filtered)| raw - filtered));
        }
        finite_extremes(Values::Plain(&removed)).map_or(0.0, |(least, most)| most - least)
    }

    pub fn setup_at(&self, time: Nanos) -> Option<Setup> {
        let place = self.rows.partition_point(|(span, _)| span.end <= time);
        Some(self.rows.get(place).or(self.rows.back())?.1.raw.setup())
    }

    /// Whether the filters may have started afresh in `range`.
    pub fn restarts_in(&self, range: TimeRange) -> bool {
        !self.window.span.covers(range)
            || self.rows(range).any(|rows| range.contains(rows.segment.start))
    }

    /// The largest change of the baseline from one measurement to the next, among those for `range`.
    pub fn largest_jump(&self, range: TimeRange) -> f64 {
        let backgrounds = Vec::from_iter(self.window.backgrounds(range.intersect(self.span())));
        let jumps = backgrounds.array_windows().map(|[(stretch, before), (_, after)]| {
            (after.baseline.at(stretch.end) - before.baseline.at(stretch.end)).abs()
        });
        jumps.fold(0.0, f64::max)
    }

    /// The flags of a vehicle whose signal fills `span`. An axle that was lost in `near` would have
    /// been its own.
    pub fn flags(&self, span: TimeRange, near: TimeRange) -> Vec<Flag> {
        let hides_axle = |hole: TimeRange| hole.overlaps(span) || hole.length() > SHORTEST_AXLE;
        let mut flags = Vec::new();
        for rows in self.rows(near) {
            flags.extend(rows.gap.filter(|gap| hides_axle(gap.range)).map(|_| Flag::Gap));
            if extremes_if_finite(rows.values()).is_none() && self.skipped(&rows).any(hides_axle) {
                flags.push(Flag::Skipped);
            }
        }
        flags.extend(self.rows(span).any(|rows| is_clipped(&rows)).then_some(Flag::Clipping));
        flags
    }

    /// The flags for the ends of the recording that lie in `near`.
    pub fn ends_in(&self, near: TimeRange) -> impl Iterator<Item = Flag> + use<> {
        let span = self.window.span;
        let are_near = [near.start < span.start, self.is_over() && near.end > span.end];
        self.ends.into_iter().zip(are_near).filter_map(|(flag, is_near)| is_near.then_some(flag))
    }

    /// The stretches of `rows` that have no value.
    fn skipped(&self, rows: &FilteredBatch) -> impl Iterator<Item = TimeRange> {
        let mut row = 0;
        rows.values().chunk_by(|a, b| a.is_finite() == b.is_finite()).filter_map(move |run| {
            row += run.len();
            let span = || rows.raw.samples.slice(row - run.len()..row).span();
            Some((!run[0].is_finite()).then(span)??.widened(0, self.interval))
        })
    }

    /// Samples are needed from `samples_from` on, and blocks from `blocks_from`.
    pub fn forget(&mut self, samples_from: Nanos, blocks_from: Nanos) {
        while self.rows.pop_front_if(|(span, _)| span.end < samples_from).is_some() {}
        self.window.forget_before(blocks_from);
    }
}

fn is_clipped(FilteredBatch { raw, .. }: &FilteredBatch) -> bool {
    let level = raw.setup().clipping_level();
    finite_extremes(raw.samples.values()).is_some_and(|(min, max)| max.max(-min) >= level)
}

/// The standard deviation of white noise that would make `values` as uneven as most of them are.
pub(super) fn roughness(values: &[f64]) -> f64 {
    let bends = values.array_windows().map(|[a, b, c]| (2.0 * b - a - c).abs());
    let usual = median(bends.filter(|bend| bend.is_finite())).unwrap_or(0.0);
    DEVIATIONS_PER_MEDIAN * usual / 6_f64.sqrt()
}
