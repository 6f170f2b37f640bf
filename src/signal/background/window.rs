//! The window that moves along one unbroken recording, and measures its background.

use std::collections::VecDeque;
use std::sync::Arc;

use super::blocks::BlockMeans;
use super::quiet::{Background, Cell};
use crate::model::{Batch, Calibration, DAY, MINUTE, Nanos, SECOND, Samples, TimeRange, Values};

const BLOCKS_IN_CELL: Nanos = 25;
/// A longer hole ends a recording. Triggered recordings often have a zero of their own.
const CELLS_IN_LONGEST_HOLE: Nanos = 10;
/// The background is measured so many times in a minute, or in a shorter window.
const MEASUREMENTS_IN_WINDOW: Nanos = 8;
/// No more cells than this are looked at for one measurement.
const MOST_CELLS: usize = 128;
/// How much of a recording is awaited before it is judged by its past.
const FIRST_WAIT: Nanos = 5 * SECOND;
/// So many of a part's distinct readings have two neighbouring steps among them.
const READINGS_FOR_STEP: usize = 1024;
/// A step of the coarsest converter, a T4's, at its widest range.
pub const COARSEST_STEP_VOLTS: f64 = 0.005;
/// A larger step is a logger's rounding, unless a signal of so few levels makes a vehicle of it.
const MOST_MADE_UP_LEVELS: usize = 4;

/// Which readings a background is learned from.
#[derive(Debug, Clone, Copy)]
pub struct Outlook {
    /// What lasts for half of this becomes the baseline.
    pub window: Nanos,
    /// Whether the window ends at the time that it is for, and is not centred on it.
    pub looks_only_back: bool,
}

impl Default for Outlook {
    fn default() -> Self {
        Self { window: MINUTE, looks_only_back: false }
    }
}

impl Outlook {
    /// The noise is learned from a minute at least.
    pub fn widest(self) -> Nanos {
        self.window.max(MINUTE)
    }

    /// How far from a time the rows lie that its background depends on, if the window is centred.
    pub fn reach(self) -> Nanos {
        self.widest() / 2 + self.stretch()
    }

    /// How long one measurement serves.
    pub fn stretch(self) -> Nanos {
        self.window.clamp(4 * SECOND, MINUTE) / MEASUREMENTS_IN_WINDOW
    }
}

pub struct BackgroundWindow {
    outlook: Outlook,
    pub calibration: Arc<Calibration>,
    pub blocks: BlockMeans,
    cells: VecDeque<Cell>,
    pub cell_length: Nanos,
    /// The cell that is not complete.
    open_cell: TimeRange,
    /// The end of the latest hole. A cell that is still to close and begins earlier is not whole.
    whole_from: Nanos,
    /// From the first reading to the latest.
    pub span: TimeRange,
    pub has_ended: bool,
    /// The latest rows, and the least calibrated difference between two readings of their part.
    latest: Samples,
    converter_step: Option<f64>,
    /// In order, each with the times that it is for. A stretch without a whole cell near it has none.
    measurements: VecDeque<(TimeRange, Background)>,
    pub measured_before: Nanos,
}

impl BackgroundWindow {
    /// Begins at the first reading of `rows`, if they have one. It has yet to be given them.
    pub fn new(outlook: Outlook, rows: &Batch, values: &[f64], interval: Nanos) -> Option<Self> {
        let first = values.iter().position(|value| value.is_finite()).filter(|_| has_room(rows))?;
        let (time, _) = rows.samples.get(first)?;
        let block_length = BlockMeans::length_for(interval);
        let cell_length = block_length * BLOCKS_IN_CELL;
        let open_cell = TimeRange::aligned(time, cell_length);
        let mut blocks = BlockMeans::new(block_length, open_cell.start, values[first]);
        blocks.push(time, values[first]);
        Some(Self {
            outlook,
            calibration: Arc::clone(&rows.calibration),
            blocks,
            cells: VecDeque::new(),
            cell_length,
            open_cell,
            whole_from: time,
            span: TimeRange::inclusive(time, time),
            has_ended: false,
            latest: Samples::default(),
            converter_step: None,
            measurements: VecDeque::new(),
            measured_before: time,
        })
    }

    pub fn longest_hole(&self) -> Nanos {
        self.cell_length * CELLS_IN_LONGEST_HOLE
    }

    /// Returns how many rows it took. The others begin another recording: they follow a long hole,
    /// or have another calibration or a far other rate.
    pub fn take(&mut self, rows: &Batch, values: &[f64], interval: Nanos) -> usize {
        if self.has_ended
            || !has_room(rows)
            || *rows.calibration != *self.calibration
            || BlockMeans::length_for(interval) != self.blocks.length
        {
            self.finish();
            return 0;
        }
        let earlier = std::mem::replace(&mut self.latest, rows.samples.clone());
        if !share_dictionary(earlier.values(), self.latest.values()) {
            self.converter_step = converter_step(rows);
        }
        let mut taken = 0;
        for run in rows.samples.runs() {
            let (mut row, values) = (0, &values[taken..taken + run.count]);
            while row < run.count {
                let readings = &values[row..row + leading_finite(&values[row..])];
                if !readings.is_empty() && !self.add(run.time(row), run.step, readings) {
                    self.finish();
                    return taken + row;
                }
                row += readings.len() + 1;
            }
            taken += run.count;
        }
        self.advance_to(rows.samples.last().map_or(0, |(time, _)| time));
        self.measure();
        taken
    }

    /// There is no other reading before `now`, which may end the recording.
    pub fn advance_to(&mut self, now: Nanos) {
        if now - self.span.end > self.longest_hole() {
            self.finish();
        }
    }

    /// Returns whether `readings`, the first of which is at `time`, belong to this recording.
    fn add(&mut self, time: Nanos, step: Nanos, readings: &[f64]) -> bool {
        let hole = time - self.blocks.latest().0;
        if hole > self.longest_hole() {
            return false;
        }
        if hole > self.cell_length / 4 {
            self.whole_from = time;
        }
        self.blocks.push(time, readings[0]);
        match step {
            1.. => self.blocks.push_evenly(step, &readings[1..]),
            _ => self.blocks.push(time, readings[readings.len() - 1]),
        }
        self.span.end = self.blocks.latest().0 + 1;
        self.close_cells();
        true
    }

    fn close_cells(&mut self) {
        while self.open_cell.end <= self.blocks.span().end {
            let (span, (_, blocks)) = (self.open_cell, self.blocks.within(self.open_cell));
            let is_whole = span.start >= self.whole_from && span.end <= self.span.end;
            self.cells.push_back(Cell::new(span, blocks, is_whole, self.converter_step));
            self.open_cell = TimeRange::aligned(span.end, self.cell_length);
        }
    }

    /// Ends the recording, and measures what is left of it.
    pub fn finish(&mut self) {
        if !std::mem::replace(&mut self.has_ended, true) {
            self.blocks.push(self.open_cell.end, self.blocks.latest().1);
            self.close_cells();
            self.measure();
        }
    }

    fn measure(&mut self) {
        while self.measured_before < self.span.end {
            let stretch = TimeRange::aligned(self.measured_before, self.outlook.stretch());
            let wide = self.window_for(stretch, self.outlook.widest());
            if wide.end > self.open_cell.start && !self.has_ended {
                return;
            }
            let near = self.whole_cells(self.window_for(stretch, MINUTE));
            let window = self.window_for(stretch, self.outlook.window.min(MINUTE));
            let background = Background::of(&self.whole_cells(wide), &near, window);
            self.measurements.extend(background.map(|background| (stretch, background)));
            self.measured_before = stretch.end;
        }
    }

    fn window_for(&self, stretch: TimeRange, length: Nanos) -> TimeRange {
        let (time, after) = match self.outlook.looks_only_back {
            true => (stretch.start.max(self.span.start + FIRST_WAIT), 0),
            false => (stretch.start.midpoint(stretch.end), length / 2),
        };
        TimeRange { start: time, end: time }.widened(length - after, after)
    }

    fn whole_cells(&self, range: TimeRange) -> Vec<&Cell> {
        let cells = self.cells(range);
        let stride = cells.len().div_ceil(MOST_CELLS).max(1);
        cells.step_by(stride).filter(|cell| cell.is_whole).collect()
    }

    /// One measurement for all the cells that it holds.
    pub fn background_of_all(&self) -> Option<Background> {
        Background::of_few(&self.whole_cells(self.span), self.span)
    }

    /// The cells that end in `range`, or at its end.
    pub fn cells(&self, range: TimeRange) -> impl ExactSizeIterator<Item = &Cell> {
        let place = |time| self.cells.partition_point(|cell| cell.span.end <= time);
        self.cells.range(place(range.start)..place(range.end.max(range.start)))
    }

    /// The measurements for the times in `range`, each with all the times that it is for.
    pub fn backgrounds(&self, range: TimeRange) -> impl Iterator<Item = &(TimeRange, Background)> {
        let first = self.measurements.partition_point(|(stretch, _)| stretch.end <= range.start);
        self.measurements.range(first..).take_while(move |(stretch, _)| stretch.start < range.end)
    }

    /// The caller needs nothing from before `time` any more.
    pub fn forget_before(&mut self, time: Nanos) {
        let needed = (self.measured_before - self.outlook.widest() - MINUTE).min(time);
        while self.cells.pop_front_if(|cell| cell.span.end < needed).is_some() {}
        while self.measurements.pop_front_if(|(stretch, _)| stretch.end < time).is_some() {}
        self.blocks.forget_before(time.min(self.open_cell.start));
    }
}

/// Whether windows can be put around the rows without passing the last time that there is.
fn has_room(rows: &Batch) -> bool {
    rows.samples.span().is_none_or(|span| span.end < Nanos::MAX - 30 * DAY)
}

fn leading_finite(values: &[f64]) -> usize {
    // Whole chunks are checked without a branch for each value.
    let is_finite = |chunk: &&[f64]| chunk.iter().fold(true, |all, value| all & value.is_finite());
    let sure: usize = values.chunks(64).take_while(is_finite).map(<[f64]>::len).sum();
    sure + values[sure..].iter().take_while(|value| value.is_finite()).count()
}

fn share_dictionary(a: Values<'_>, b: Values<'_>) -> bool {
    match (a, b) {
        (Values::Coded { dictionary: a, .. }, Values::Coded { dictionary: b, .. }) => {
            std::ptr::eq(a, b)
        }
        _ => false,
    }
}

/// Zero for values that come from no converter, and `None` if too few differ to tell.
fn converter_step(batch: &Batch) -> Option<f64> {
    let Values::Coded { dictionary, .. } = batch.samples.values() else { return Some(0.0) };
    let readings = dictionary.iter().copied().take(READINGS_FOR_STEP);
    let mut readings = Vec::from_iter(readings.filter(|it| it.is_finite()));
    readings.sort_by(f64::total_cmp);
    let neighbours = readings.array_windows().filter(|[low, high]| high > low);
    let &[low, high] = neighbours.min_by(|[a, b], [c, d]| (b - a).total_cmp(&(d - c)))?;
    let calibrated = (batch.calibration.apply(high) - batch.calibration.apply(low)).abs();
    let is_converters = high - low <= COARSEST_STEP_VOLTS || readings.len() > MOST_MADE_UP_LEVELS;
    is_converters.then_some(calibrated)
}
