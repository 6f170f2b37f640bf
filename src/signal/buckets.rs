//! Count, extremes, mean and RMS for each stretch of time, so that peaks survive downsampling.

use super::bucket_grid::BucketGrid;
use super::calibrated::Signal;
use super::minutes::CalibratedMinute;
use super::totals::{GROUP, Totals};
use crate::model::{Nanos, TimeRange, Values};

/// The samples of one stretch that are not NaN. There is at least one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bucket {
    pub start: Nanos,
    pub count: u64,
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub rms: f64,
}

/// Sums up one channel's samples, which must come in order.
pub struct Bucketer {
    grid: BucketGrid,
    open: TimeRange,
    totals: Totals,
    /// Groups are counted from the start of their bucket. So the last digits do not depend on how
    /// the samples were cut into parts.
    group: Vec<f64>,
}

impl Bucketer {
    pub fn new(grid: BucketGrid) -> Self {
        let open = TimeRange { start: 0, end: 0 };
        Self { grid, open, totals: Totals::NONE, group: Vec::with_capacity(GROUP) }
    }

    /// Takes rows from the front of `signal` until none is left or they have closed `limit` buckets.
    pub fn take_from(&mut self, signal: &mut Signal, limit: usize) -> Vec<Bucket> {
        let mut closed = Vec::new();
        while closed.len() < limit
            && let Some(time) = signal.next_time()
        {
            closed.extend(self.move_to(time));
            let rows_left = signal.len();
            let values = signal.take_before(self.open.end, GROUP - self.group.len()).values;
            let is_whole_group = self.group.is_empty() && values.len() < rows_left;
            match values {
                Values::Coded { dictionary, codes } if is_whole_group => {
                    let group = Totals::of(codes, |code| dictionary[usize::from(code)]);
                    self.totals = self.totals.and(group);
                }
                Values::Coded { dictionary, codes } => {
                    self.group.extend(codes.iter().map(|&code| dictionary[usize::from(code)]));
                }
                Values::Plain(values) => self.group.extend_from_slice(values),
            }
            if self.group.len() == GROUP {
                self.add_group();
            }
        }
        closed
    }

    /// Takes a minute that lies in one bucket, and returns the bucket that it closes.
    pub fn add_minute(&mut self, minute: &CalibratedMinute) -> Option<Bucket> {
        let closed = self.move_to(minute.span.start);
        self.totals = self.totals.and(minute.totals);
        closed
    }

    /// The bucket that is still open.
    pub fn finish(mut self) -> Option<Bucket> {
        self.close()
    }

    /// Opens the bucket of `time`, and returns the one that this closes.
    fn move_to(&mut self, time: Nanos) -> Option<Bucket> {
        if time < self.open.end {
            return None;
        }
        let closed = self.close();
        self.open = self.grid.around(time);
        closed
    }

    fn add_group(&mut self) {
        self.totals = self.totals.and(Totals::of(&self.group, |value| value));
        self.group.clear();
    }

    fn close(&mut self) -> Option<Bucket> {
        self.add_group();
        let totals = std::mem::replace(&mut self.totals, Totals::NONE);
        let (Totals { count, min, max, squares, .. }, mean) = (totals, totals.mean());
        let rms = (squares / count as f64).sqrt();
        (count > 0).then_some(Bucket { start: self.open.start, count, min, max, mean, rms })
    }
}
