//! A range of time, cut into columns.

use crate::model::{HOUR, MINUTE, Nanos, TimeRange};

#[derive(Debug, Clone, Copy)]
pub(super) struct TimeGrid {
    pub range: TimeRange,
    pub columns: usize,
}

impl TimeGrid {
    /// Whether drift matters more than the shape of the signal.
    pub fn shows_mean(self) -> bool {
        // The samples of an hour span a little less.
        self.range.length() > HOUR - MINUTE
    }

    /// Columns of a minute or more begin on whole minutes, so that summaries can fill them.
    pub fn has_whole_minutes(self) -> bool {
        self.range.length() / self.columns as Nanos >= MINUTE
    }

    pub fn column_of(self, time: Nanos) -> usize {
        let time = if self.has_whole_minutes() { time - time % MINUTE } else { time };
        let offset = (time - self.range.start).max(0) as u128;
        (offset * self.columns as u128 / self.range.length() as u128) as usize
    }

    pub fn end_of(self, column: usize) -> Nanos {
        let offset =
            ((column as u128 + 1) * self.range.length() as u128).div_ceil(self.columns as u128);
        let end = self.range.start + offset as Nanos;
        if self.has_whole_minutes() { TimeRange::aligned(end - 1, MINUTE).end } else { end }
    }
}
