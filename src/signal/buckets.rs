//! Count, extremes, mean and RMS for each stretch of time, so that peaks survive downsampling.

use super::bucket_grid::BucketGrid;
use super::calibrated::Signal;
use super::extremes::{greater, lesser};
use crate::model::{Nanos, TimeRange, Values};

/// Values are summed in groups that are counted from the start of their bucket. So the last digits
/// do not depend on how the samples were cut into parts, and rounding errors grow slowly.
const GROUP: usize = 1024;
const LANES: usize = 4;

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

#[derive(Clone, Copy)]
struct Totals {
    count: u64,
    min: f64,
    max: f64,
    sum: f64,
    squares: f64,
}

impl Totals {
    const NONE: Self =
        Self { count: 0, min: f64::INFINITY, max: f64::NEG_INFINITY, sum: 0.0, squares: 0.0 };

    fn of_one(value: f64) -> Self {
        Self { count: 1, min: value, max: value, sum: value, squares: value * value }
    }

    fn and(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            min: lesser(self.min, other.min),
            max: greater(self.max, other.max),
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
        }
    }

    fn one_by_one<T: Copy>(items: &[T], value: impl Fn(T) -> f64) -> Self {
        let numbers = items.iter().map(|&item| value(item)).filter(|value| !value.is_nan());
        numbers.map(Self::of_one).fold(Self::NONE, Self::and)
    }

    /// Independent lanes, which the compiler turns into vector instructions.
    #[inline(never)]
    fn of<T: Copy>(items: &[T], value: impl Fn(T) -> f64 + Copy) -> Self {
        let (rounds, rest) = items.as_chunks::<LANES>();
        let (mut min, mut max) = ([Self::NONE.min; LANES], [Self::NONE.max; LANES]);
        let (mut sum, mut squares) = ([0.0; LANES], [0.0; LANES]);
        for round in rounds.iter().map(|round| round.map(value)) {
            min = std::array::from_fn(|lane| lesser(min[lane], round[lane]));
            max = std::array::from_fn(|lane| greater(max[lane], round[lane]));
            sum = std::array::from_fn(|lane| sum[lane] + round[lane]);
            squares = std::array::from_fn(|lane| squares[lane] + round[lane] * round[lane]);
        }
        let totals = Self {
            count: (rounds.len() * LANES) as u64,
            min: min.into_iter().fold(Self::NONE.min, lesser),
            max: max.into_iter().fold(Self::NONE.max, greater),
            sum: sum.iter().sum(),
            squares: squares.iter().sum(),
        };
        if totals.sum.is_nan() {
            Self::one_by_one(items, value)
        } else {
            totals.and(Self::one_by_one(rest, value))
        }
    }
}

/// Sums up one channel's samples, which must come in order.
pub struct Bucketer {
    grid: BucketGrid,
    open: TimeRange,
    totals: Totals,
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
            if time >= self.open.end {
                closed.extend(self.close());
                self.open = self.grid.around(time);
            }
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

    /// The bucket that is still open.
    pub fn finish(mut self) -> Option<Bucket> {
        self.close()
    }

    fn add_group(&mut self) {
        self.totals = self.totals.and(Totals::of(&self.group, |value| value));
        self.group.clear();
    }

    fn close(&mut self) -> Option<Bucket> {
        self.add_group();
        let Totals { count, min, max, sum, squares } =
            std::mem::replace(&mut self.totals, Totals::NONE);
        // Rounding must not put the mean of equal values beside them.
        let mean = sum / count as f64;
        let mean = if mean.is_nan() { mean } else { lesser(greater(mean, min), max) };
        let rms = (squares / count as f64).sqrt();
        (count > 0).then_some(Bucket { start: self.open.start, count, min, max, mean, rms })
    }
}
