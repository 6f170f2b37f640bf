//! One channel's filtered batches to its vehicles, for as long as its calibration lasts. No I/O.

use std::collections::VecDeque;

use super::axles::Point;
use super::background::BackgroundWindow;
use super::blemishes::Blemishes;
use super::burst::{Burst, Criteria, END_SHARE};
use super::options::SearchOptions;
use super::vehicle::{Flag, Vehicle};
use crate::model::{ChannelId, Nanos, SECOND, Setup, TimeRange, Values};
use crate::signal::filter::FilteredBatch;
use crate::signal::{extremes_if_finite, finite_extremes};

/// The background is measured so many times in the length of its window.
const MEASUREMENTS_IN_WINDOW: Nanos = 16;
/// Bounds the memory of one vehicle: a minute at 17 kHz.
const MAX_POINTS: usize = 1 << 20;
/// How long filters that start afresh let noise through.
const FILTER_START: Nanos = SECOND;

/// The rows of one cell of the background window.
struct CellRows {
    rows: FilteredBatch,
    span: TimeRange,
    min: f64,
    max: f64,
}

pub(super) struct Detector {
    channel: ChannelId,
    pub setup: Setup,
    options: SearchOptions,
    window: BackgroundWindow,
    blemishes: Blemishes,
    /// They wait until the window can be put around them.
    unjudged: VecDeque<CellRows>,
    /// The latest measurement, and the times that it is for.
    criteria: Option<Criteria>,
    measured: TimeRange,
    burst: Burst,
    /// Whether the burst goes on from one that was cut.
    is_continued: bool,
    /// The latest vehicle, which the next may yet show to be a rebound.
    held: Option<Vehicle>,
    judged_before: Nanos,
    pub found: Vec<Vehicle>,
    /// The lowest and the highest threshold so far.
    pub thresholds: Option<(f64, f64)>,
}

impl Detector {
    pub fn new(channel: ChannelId, setup: Setup, options: &SearchOptions) -> Self {
        Self {
            channel,
            setup,
            options: options.clone(),
            window: BackgroundWindow::new(options.baseline),
            blemishes: Blemishes::default(),
            unjudged: VecDeque::new(),
            criteria: None,
            measured: TimeRange { start: 0, end: 0 },
            burst: Burst::default(),
            is_continued: false,
            held: None,
            judged_before: 0,
            found: Vec::new(),
            thresholds: None,
        }
    }

    /// Every vehicle that starts before this has been put into `found`.
    pub fn settled_before(&self) -> Nanos {
        let held = self.held.as_ref().map(|vehicle| vehicle.start);
        held.or(self.burst.start()).unwrap_or(self.judged_before)
    }

    pub fn push(&mut self, mut batch: FilteredBatch) {
        self.blemishes.add_gaps(&batch.raw);
        self.window.add_probes(&batch);
        let Some((latest, _)) = batch.raw.samples.last() else { return };
        while let Some((time, _)) = batch.raw.samples.first() {
            let cell = self.window.cell_around(time);
            let rows = batch.take_front(batch.raw.samples.rows_before(cell.end).max(1));
            let extremes = extremes_if_finite(rows.values()).or_else(|| self.note_skipped(&rows));
            if let Some(((min, max), span)) = extremes.zip(rows.raw.samples.span()) {
                self.window.add_extremes(cell, min, max);
                self.unjudged.push_back(CellRows { rows, span, min, max });
            }
        }
        let look_ahead = self.options.baseline / 2 + self.options.baseline / MEASUREMENTS_IN_WINDOW;
        self.judge_before(latest - look_ahead);
    }

    pub fn finish(&mut self) {
        self.blemishes.add_end();
        self.judge_before(Nanos::MAX);
        self.close_burst(false);
        self.found.extend(self.held.take());
    }

    /// Returns the extremes of the other rows.
    fn note_skipped(&mut self, rows: &FilteredBatch) -> Option<(f64, f64)> {
        for (time, _) in rows.raw.samples.iter().filter(|(_, volts)| !volts.is_finite()) {
            self.blemishes.add_skipped(time);
        }
        finite_extremes(Values::Plain(rows.values()))
    }

    fn judge_before(&mut self, end: Nanos) {
        while let Some(cell) = self.unjudged.pop_front_if(|cell| cell.span.start < end) {
            if cell.span.start >= self.measured.end {
                self.measure_around(cell.span.start);
            }
            if let Some(criteria) = self.criteria {
                self.judge(&cell, &criteria);
            }
        }
        self.judged_before = self.unjudged.front().map_or(end, |cell| cell.span.start);
        if self
            .burst
            .latest_activity()
            .is_some_and(|time| self.judged_before - time >= self.options.join)
        {
            self.close_burst(false);
        }
        let unsettled = self.burst.start().unwrap_or(self.judged_before);
        let long_ago = unsettled.saturating_sub(self.options.baseline);
        self.found.extend(self.held.take_if(|held| held.end < long_ago));
        self.blemishes.forget_before(long_ago.saturating_sub(FILTER_START));
    }

    fn measure_around(&mut self, time: Nanos) {
        self.measured = TimeRange::aligned(time, self.options.baseline / MEASUREMENTS_IN_WINDOW);
        let background = self.window.move_to(self.measured.start + self.measured.length() / 2);
        let stated_threshold = self.options.threshold;
        self.criteria = background.map(|background| Criteria { background, stated_threshold });
        if let Some(threshold) = self.criteria.as_ref().map(Criteria::threshold) {
            let (low, high) = self.thresholds.unwrap_or((threshold, threshold));
            self.thresholds = Some((low.min(threshold), high.max(threshold)));
        }
    }

    fn judge(&mut self, cell: &CellRows, criteria: &Criteria) {
        if self.burst.is_empty() && is_quiet(cell, criteria) {
            return;
        }
        let (join, interval) = (self.options.join, self.blemishes.interval());
        let mut times = Vec::new();
        cell.rows.raw.samples.append_times_to(&mut times);
        for (&time, &value) in times.iter().zip(cell.rows.values()) {
            if !value.is_finite() {
                continue;
            }
            if self
                .burst
                .latest_activity()
                .is_some_and(|since| time - since >= join.max(2 * interval))
            {
                self.close_burst(false);
            }
            let value = value - criteria.background.baseline_at(time);
            self.burst.push(Point { time, value }, criteria, interval);
        }
        self.note_clipped(cell, &times);
        let is_long = |start| cell.span.end - start > self.options.baseline;
        if self.burst.len() > MAX_POINTS || self.burst.start().is_some_and(is_long) {
            self.close_burst(true);
        }
    }

    fn note_clipped(&mut self, cell: &CellRows, times: &[Nanos]) {
        let level = cell.rows.raw.setup().clipping_level();
        for (&time, volts) in times.iter().zip(cell.rows.raw.samples.values().iter()) {
            if volts.abs() >= level {
                self.blemishes.add_clipped(time);
            }
        }
    }

    fn close_burst(&mut self, is_cut: bool) {
        let (join, interval) = (self.options.join, self.blemishes.interval());
        let is_long = std::mem::replace(&mut self.is_continued, is_cut) || is_cut;
        for mut vehicle in self.burst.take_vehicles(self.channel, &self.setup, join, interval) {
            if self.is_start_of_filters(&vehicle) {
                continue;
            }
            vehicle.flags = self.blemishes.touching(vehicle.span(), join);
            vehicle.flags.extend(is_long.then_some(Flag::Long));
            match &self.held {
                Some(held) if vehicle.is_rebound_of(held) => {}
                Some(held) if held.is_rebound_of(&vehicle) => self.held = Some(vehicle),
                _ => self.found.extend(self.held.replace(vehicle)),
            }
        }
    }

    fn is_start_of_filters(&self, vehicle: &Vehicle) -> bool {
        self.options.threshold.is_none()
            && self.blemishes.disturbs_filters(vehicle.span(), FILTER_START)
            && vehicle.peak.abs() < self.window.unfiltered_noise()
    }
}

/// Whether no excursion that counts can begin in `cell`. Most cells are told by this alone.
fn is_quiet(cell: &CellRows, criteria: &Criteria) -> bool {
    let [first, last] =
        [cell.span.start, cell.span.end - 1].map(|time| criteria.background.baseline_at(time));
    let reach = (cell.max - first.min(last)).max(first.max(last) - cell.min);
    let ends_quietly = cell
        .rows
        .values()
        .last()
        .is_some_and(|value| (value - last).abs() < END_SHARE * criteria.threshold());
    reach < criteria.threshold() && ends_quietly
}
