//! Many samples of one channel, held the way a converter makes them.
//!
//! Times are evenly spaced and a 16-bit converter yields few distinct values, so times are kept as runs
//! and values as codes into a dictionary: about two bytes a sample. Code that wants speed works on
//! [`Run`]s and [`Values`]; [`Samples::iter`] is the plain view that tests compare them with.

mod times;
mod values;

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

pub use times::Run;
use times::TimeColumn;
pub(crate) use times::TimesBuilder;
use values::StoredValues;
pub use values::Values;
pub(crate) use values::{ValuesBuilder, look_up};

use super::{Calibration, Nanos, Rate, Sensor, Setup, StepSummary, TimeRange};

/// Samples of one channel that share a calibration and a sensor.
#[derive(Debug, Clone)]
pub struct Batch {
    pub(crate) samples: Samples,
    pub(crate) calibration: Arc<Calibration>,
    pub(crate) sensor: Arc<Sensor>,
}

impl Batch {
    /// For a sensor of which nothing else is known.
    pub(crate) fn new(samples: Samples, calibration: Arc<Calibration>) -> Self {
        Self { samples, calibration, sensor: Arc::default() }
    }

    pub(crate) fn setup(&self) -> Setup {
        Setup { calibration: Arc::clone(&self.calibration), sensor: Arc::clone(&self.sensor) }
    }
}

/// Rows of time and raw value, sorted by time and then by value, each once.
///
/// Cloning and slicing share the storage.
#[derive(Clone, Default)]
pub struct Samples {
    columns: Arc<SampleColumns>,
    rows: Range<usize>,
}

#[derive(Default)]
struct SampleColumns {
    times: TimeColumn,
    values: Arc<StoredValues>,
}

/// The order of rows. Two rows are the same sample only if their values have the same bits.
pub(crate) fn row_order(a: (Nanos, f64), b: (Nanos, f64)) -> Ordering {
    a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
}

impl Samples {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn get(&self, row: usize) -> Option<(Nanos, f64)> {
        if row >= self.len() {
            return None;
        }
        let time = self.columns.times.at(self.rows.start + row);
        Some((time, self.values().get(row)))
    }

    pub fn first(&self) -> Option<(Nanos, f64)> {
        self.get(0)
    }

    pub fn last(&self) -> Option<(Nanos, f64)> {
        self.get(self.len().checked_sub(1)?)
    }

    /// From the first row's time to the last's.
    pub fn span(&self) -> Option<TimeRange> {
        let [first, last] = [self.rows.clone().next()?, self.rows.end - 1];
        Some(TimeRange::inclusive(self.columns.times.at(first), self.columns.times.at(last)))
    }

    pub fn runs(&self) -> impl Iterator<Item = Run> + '_ {
        self.columns.times.runs(self.rows.clone())
    }

    pub fn times(&self) -> impl Iterator<Item = Nanos> + '_ {
        self.runs().flat_map(Run::times)
    }

    /// Several times faster than extending from [`Self::times`].
    pub fn append_times_to(&self, out: &mut Vec<Nanos>) {
        out.reserve(self.len());
        self.runs().for_each(|run| out.extend(run.times()));
    }

    /// The differences between neighbouring times, each with how often it repeats.
    pub fn steps(&self) -> impl Iterator<Item = (Nanos, usize)> + '_ {
        let mut previous = None;
        self.runs().flat_map(move |run| {
            let between = previous.replace(run.last()).map(|last| (run.first - last, 1));
            let inside = (run.count > 1).then_some((run.step, run.count - 1));
            between.into_iter().chain(inside)
        })
    }

    /// The rate as a footer would tell it, were no time repeated.
    pub fn rough_rate(&self) -> Option<Rate> {
        StepSummary::of(self.steps().filter(|&(step, _)| step > 0)).rough_rate()
    }

    pub fn values(&self) -> Values<'_> {
        self.columns.values.view().slice(self.rows.clone())
    }

    pub fn iter(&self) -> impl Iterator<Item = (Nanos, f64)> + '_ {
        self.times().zip(self.values().iter())
    }

    /// # Panics
    /// If `rows` reaches past the end.
    pub fn slice(&self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.len(), "rows out of range");
        let rows = self.rows.start + rows.start..self.rows.start + rows.end;
        Self { columns: Arc::clone(&self.columns), rows }
    }

    /// Slices of `rows` rows, and a shorter one for the rest.
    pub fn chunks(&self, rows: usize) -> impl Iterator<Item = Self> + use<> {
        let all = self.clone();
        (0..all.len()).step_by(rows).map(move |row| all.slice(row..all.len().min(row + rows)))
    }

    /// A copy that keeps no other rows alive.
    pub fn detached(&self) -> Self {
        let mut copy = SamplesBuilder::default();
        copy.append(self);
        copy.finish()
    }

    /// The same times with other `values`, one for each row. Rows that share a time must keep
    /// their order.
    pub fn with_values(&self, values: Vec<f64>) -> Self {
        assert_eq!(values.len(), self.len(), "columns of different lengths");
        let mut times = TimesBuilder::default();
        self.runs().for_each(|run| times.push_run(run));
        let columns =
            SampleColumns { times: times.finish(), values: Arc::new(StoredValues::Plain(values)) };
        Self { columns: Arc::new(columns), rows: 0..self.len() }
    }

    /// Grows by `next`, if that is the slice which follows it. Returns whether it did.
    pub fn rejoin(&mut self, next: &Self) -> bool {
        let follows = Arc::ptr_eq(&self.columns, &next.columns) && self.rows.end == next.rows.start;
        if follows {
            self.rows.end = next.rows.end;
        }
        follows
    }

    /// Removes and returns the first `count` rows.
    pub fn take_front(&mut self, count: usize) -> Self {
        let front = self.slice(0..count);
        self.rows.start += count;
        front
    }

    /// How many rows are earlier than `time`.
    pub fn rows_before(&self, time: Nanos) -> usize {
        self.columns.times.rows_before(time).clamp(self.rows.start, self.rows.end) - self.rows.start
    }

    pub fn within(&self, range: TimeRange) -> Self {
        let start = self.rows_before(range.start);
        self.slice(start..self.rows_before(range.end).max(start))
    }

    /// The rows that lie in none of `ranges`, which are in order and do not overlap.
    pub fn outside(&self, ranges: &[TimeRange]) -> Self {
        let pieces = TimeRange::ALL.outside(ranges).into_iter();
        Self::concat(&Vec::from_iter(pieces.map(|piece| self.within(piece))))
    }

    /// The rows of each stretch of `length` that has any, counted from the epoch.
    pub fn cut_every(&self, length: Nanos) -> impl Iterator<Item = Self> + use<> {
        let mut rest = self.clone();
        std::iter::from_fn(move || {
            let end = TimeRange::aligned(rest.first()?.0, length).end;
            Some(rest.take_front(rest.rows_before(end).max(1)))
        })
    }

    /// The same values, so much later. The new times must be possible.
    pub fn shifted(&self, by: Nanos) -> Self {
        if by == 0 {
            return self.clone();
        }
        let mut shifted = SamplesBuilder::default();
        self.runs().for_each(|run| shifted.times.push_run(Run { first: run.first + by, ..run }));
        if self.len() == self.columns.times.len() {
            let (times, values) = (shifted.times.finish(), Arc::clone(&self.columns.values));
            return Self {
                columns: Arc::new(SampleColumns { times, values }),
                rows: 0..self.len(),
            };
        }
        shifted.values.append(self.values());
        shifted.finish()
    }

    /// How many rows at the front are the same here and in `other`.
    pub fn common_prefix(&self, other: &Self) -> usize {
        let limit = self.len().min(other.len());
        if Arc::ptr_eq(&self.columns, &other.columns) && self.rows.start == other.rows.start {
            return limit;
        }
        // Growing steps keep the cost in proportion to the answer, whichever column differs first.
        let mut same = 0;
        while same < limit {
            let rows = same..limit.min(same * 8 + 16);
            let ours = self.slice(rows.clone());
            let theirs = other.slice(rows.clone());
            let timed = times::common_prefix(ours.runs(), theirs.runs());
            same += ours.values().slice(0..timed).common_prefix(theirs.values());
            if same < rows.end {
                break;
            }
        }
        same
    }

    /// The rows that `other` does not hold.
    pub fn without(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        let mut other = other.clone();
        let mut kept = Vec::new();
        while let (Some(ours), Some(theirs)) = (rest.first(), other.first()) {
            match row_order(ours, theirs) {
                Ordering::Less => {
                    let earlier = rest.rows_before(theirs.0).max(1);
                    kept.push(rest.take_front(earlier));
                }
                Ordering::Greater => other.rows.start += other.rows_before(ours.0).max(1),
                Ordering::Equal => {
                    let same = rest.common_prefix(&other);
                    rest.rows.start += same;
                    other.rows.start += same;
                }
            }
            // Rows that interleave would otherwise pile up as one slice each.
            if kept.len() > 4096 {
                return Self::without_row_by_row(&kept, &rest, &other);
            }
        }
        kept.push(rest);
        Self::concat(&kept)
    }

    fn without_row_by_row(kept: &[Self], rest: &Self, other: &Self) -> Self {
        let mut builder = SamplesBuilder::default();
        for slice in kept {
            builder.append(slice);
        }
        let mut theirs = other.iter().peekable();
        for row in rest.iter() {
            while theirs.next_if(|&their| row_order(their, row).is_lt()).is_some() {}
            if theirs.peek().is_none_or(|&their| row_order(their, row).is_ne()) {
                builder.push(row.0, row.1);
            }
        }
        builder.finish()
    }

    /// All the rows of `slices`, sorted, each once.
    pub fn concat(slices: &[Self]) -> Self {
        let filled: Vec<_> = slices.iter().filter(|slice| !slice.is_empty()).collect();
        if let [only] = filled[..] {
            return only.clone();
        }
        let mut builder = SamplesBuilder::default();
        for slice in filled {
            builder.append(slice);
        }
        builder.finish()
    }

    /// Like [`Self::concat`], but slices that follow each other are not copied.
    pub fn rejoined(mut slices: Vec<Self>) -> Self {
        slices.dedup_by(|next, last| last.rejoin(next));
        Self::concat(&slices)
    }

    /// Joins two columns of one length, sorting the rows and dropping copies if need be.
    pub(crate) fn from_columns(times: TimesBuilder, values: ValuesBuilder) -> Self {
        assert_eq!(times.len(), values.len(), "columns of different lengths");
        let times = times.finish();
        let values = Arc::new(values.finish());
        let rows = 0..times.len();
        let increasing = times.strictly_increasing();
        let unchecked = Self { columns: Arc::new(SampleColumns { times, values }), rows };
        if increasing || unchecked.iter().is_sorted_by(|&a, &b| row_order(a, b).is_lt()) {
            return unchecked;
        }
        let mut rows = Vec::with_capacity(unchecked.len());
        rows.extend(unchecked.iter());
        drop(unchecked);
        rows.sort_unstable_by(|&a, &b| row_order(a, b));
        rows.dedup_by(|a, b| row_order(*a, *b).is_eq());
        rows.into_iter().collect()
    }

    /// The memory that this keeps alive.
    pub fn bytes(&self) -> usize {
        self.columns.times.bytes() + self.columns.values.bytes()
    }
}

impl PartialEq for Samples {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.common_prefix(other) == self.len()
    }
}

impl std::fmt::Debug for Samples {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} samples from ", self.len())?;
        f.debug_list().entries(self.iter().take(8)).finish()
    }
}

impl FromIterator<(Nanos, f64)> for Samples {
    fn from_iter<I: IntoIterator<Item = (Nanos, f64)>>(rows: I) -> Self {
        let mut builder = SamplesBuilder::default();
        for (time, value) in rows {
            builder.push(time, value);
        }
        builder.finish()
    }
}

/// Collects rows in any order, copies included. Times must not be negative.
#[derive(Clone, Default)]
pub struct SamplesBuilder {
    times: TimesBuilder,
    values: ValuesBuilder,
}

impl SamplesBuilder {
    pub fn len(&self) -> usize {
        self.times.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn push(&mut self, time: Nanos, value: f64) {
        self.times.push(time);
        self.values.extend(&[value]);
    }

    /// Adds `values`, the first at `first` and each further one `step` later.
    pub fn push_run(&mut self, first: Nanos, step: Nanos, values: &[f64]) {
        self.times.push_run(Run { first, step, count: values.len() });
        self.values.extend(values);
    }

    pub fn append(&mut self, samples: &Samples) {
        for run in samples.runs() {
            self.times.push_run(run);
        }
        self.values.append(samples.values());
    }

    /// A copy of the rows that were added after the first `row`.
    pub fn rows_from(&self, row: usize) -> Samples {
        let mut copy = Self::default();
        for run in self.times.runs(row..self.len()) {
            copy.times.push_run(run);
        }
        copy.values.append(self.values.view().slice(row..self.len()));
        copy.finish()
    }

    /// The memory that the rows take so far.
    pub fn bytes(&self) -> usize {
        self.times.bytes() + self.values.bytes()
    }

    pub fn finish(self) -> Samples {
        Samples::from_columns(self.times, self.values)
    }
}

#[cfg(test)]
pub(crate) mod tests;
