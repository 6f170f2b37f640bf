//! One channel's samples to the lowest and highest value of each column. No I/O.

use super::drawing::ColumnExtremes;
use super::grid::TimeGrid;
use super::panel::{Panel, Quantity};
use crate::model::{Batch, ChannelId, Nanos};
use crate::signal::cadence::Cadence;
use crate::signal::{Signal, Stretch, finite_extremes};

/// Has an envelope for each name and unit, because values in two units cannot share an axis.
pub struct Envelopes {
    grid: TimeGrid,
    raw: bool,
    envelopes: Vec<Envelope>,
    cadence: Cadence,
    /// The columns that no line may be drawn across: they have rows, or lie in a gap. The others
    /// are empty only because there are more columns than samples.
    breaks_line: Vec<bool>,
}

struct Envelope {
    quantity: Quantity,
    columns: Vec<ColumnExtremes>,
    lowest: (Nanos, f64),
    highest: (Nanos, f64),
}

impl Envelopes {
    pub fn new(grid: TimeGrid, raw: bool) -> Self {
        let breaks_line = vec![false; grid.columns];
        Self { grid, raw, envelopes: Vec::new(), cadence: Cadence::default(), breaks_line }
    }

    pub fn push(&mut self, mut batch: Batch) {
        batch.samples = batch.samples.within(self.grid.range);
        for run in batch.samples.runs() {
            self.cadence.push(run);
        }
        self.mark_gaps();
        let name = batch.sensor.name.clone();
        let mut signal = Signal::new(batch, self.raw);
        let quantity = Quantity { name, unit: signal.unit().map(str::to_owned) };
        while let Some(time) = signal.next_time() {
            let index = self.grid.column_of(time);
            let stretch = signal.take_before(self.grid.start_of(index + 1), usize::MAX);
            self.breaks_line[index] = true;
            if let Some((min, max)) = finite_extremes(stretch.values) {
                self.envelope(&quantity).add(ColumnExtremes { index, min, max }, stretch);
            }
        }
    }

    fn envelope(&mut self, quantity: &Quantity) -> &mut Envelope {
        let known = self.envelopes.iter().position(|envelope| envelope.quantity == *quantity);
        match known {
            Some(index) => &mut self.envelopes[index],
            None => self.envelopes.push_mut(Envelope::new(quantity)),
        }
    }

    fn mark_gaps(&mut self) {
        for gap in self.cadence.found.drain(..) {
            let columns = self.grid.column_of(gap.after())..self.grid.column_of(gap.range.end);
            self.breaks_line[columns].fill(true);
        }
    }

    pub fn has_only_undrawable_samples(&self) -> bool {
        self.envelopes.is_empty() && self.breaks_line.contains(&true)
    }

    pub fn into_panels(mut self, channel: ChannelId) -> impl Iterator<Item = Panel> {
        self.cadence.finish();
        self.mark_gaps();
        self.envelopes.into_iter().map(move |Envelope { quantity, columns, lowest, highest }| {
            let are_joined = |a: &ColumnExtremes, b: &ColumnExtremes| {
                !self.breaks_line[a.index + 1..b.index].contains(&true)
            };
            let stretches = columns.chunk_by(are_joined).map(<[ColumnExtremes]>::to_vec).collect();
            Panel {
                channel,
                quantity,
                stretches,
                means: Vec::new(),
                lowest,
                highest,
                vehicles: None,
            }
        })
    }
}

impl Envelope {
    fn new(quantity: &Quantity) -> Self {
        Self {
            quantity: quantity.clone(),
            columns: Vec::new(),
            lowest: (0, f64::INFINITY),
            highest: (0, f64::NEG_INFINITY),
        }
    }

    /// `column` has the extremes of `stretch`.
    fn add(&mut self, column: ColumnExtremes, stretch: Stretch<'_>) {
        let sample_at = |value| (stretch.time_of(value).unwrap_or(0), value);
        if column.min < self.lowest.1 {
            self.lowest = sample_at(column.min);
        }
        if column.max > self.highest.1 {
            self.highest = sample_at(column.max);
        }
        column.add_to(&mut self.columns);
    }
}
