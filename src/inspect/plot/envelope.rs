//! One channel's samples to the lowest and highest value of each column. No I/O.

use std::hint::select_unpredictable;

use super::{Column, Grid, Panel};
use crate::inspect::cadence::Cadence;
use crate::model::{Batch, Calibration, ChannelId, Nanos, Samples, Values};

/// Has an envelope for each unit, because values in two units cannot share an axis.
pub struct Envelopes {
    grid: Grid,
    raw: bool,
    by_unit: Vec<Envelope>,
    cadence: Cadence,
    /// The columns that no line may be drawn across: they have rows, or lie in a gap. The others
    /// are empty only because there are more columns than samples.
    barred: Vec<bool>,
}

struct Envelope {
    unit: Option<String>,
    columns: Vec<Column>,
    lowest: (Nanos, f64),
    highest: (Nanos, f64),
}

impl Envelopes {
    pub fn new(grid: Grid, raw: bool) -> Self {
        let barred = vec![false; grid.columns];
        Self { grid, raw, by_unit: Vec::new(), cadence: Cadence::default(), barred }
    }

    fn push(&mut self, batch: &Batch) {
        let volts = Calibration::default();
        let calibration = if self.raw { &volts } else { &batch.calibration };
        let mut rest = batch.samples.within(self.grid.range);
        rest.runs().for_each(|run| self.cadence.push(run));
        self.bar_gaps();
        while let Some((time, _)) = rest.first() {
            let index = self.grid.column_of(time);
            let samples = rest.take_front(rest.rows_before(self.grid.start_of(index + 1)));
            self.barred[index] = true;
            if let Some((min, max)) = extremes(samples.values(), calibration) {
                let envelope = self.envelope(calibration.known_unit());
                envelope.add(Column { index, min, max }, &samples, calibration);
            }
        }
    }

    fn envelope(&mut self, unit: Option<&str>) -> &mut Envelope {
        let known = self.by_unit.iter().position(|envelope| envelope.unit.as_deref() == unit);
        let index = known.unwrap_or_else(|| {
            let (lowest, highest) = ((0, f64::INFINITY), (0, f64::NEG_INFINITY));
            let unit = unit.map(str::to_owned);
            self.by_unit.push(Envelope { unit, columns: Vec::new(), lowest, highest });
            self.by_unit.len() - 1
        });
        &mut self.by_unit[index]
    }

    fn bar_gaps(&mut self) {
        for gap in self.cadence.found.drain(..) {
            self.barred[self.grid.column_of(gap.after())..self.grid.column_of(gap.range.end)]
                .fill(true);
        }
    }

    pub fn has_only_undrawable_samples(&self) -> bool {
        self.by_unit.is_empty() && self.barred.contains(&true)
    }

    pub fn into_panels(mut self, channel: ChannelId) -> impl Iterator<Item = Panel> {
        self.cadence.finish();
        self.bar_gaps();
        self.by_unit.into_iter().map(move |Envelope { unit, columns, lowest, highest }| {
            let are_joined =
                |a: &Column, b: &Column| !self.barred[a.index + 1..b.index].contains(&true);
            let stretches = columns.chunk_by(are_joined).map(<[Column]>::to_vec).collect();
            Panel { channel, unit, stretches, lowest, highest }
        })
    }
}

impl Extend<Batch> for Envelopes {
    fn extend<I: IntoIterator<Item = Batch>>(&mut self, batches: I) {
        batches.into_iter().for_each(|batch| self.push(&batch));
    }
}

impl Envelope {
    /// `column` has the extremes of `samples`.
    fn add(&mut self, column: Column, samples: &Samples, calibration: &Calibration) {
        let sample_at = |value: f64| {
            let row = samples.values().iter().position(|volts| calibration.apply(volts) == value);
            row.and_then(|row| samples.get(row)).map_or((0, value), |(time, _)| (time, value))
        };
        if column.min < self.lowest.1 {
            self.lowest = sample_at(column.min);
        }
        if column.max > self.highest.1 {
            self.highest = sample_at(column.max);
        }
        match self.columns.last_mut().filter(|last| last.index == column.index) {
            Some(last) => {
                (last.min, last.max) = (last.min.min(column.min), last.max.max(column.max));
            }
            None => self.columns.push(column),
        }
    }
}

/// The lowest and highest of the calibrated values that are finite.
fn extremes(values: Values<'_>, calibration: &Calibration) -> Option<(f64, f64)> {
    let widen = |(min, max): (f64, f64), volts: f64| match calibration.apply(volts) {
        value if !value.is_finite() => (min, max),
        value => (if value < min { value } else { min }, if value > max { value } else { max }),
    };
    let none = (f64::INFINITY, f64::NEG_INFINITY);
    let (min, max) = match values {
        // Ticking off a code is much less work than calibrating and comparing its value.
        Values::Coded { dictionary, codes } if dictionary.len() < 2 * codes.len() => {
            let mut used = vec![false; dictionary.len()];
            codes.iter().for_each(|&code| used[usize::from(code)] = true);
            let any_used = values.get(0);
            let entries = dictionary.iter().zip(used);
            entries
                .map(|(&volts, used)| select_unpredictable(used, volts, any_used))
                .fold(none, widen)
        }
        _ => values.iter().fold(none, widen),
    };
    (min <= max).then_some((min, max))
}
