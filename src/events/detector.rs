//! One channel's filtered batches to its vehicles, for as long as its calibration lasts. No I/O.

use std::cell::LazyCell;
use std::collections::VecDeque;

use super::axles::Point;
use super::background::{Background, BackgroundWindow};
use super::blemishes::Blemishes;
use super::burst::Burst;
use super::excursion::{Criteria, END_SHARE};
use super::options::SearchOptions;
use super::vehicle::Vehicle;
use crate::model::{Calibration, ChannelId, Nanos, SECOND, Setup, TimeRange, Values};
use crate::signal::filter::FilteredBatch;
use crate::signal::{extremes_if_finite, finite_extremes};

/// The background is measured so many times in the length of its window.
const MEASUREMENTS_IN_WINDOW: Nanos = 8;
/// Bounds the memory of one vehicle: a minute at 17 kHz.
const MAX_POINTS: usize = 1 << 20;
/// How long filters that start afresh let noise through.
const FILTER_START: Nanos = SECOND;
/// Around a step, the baseline is for a moment that of its other side. With noise on top, that makes
/// an excursion of up to so many times the step.
const STEP_EXCURSION: f64 = 1.5;

/// The rows of one cell of the background window.
struct CellRows {
    rows: FilteredBatch,
    span: TimeRange,
    min: f64,
    max: f64,
}

/// The range of the thresholds that a channel was judged by.
#[derive(Debug, Clone, Copy)]
pub struct Thresholds {
    pub lowest: f64,
    pub highest: f64,
    pub time_of_highest: Nanos,
}

pub(super) struct Detector {
    channel: ChannelId,
    setup: Setup,
    options: SearchOptions,
    window: BackgroundWindow,
    blemishes: Blemishes,
    /// They wait until the window can be put around them.
    unjudged: VecDeque<CellRows>,
    /// The latest measurement, and the times that it is for.
    background: Option<Background>,
    measured: TimeRange,
    burst: Burst,
    /// The latest vehicle, which the next may yet show to be a rebound.
    held: Option<Vehicle>,
    judged_before: Nanos,
    found: Vec<Vehicle>,
    thresholds: Option<Thresholds>,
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
            background: None,
            measured: TimeRange { start: 0, end: 0 },
            burst: Burst::default(),
            held: None,
            judged_before: 0,
            found: Vec::new(),
            thresholds: None,
        }
    }

    pub fn calibration(&self) -> &Calibration {
        &self.setup.calibration
    }

    pub fn thresholds(&self) -> Option<Thresholds> {
        self.thresholds
    }

    /// Every vehicle that starts before this has been returned.
    pub fn settled_before(&self) -> Nanos {
        let held = self.held.as_ref().map(|vehicle| vehicle.start);
        held.unwrap_or(self.unsettled_from())
    }

    fn unsettled_from(&self) -> Nanos {
        self.burst.span().map_or(self.judged_before, |span| span.start)
    }

    /// Returns the vehicles that are settled with this batch.
    pub fn push(&mut self, mut batch: FilteredBatch) -> Vec<Vehicle> {
        self.blemishes.add_gaps(&batch.raw);
        self.window.add_probes(&batch);
        let Some(whole) = batch.raw.samples.span() else { return Vec::new() };
        while let Some(rest) = batch.raw.samples.span() {
            let cell = self.window.cell_around(rest.start);
            let rows = batch.take_front(batch.raw.samples.rows_before(cell.end).max(1));
            let extremes = extremes_if_finite(rows.values()).or_else(|| self.note_skipped(&rows));
            if let Some(((min, max), span)) = extremes.zip(rows.raw.samples.span()) {
                self.window.add_extremes(cell, min, max);
                self.unjudged.push_back(CellRows { rows, span, min, max });
            }
        }
        let look_ahead = self.options.baseline / 2 + self.options.baseline / MEASUREMENTS_IN_WINDOW;
        self.judge_before(whole.end - 1 - look_ahead);
        std::mem::take(&mut self.found)
    }

    /// Returns the vehicles that are left.
    pub fn finish(&mut self) -> Vec<Vehicle> {
        self.blemishes.add_end();
        self.judge_before(Nanos::MAX);
        self.close_burst();
        self.found.extend(self.held.take());
        std::mem::take(&mut self.found)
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
            if let Some(background) = self.background {
                self.judge(&cell, &self.criteria(background));
            }
        }
        self.judged_before = self.unjudged.front().map_or(end, |cell| cell.span.start);
        if self.burst.has_paused(self.judged_before, self.longest_pause()) {
            self.close_burst();
        }
        let long_ago = self.unsettled_from().saturating_sub(self.options.baseline);
        self.found.extend(self.held.take_if(|held| held.end < long_ago));
        self.blemishes.forget_before(long_ago.saturating_sub(FILTER_START));
    }

    fn measure_around(&mut self, time: Nanos) {
        self.measured = TimeRange::aligned(time, self.options.baseline / MEASUREMENTS_IN_WINDOW);
        let earlier = self.background.take();
        self.background = self.window.move_to(self.measured.start + self.measured.length() / 2);
        let Some(background) = self.background else { return };
        if let Some(earlier) = earlier {
            let jump = (background.baseline_at(time) - earlier.baseline_at(time)).abs();
            if jump > self.criteria(background).threshold().min(self.criteria(earlier).threshold())
            {
                self.blemishes.add_jump(time, jump);
            }
        }
        let threshold = self.criteria(background).threshold();
        let first = Thresholds { lowest: threshold, highest: threshold, time_of_highest: time };
        let thresholds = self.thresholds.get_or_insert(first);
        thresholds.lowest = thresholds.lowest.min(threshold);
        if threshold > thresholds.highest {
            (thresholds.highest, thresholds.time_of_highest) = (threshold, time);
        }
    }

    fn criteria(&self, background: Background) -> Criteria {
        let (stated_threshold, interval) = (self.options.threshold, self.blemishes.interval());
        Criteria { background, stated_threshold, interval }
    }

    fn judge(&mut self, cell: &CellRows, criteria: &Criteria) {
        if self.burst.span().is_none() && is_quiet(cell, criteria) {
            return;
        }
        let mut times = Vec::new();
        cell.rows.raw.samples.append_times_to(&mut times);
        self.note_clipped(cell, &times);
        let readings = times.iter().zip(cell.rows.values()).filter(|(_, value)| value.is_finite());
        let longest_pause = self.longest_pause();
        for (&time, &value) in readings {
            if self.burst.has_paused(time, longest_pause) {
                self.close_burst();
            }
            let value = value - criteria.background.baseline_at(time);
            self.burst.push(Point { time, value }, criteria);
        }
        let is_long = |span: &TimeRange| {
            span.length() > self.options.baseline || self.burst.len() > MAX_POINTS
        };
        if let Some(span) = self.burst.span().filter(is_long) {
            self.blemishes.add_cut(span.end - 1);
            self.close_burst();
        }
    }

    fn note_clipped(&mut self, cell: &CellRows, times: &[Nanos]) {
        let level = cell.rows.raw.setup().clipping_level();
        let mut volts = Vec::new();
        cell.rows.raw.samples.values().append_to(&mut volts);
        if extremes_if_finite(&volts).is_some_and(|(min, max)| max.max(-min) < level) {
            return;
        }
        for (&time, _) in times.iter().zip(volts).filter(|(_, volts)| volts.abs() >= level) {
            self.blemishes.add_clipped(time);
        }
    }

    /// At a slow rate, the time between two samples is no pause.
    fn longest_pause(&self) -> Nanos {
        self.options.join.max(2 * self.blemishes.interval())
    }

    fn close_burst(&mut self) {
        let Self { blemishes, window, options, .. } = self;
        let unfiltered_noise = LazyCell::new(|| window.unfiltered_noise());
        self.burst.end_without(|span, peak| {
            let is_start_of_filters = options.threshold.is_none()
                && blemishes.restarts_filters(span, FILTER_START)
                && peak.abs() < *unfiltered_noise;
            is_start_of_filters || peak.abs() < STEP_EXCURSION * blemishes.largest_jump(span)
        });
        for mut vehicle in self.burst.take_vehicles(self.channel, &self.setup, self.options.join) {
            vehicle.flags = self.blemishes.touching(vehicle.span(), self.options.join);
            match &self.held {
                Some(held) if vehicle.is_rebound_of(held) => {}
                Some(held) if held.is_rebound_of(&vehicle) => self.held = Some(vehicle),
                _ => self.found.extend(self.held.replace(vehicle)),
            }
        }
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
