//! A range of time, cut into equal columns.

use crate::model::{Nanos, TimeRange};

#[derive(Debug, Clone, Copy)]
pub(super) struct TimeGrid {
    pub range: TimeRange,
    pub columns: usize,
}

impl TimeGrid {
    pub fn column_of(self, time: Nanos) -> usize {
        let offset = (time - self.range.start) as u128;
        (offset * self.columns as u128 / self.range.length() as u128) as usize
    }

    pub fn start_of(self, column: usize) -> Nanos {
        let offset = (column as u128 * self.range.length() as u128).div_ceil(self.columns as u128);
        self.range.start + offset as Nanos
    }
}
