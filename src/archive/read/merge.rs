//! Interleaving sorted samples without copying them.

use crate::archive::part::Lineage;
use crate::model::{Nanos, Samples, row_order};

struct MergeInput<R, T> {
    rank: R,
    lineage: Lineage,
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

    fn starts_like(&self, other: &Self) -> bool {
        row_order(self.head, other.head).is_eq()
    }

    fn drop_copies_of(&mut self, better: &Samples) {
        self.take_front(self.samples.common_prefix(better));
        if self.samples.len() < self.stored / 2 {
            (self.samples, self.stored) = (self.samples.detached(), self.samples.len());
        }
    }
}

/// Gives the rows of its sources in order, as slices. Of equal rows, the lowest rank's survives,
/// unless another has corrected it.
pub(super) struct Merge<R, T>(Vec<MergeInput<R, T>>);

impl<R: Ord, T: Clone> Merge<R, T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, rank: R, lineage: Lineage, tag: T, samples: Samples) {
        let stored = samples.len();
        let Some(head) = samples.first() else { return };
        self.0.push(MergeInput { rank, lineage, tag, head, samples, stored });
    }

    /// The next rows that are earlier than `limit`, and the tag of their source.
    pub fn next_before(&mut self, limit: Nanos) -> Option<(T, Samples)> {
        self.line_up();
        let first = self.0.first().filter(|first| first.head.0 < limit)?;
        let tied = self.0.iter().take_while(|source| source.starts_like(first)).count();
        let bound = self.0.get(tied).map_or(limit, |next| limit.min(next.head.0));
        let copies = &mut self.0[..tied];
        let winner = Lineage::winner(copies, |copy| &copy.lineage);
        copies.swap(0, winner);
        let (leader, losers) = copies.split_first_mut()?;
        let due = leader.samples.rows_before(bound).max(1);
        let shared = losers
            .iter()
            .fold(due, |count, loser| loser.samples.common_prefix(&leader.samples.slice(0..count)));
        let rows = leader.take_front(shared);
        losers.iter_mut().for_each(|loser| loser.drop_copies_of(&rows));
        let tag = leader.tag.clone();
        self.0.retain(|source| !source.samples.is_empty());
        Some((tag, rows))
    }

    /// Orders the sources by their next rows, and drops the copies that cannot win.
    ///
    /// Copies go even if they are not due yet, so twelve of a window take the memory of three.
    fn line_up(&mut self) {
        loop {
            self.0.sort_by(|a, b| row_order(a.head, b.head).then(a.rank.cmp(&b.rank)));
            let beaten =
                (1..self.0.len()).find_map(|index| Some((index, self.better_than(index)?)));
            let Some((index, better)) = beaten else { return };
            self.0[index].drop_copies_of(&better);
            self.0.retain(|source| !source.samples.is_empty());
        }
    }

    /// The rows of a source that is sure to beat the one at `index`, whatever is added later.
    fn better_than(&self, index: usize) -> Option<Samples> {
        let copy = &self.0[index];
        let mut tied = self.0[..index].iter().rev().take_while(|other| other.starts_like(copy));
        let better = tied.find(|it| !copy.lineage.is_corrected() || it.lineage == copy.lineage)?;
        Some(better.samples.clone())
    }
}

#[test]
fn copies_that_are_cut_differently_do_not_pile_up() {
    let window = |start, end| Samples::from_iter((start..end).map(|time| (time, time as f64)));
    let mut merge = Merge::new();
    merge.add(0, Lineage::default(), (), window(0, 1000));
    for copy in 1..12 {
        merge.add(copy, Lineage::default(), (), window(900 + copy, 1900 + copy));
        while merge.next_before(901 + copy).is_some() {}
    }
    let held: usize = merge.0.iter().map(|source| source.samples.bytes()).sum();
    assert!(held < 3 * window(0, 1000).bytes(), "{held} bytes");
    let rest = std::iter::from_fn(|| merge.next_before(Nanos::MAX)).map(|(_, rows)| rows);
    assert!(rest.flat_map(|rows| rows.times().collect::<Vec<_>>()).eq(912..1911));
}
