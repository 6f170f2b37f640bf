//! A column of times, stored as runs of equal steps.

use std::ops::Range;

use crate::model::Nanos;

/// `count` times, the first at `first` and each further one `step` later.
///
/// The step of a run of one means nothing, and neither does the place where one run gives way to
/// the next: the same times can be cut into runs in more than one way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Run {
    pub first: Nanos,
    pub step: Nanos,
    pub count: usize,
}

impl Run {
    pub fn time(self, index: usize) -> Nanos {
        self.first + index as Nanos * self.step
    }

    pub fn last(self) -> Nanos {
        self.time(self.count - 1)
    }

    pub fn times(self) -> impl Iterator<Item = Nanos> {
        (0..self.count).map(move |index| self.time(index))
    }

    /// How many of its times are earlier than `time`. The step must not be negative.
    pub fn rows_before(self, time: Nanos) -> usize {
        if time <= self.first {
            0
        } else if time > self.last() {
            self.count
        } else {
            ((time - self.first - 1) / self.step) as usize + 1
        }
    }

    /// However each side is cut into runs.
    pub fn are_same_times(ours: &[Self], theirs: &[Self]) -> bool {
        let count = |runs: &[Self]| runs.iter().map(|run| run.count).sum::<usize>();
        let same = common_prefix(ours.iter().copied(), theirs.iter().copied());
        same == count(ours) && same == count(theirs)
    }

    /// What is left after the first `count` times, if anything.
    pub fn skip(self, count: usize) -> Option<Self> {
        (count < self.count).then(|| Self {
            first: self.time(count),
            step: self.step,
            count: self.count - count,
        })
    }
}

/// A run that knows its place in the column, so that a row can be found by bisection.
#[derive(Clone, Copy)]
struct PlacedRun {
    first: Nanos,
    step: Nanos,
    row: u32,
    count: u32,
}

impl PlacedRun {
    fn run(self) -> Run {
        Run { first: self.first, step: self.step, count: self.count as usize }
    }

    fn rows(self) -> Range<usize> {
        self.row as usize..self.row as usize + self.count as usize
    }
}

#[derive(Clone, Default)]
pub(super) struct TimeColumn(Vec<PlacedRun>);

impl TimeColumn {
    pub fn len(&self) -> usize {
        self.0.last().map_or(0, |run| run.rows().end)
    }

    fn starting_at(&self, row: usize) -> &[PlacedRun] {
        &self.0[self.0.partition_point(|run| run.rows().end <= row)..]
    }

    pub fn at(&self, row: usize) -> Nanos {
        let placed = self.starting_at(row)[0];
        placed.run().time(row - placed.rows().start)
    }

    pub fn runs(&self, rows: Range<usize>) -> impl Iterator<Item = Run> + '_ {
        self.starting_at(rows.start).iter().map_while(move |placed| {
            let start = placed.rows().start.max(rows.start);
            let end = placed.rows().end.min(rows.end);
            let first = placed.run().time(start - placed.rows().start);
            (start < end).then(|| Run { first, step: placed.step, count: end - start })
        })
    }

    /// How many rows of a sorted column are earlier than `time`.
    pub fn rows_before(&self, time: Nanos) -> usize {
        match self.0.get(self.0.partition_point(|placed| placed.run().last() < time)) {
            Some(placed) => placed.rows().start + placed.run().rows_before(time),
            None => self.len(),
        }
    }

    pub fn strictly_increasing(&self) -> bool {
        self.0.iter().all(|placed| placed.count == 1 || placed.step > 0)
            && self.0.is_sorted_by(|a, b| a.run().last() < b.first)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.0.as_slice())
    }
}

/// How many times at the front of two columns agree.
pub(super) fn common_prefix(
    mut ours: impl Iterator<Item = Run>,
    mut theirs: impl Iterator<Item = Run>,
) -> usize {
    let mut our_run = ours.next();
    let mut their_run = theirs.next();
    let mut same = 0;
    while let (Some(a), Some(b)) = (our_run, their_run)
        && a.first == b.first
    {
        let shared = if a.step == b.step { a.count.min(b.count) } else { 1 };
        same += shared;
        our_run = a.skip(shared).or_else(|| ours.next());
        their_run = b.skip(shared).or_else(|| theirs.next());
    }
    same
}

/// Grows a column of times that are not negative, joining each to the last run where it fits.
#[derive(Clone, Default)]
pub(crate) struct TimesBuilder(TimeColumn);

impl TimesBuilder {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn runs(&self, rows: Range<usize>) -> impl Iterator<Item = Run> + '_ {
        self.0.runs(rows)
    }

    #[inline]
    pub fn push(&mut self, time: Nanos) {
        if let Some(open) = self.0.0.last_mut() {
            let step = time - open.run().last();
            if open.count == 1 || step == open.step {
                open.step = step;
                open.count += 1;
                return;
            }
        }
        self.open(Run { first: time, step: 0, count: 1 });
    }

    /// Like pushing each, but a stretch that keeps its step costs one comparison a row.
    #[inline(always)] // So that a caller's AVX2 version covers it.
    pub fn extend(&mut self, times: &[Nanos]) {
        for block in times.chunks(64) {
            let step = block[block.len().min(2) - 1] - block[0];
            let steps = block.iter().zip(&block[1..]).map(|(before, after)| after - before);
            let differing_bits = steps.fold(0, |bits, other| bits | (other ^ step));
            if differing_bits == 0 {
                self.push_run(Run { first: block[0], step, count: block.len() });
            } else {
                for &time in block {
                    self.push(time);
                }
            }
        }
    }

    pub fn push_run(&mut self, run: Run) {
        if run.count == 0 {
            return;
        }
        self.push(run.first);
        let Some(rest) = run.skip(1) else { return };
        match self.0.0.last_mut() {
            Some(open) if open.count == 1 || open.step == rest.step => {
                open.step = rest.step;
                open.count += narrow(rest.count);
            }
            _ => self.open(rest),
        }
    }

    fn open(&mut self, Run { first, step, count }: Run) {
        self.0.0.push(PlacedRun { first, step, row: narrow(self.len()), count: narrow(count) });
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }

    pub(super) fn finish(self) -> TimeColumn {
        self.0
    }
}

fn narrow(rows: usize) -> u32 {
    rows.try_into().expect("a column holds far fewer than 2^32 rows")
}
