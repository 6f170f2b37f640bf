//! Interleaving sorted samples without copying them.

use crate::model::{Nanos, Samples, row_order};

struct MergeInput<R, T> {
    rank: R,
    tag: T,
    head: (Nanos, f64),
    samples: Samples,
    /// How many rows `samples` keeps in memory.
    stored: usize,
}

impl<R, T> MergeInput<R, T> {
    fn take_front(&mut self, count: usize) -> Samples {
        let front = self.samples.take_front(count);
        self.head = self.samples.first().unwrap_or((Nanos::MAX, 0.0));
        front
    }

    fn drop_copies_of(&mut self, better: &Samples) {
        self.take_front(self.samples.common_prefix(better));
        if self.samples.len() < self.stored / 2 {
            (self.samples, self.stored) = (self.samples.detached(), self.samples.len());
        }
    }
}

/// Gives the rows of its sources in order, as slices. Of equal rows, the lowest rank's survives.
pub(super) struct Merge<R, T>(Vec<MergeInput<R, T>>);

impl<R: Ord, T: Clone> Merge<R, T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, rank: R, tag: T, samples: Samples) {
        let stored = samples.len();
        self.0.extend(samples.first().map(|head| MergeInput { rank, tag, head, samples, stored }));
    }

    /// The next rows that are earlier than `limit`, and the tag of their source.
    pub fn next_before(&mut self, limit: Nanos) -> Option<(T, Samples)> {
        self.line_up();
        let bound = self.0.get(1).map_or(limit, |second| limit.min(second.head.0));
        let leader = self.0.first_mut().filter(|leader| leader.head.0 < limit)?;
        let rows = leader.take_front(leader.samples.rows_before(bound).max(1));
        let tag = leader.tag.clone();
        self.0.retain(|source| !source.samples.is_empty());
        Some((tag, rows))
    }

    /// Orders the sources by their next rows, no two of which are then the same.
    ///
    /// Copies go even if they are not due yet, so twelve of a window take the memory of three.
    fn line_up(&mut self) {
        loop {
            self.0.sort_by(|a, b| row_order(a.head, b.head).then(a.rank.cmp(&b.rank)));
            let is_tie = |pair: &[MergeInput<R, T>]| row_order(pair[0].head, pair[1].head).is_eq();
            let Some(tie) = self.0.windows(2).position(is_tie) else { return };
            let better = self.0[tie].samples.clone();
            self.0[tie + 1].drop_copies_of(&better);
            self.0.retain(|source| !source.samples.is_empty());
        }
    }
}

#[test]
fn copies_that_are_cut_differently_do_not_pile_up() {
    let window = |start, end| Samples::from_iter((start..end).map(|time| (time, time as f64)));
    let mut merge = Merge::new();
    merge.add(0, (), window(0, 1000));
    for copy in 1..12 {
        merge.add(copy, (), window(900 + copy, 1900 + copy));
        while merge.next_before(901 + copy).is_some() {}
    }
    let held: usize = merge.0.iter().map(|source| source.samples.bytes()).sum();
    assert!(held < 3 * window(0, 1000).bytes(), "{held} bytes");
    let rest = std::iter::from_fn(|| merge.next_before(Nanos::MAX)).map(|(_, rows)| rows);
    assert!(rest.flat_map(|rows| rows.times().collect::<Vec<_>>()).eq(912..1911));
}
