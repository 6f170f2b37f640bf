//! The times that were given out, so that none is given out again after a jump back.
//!
//! The archive takes two samples with the same time and value for copies, and keeps one.

use std::collections::VecDeque;

use crate::model::Nanos;

/// Days of them at 2 kHz, where a nudge starts a new one at most four times a minute.
const KEPT: usize = 16_384;

/// Evenly spaced times from `first` up to, but not including, `end`.
#[derive(Clone, Copy)]
struct EvenTimes {
    first: Nanos,
    end: Nanos,
    interval: Nanos,
}

impl EvenTimes {
    fn has(self, time: Nanos) -> bool {
        (self.first..self.end).contains(&time) && (time - self.first) % self.interval == 0
    }

    fn meets(self, other: Self) -> bool {
        let mut times = (self.first..self.end).step_by(self.interval as usize);
        self.first < other.end && other.first < self.end && times.any(|time| other.has(time))
    }
}

#[derive(Default)]
pub struct UsedTimes {
    grids: VecDeque<EvenTimes>,
    /// The latest time that was ever given out.
    latest: Option<Nanos>,
}

impl UsedTimes {
    /// The time that would have followed the last read.
    pub fn end(&self) -> Option<Nanos> {
        self.grids.back().map(|grid| grid.end)
    }

    /// Takes `scans` unused times, from `first` or a nanosecond or two after. Returns the first.
    pub fn claim(&mut self, first: Nanos, interval: Nanos, scans: Nanos) -> Nanos {
        let from = |first| EvenTimes { first, end: first + scans * interval, interval };
        let is_free = |grid: &EvenTimes| {
            Some(grid.first) > self.latest || !self.grids.iter().any(|&used| grid.meets(used))
        };
        let grid = (first..first + interval / 2).map(from).find(is_free).unwrap_or(from(first));

        self.latest = self.latest.max(Some(grid.end - interval));
        match self.grids.back_mut() {
            Some(last) if (last.end, last.interval) == (grid.first, interval) => {
                last.end = grid.end;
            }
            _ => self.grids.push_back(grid),
        }
        if self.grids.len() > KEPT {
            self.grids.pop_front();
        }
        grid.first
    }
}
