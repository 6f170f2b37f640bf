//! Parts as upkeep plans with them: by their footers, and the folder that they are in.

use std::sync::Arc;

use crate::archive::part::{Part, PartError};
use crate::archive::read::{Rank, Sweep};
use crate::model::{Day, Nanos, Samples, TimeRange, Window};

/// A part, and the day of its folder.
#[derive(Debug, Clone)]
pub(super) struct Member {
    pub day: Day,
    pub part: Arc<Part>,
}

impl Member {
    pub fn rank(&self) -> Rank {
        Rank::new(self.day, &self.part)
    }

    /// Empty for a part with zero rows.
    pub fn span(&self) -> TimeRange {
        self.part.span.unwrap_or(TimeRange { start: 0, end: 0 })
    }

    pub fn window(&self) -> Option<Window> {
        self.part.summary()?.window
    }

    /// By its rows, or along with its whole folder. A part with zero rows goes with any of it.
    pub fn is_selected(&self, range: TimeRange) -> bool {
        self.part.span.is_none_or(|span| span.overlaps(range)) || range.covers(self.day.range())
    }

    /// Whether it holds rows of another day than its folder's.
    pub fn is_misplaced(&self) -> bool {
        self.part.span.is_some_and(|span| !self.day.range().covers(span))
    }

    /// Decodes every row, to see that it can be.
    pub fn check(&self) -> Result<(), PartError> {
        self.part.pieces()?.iter().try_for_each(|piece| piece.read().map(drop))
    }
}

/// The parts that have rows, by time, in groups that no other group overlaps.
pub(super) fn overlapping(mut members: Vec<Member>) -> Vec<Vec<Member>> {
    members.retain(|member| member.part.rows > 0);
    members.sort_by_key(|member| member.span().start);
    let (mut groups, mut end) = (Vec::<Vec<_>>::new(), 0);
    for member in members {
        let span = member.span();
        match groups.last_mut().filter(|_| span.start < end) {
            Some(group) => group.push(member),
            None => groups.push(vec![member]),
        }
        end = end.max(span.end);
    }
    groups
}

/// Whether their calibrations differ, so that it matters whose copy of a sample survives.
pub(super) fn are_rivals(members: &[Member]) -> bool {
    members.windows(2).any(|pair| pair[0].part.calibration != pair[1].part.calibration)
}

pub(super) fn stored_rows(members: &[Member]) -> usize {
    members.iter().map(|member| member.part.rows).sum()
}

/// Roughly the memory that it takes to rewrite them as one.
pub(super) fn weight(members: &[Member]) -> usize {
    let weights = members.iter().map(|member| member.part.weight());
    let (heaviest, total) = (weights.clone().max().unwrap_or(0), weights.sum::<usize>());
    // Decoded copies, and then a part three times: as rows, as bytes and read back.
    heaviest * members.len().min(6) + 2 * total.min(heaviest.max(8 << 20))
}

/// The rows of `members` as `export` gives them: in order, each once, with the part whose copy
/// survives. A part that turns out unusable is left out, and added to `unusable`.
pub(super) fn merged(
    members: &[Member],
    unusable: &mut Vec<PartError>,
) -> impl Iterator<Item = (Arc<Part>, Samples)> {
    let mut sweep = Sweep::new(TimeRange::ALL);
    sweep.share_memory(2);
    unusable.extend(sweep.add(members.iter().map(|m| (m.rank(), Arc::clone(&m.part)))));
    sweep.filter_map(|next| next.map_err(|problem| unusable.push(problem)).ok())
}

/// Counts merged rows as they pass.
#[derive(Default)]
pub(super) struct Census {
    pub rows: usize,
    /// Rows that have the time of the row before.
    pub conflicts: usize,
    last: Option<Nanos>,
}

impl Census {
    pub fn add(&mut self, samples: &Samples) {
        let Some(span) = samples.span() else { return };
        let ties = samples.steps().filter(|&(step, _)| step == 0).map(|(_, repeats)| repeats);
        self.conflicts += ties.sum::<usize>() + usize::from(self.last == Some(span.start));
        self.rows += samples.len();
        self.last = Some(span.end - 1);
    }
}
