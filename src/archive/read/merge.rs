//! Interleaving sorted samples without copying them.

use crate::model::{Nanos, Samples, row_order};

struct Source<R, T> {
    rank: R,
    tag: T,
    head: (Nanos, f64),
    samples: Samples,
}

impl<R, T> Source<R, T> {
    fn take_front(&mut self, count: usize) -> Samples {
        let front = self.samples.take_front(count);
        self.head = self.samples.first().unwrap_or((Nanos::MAX, 0.0));
        front
    }
}

/// Gives the rows of its sources in order, as slices. Of equal rows, the lowest rank's survives.
pub(super) struct Merge<R, T>(Vec<Source<R, T>>);

impl<R: Ord, T: Clone> Merge<R, T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn add(&mut self, rank: R, tag: T, samples: Samples) {
        self.0.extend(samples.first().map(|head| Source { rank, tag, head, samples }));
    }

    /// The next rows that are earlier than `limit`, and the tag of their source.
    pub fn next_before(&mut self, limit: Nanos) -> Option<(T, Samples)> {
        let first = self.0.iter().enumerate();
        let (first, _) =
            first.min_by(|(_, a), (_, b)| row_order(a.head, b.head).then(a.rank.cmp(&b.rank)))?;
        self.0.swap(0, first);
        let (leader, others) = self.0.split_first_mut()?;

        // Copies go even if no row is due yet, so twelve of a window take the memory of two.
        for copy in others.iter_mut().filter(|other| row_order(other.head, leader.head).is_eq()) {
            copy.take_front(copy.samples.common_prefix(&leader.samples));
        }
        let next = (leader.head.0 < limit).then(|| {
            let bound = others.iter().map(|other| other.head.0).fold(limit, Nanos::min);
            (leader.tag.clone(), leader.take_front(leader.samples.rows_before(bound).max(1)))
        });
        self.0.retain(|source| !source.samples.is_empty());
        next
    }
}
