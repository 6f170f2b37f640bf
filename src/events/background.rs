//! The baseline and the noise of a channel, from a window that moves along it.
//!
//! Both are medians, which vehicles do not move as long as they take up less than half the time.

use std::collections::VecDeque;

use super::trend::Trend;
use crate::model::{Batch, Nanos, TimeRange, Values};
use crate::signal::filter::FilteredBatch;
use crate::signal::quantile;

/// The medians are of so many samples of a window.
const PROBES_IN_WINDOW: Nanos = 1024;
const CELLS_IN_WINDOW: Nanos = 256;

/// Normal noise passes this about once in two months, at 100 independent values a second.
const THRESHOLD_DEVIATIONS: f64 = 6.0;
/// Spikes and square waves are no normal noise. This is times the peak of a cell without traffic.
const THRESHOLD_PEAKS: f64 = 2.0;
/// The share of cells that is taken to be without traffic.
const QUIET_SHARE: f64 = 0.25;
/// A very quiet channel flickers between neighbouring steps of its converter.
const THRESHOLD_STEPS: f64 = 2.5;
/// A step of the coarsest converter, a T4's, at its widest range.
const COARSEST_STEP_VOLTS: f64 = 0.005;

/// How the channel reads at about one time, when no vehicle is there.
#[derive(Debug, Clone, Copy)]
pub(super) struct Background {
    trend: Trend,
    /// What noise does not reach, as a distance from the baseline.
    pub threshold: f64,
}

impl Background {
    #[inline]
    pub fn baseline_at(&self, time: Nanos) -> f64 {
        self.trend.at(time)
    }
}

struct Probe {
    time: Nanos,
    filtered: f64,
    unfiltered: f64,
}

/// The extremes of a short stretch.
struct Cell {
    span: TimeRange,
    min: f64,
    max: f64,
}

pub(super) struct BackgroundWindow {
    length: Nanos,
    probes: VecDeque<Probe>,
    next_probe: Nanos,
    cells: VecDeque<Cell>,
    /// The least calibrated difference between two readings, once that is known.
    converter_step: Option<f64>,
}

impl BackgroundWindow {
    pub fn new(length: Nanos) -> Self {
        let (probes, cells) = (VecDeque::new(), VecDeque::new());
        Self { length, probes, next_probe: 0, cells, converter_step: None }
    }

    /// Cells are counted from the epoch, so that the result does not depend on the range.
    pub fn cell_around(&self, time: Nanos) -> TimeRange {
        TimeRange::aligned(time, self.length / CELLS_IN_WINDOW)
    }

    /// Notes the extremes of some rows in the cell `span`.
    pub fn add_extremes(&mut self, span: TimeRange, min: f64, max: f64) {
        match self.cells.back_mut().filter(|cell| cell.span == span) {
            Some(cell) => (cell.min, cell.max) = (cell.min.min(min), cell.max.max(max)),
            None => self.cells.push_back(Cell { span, min, max }),
        }
    }

    pub fn add_probes(&mut self, batch: &FilteredBatch) {
        self.converter_step = self.converter_step.or_else(|| converter_step(&batch.raw));
        let samples = &batch.raw.samples;
        loop {
            let row = samples.rows_before(self.next_probe);
            let Some((time, volts)) = samples.get(row) else { return };
            let (filtered, unfiltered) = (batch.values()[row], batch.raw.calibration.apply(volts));
            if filtered.is_finite() && unfiltered.is_finite() {
                self.probes.push_back(Probe { time, filtered, unfiltered });
            }
            // At a random place in the next slot, or the probes could keep step with a hum.
            let slot = TimeRange::aligned(time, self.length / PROBES_IN_WINDOW);
            let offset = fastrand::Rng::with_seed(slot.end as u64).i64(0..slot.length().max(1));
            self.next_probe = slot.end.saturating_add(offset);
            if self.next_probe <= time {
                return;
            }
        }
    }

    /// Moves the middle of the window on to `time`. `None` if it has too few samples there.
    pub fn move_to(&mut self, time: Nanos) -> Option<Background> {
        let window = TimeRange { start: time, end: time }.widened(self.length / 2, self.length / 2);
        while self.probes.pop_front_if(|probe| probe.time < window.start).is_some() {}
        while self.cells.pop_front_if(|cell| cell.span.start < window.start).is_some() {}

        let probes = self.probes.iter().take_while(|probe| probe.time < window.end);
        let points: Vec<_> = probes.map(|probe| (probe.time, probe.filtered)).collect();
        let trend = Trend::through(&points)?;
        let cells = self.cells.iter().take_while(|cell| cell.span.end <= window.end);
        let peaks = cells.map(|&Cell { span, min, max }| {
            let baseline = trend.at(span.start);
            (max - baseline).max(baseline - min)
        });
        let quiet_peak = quantile(&mut Vec::from_iter(peaks), QUIET_SHARE).unwrap_or(0.0);
        let threshold = (THRESHOLD_DEVIATIONS * trend.deviation)
            .max(THRESHOLD_PEAKS * quiet_peak)
            .max(THRESHOLD_STEPS * self.converter_step.unwrap_or(0.0))
            // Even a signal without noise has rounding errors.
            .max(1e-9 * trend.level.abs())
            .max(1e-30);
        Some(Background { trend, threshold })
    }

    /// How much of the noise can pass filters that have only just started.
    pub fn unfiltered_noise(&self) -> f64 {
        let points = self.probes.iter().map(|probe| (probe.time, probe.unfiltered));
        Trend::through(&Vec::from_iter(points)).map_or(0.0, |trend| 2.5 * trend.deviation)
    }
}

/// Zero for values that come from no converter, and `None` if all are the same so far.
fn converter_step(batch: &Batch) -> Option<f64> {
    let Values::Coded { dictionary, .. } = batch.samples.values() else { return Some(0.0) };
    let mut readings: Vec<_> = dictionary.iter().copied().filter(|it| it.is_finite()).collect();
    readings.sort_by(f64::total_cmp);
    let neighbours = readings.array_windows().filter(|[low, high]| high > low);
    let &[low, high] = neighbours.min_by(|[a, b], [c, d]| (b - a).total_cmp(&(d - c)))?;
    let calibrated = (batch.calibration.apply(high) - batch.calibration.apply(low)).abs();
    // Larger steps may be a made-up signal of two levels, whose one step is the vehicle.
    Some(if high - low <= COARSEST_STEP_VOLTS { calibrated } else { 0.0 })
}
