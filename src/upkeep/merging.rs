//! Parts that overlap: grouping them by their footers, and reading them as one.

use std::sync::Arc;

use crate::archive::part::{Part, PartError};
pub(super) use crate::archive::read::overlapping;
use crate::archive::read::{FiledPart, Sweep};
use crate::model::{Nanos, Samples, TimeRange};

/// Whether their set-ups differ, so that it matters whose copy of a sample survives.
pub(super) fn setups_differ(parts: &[FiledPart]) -> bool {
    parts.windows(2).any(|pair| pair[0].part.setup() != pair[1].part.setup())
}

pub(super) fn stored_rows(parts: &[FiledPart]) -> usize {
    parts.iter().map(|filed| filed.part.rows).sum()
}

/// Roughly the memory that it takes to rewrite them as one.
pub(super) fn weight(parts: &[FiledPart]) -> usize {
    let weights = parts.iter().map(|filed| filed.part.weight());
    let (heaviest, total) = (weights.clone().max().unwrap_or(0), weights.sum::<usize>());
    // Decoded copies, and then a part three times: as rows, as bytes and read back.
    heaviest * parts.len().min(6) + 2 * total.min(heaviest.max(8 << 20))
}

/// The rows of `parts` as `export` gives them: in order, each once, with the part whose copy
/// survives. A part that turns out unusable is left out, and added to `unusable`.
pub(super) fn merged(
    parts: &[FiledPart],
    unusable: &mut Vec<PartError>,
) -> impl Iterator<Item = (Arc<Part>, Samples)> {
    let mut sweep = Sweep::new(TimeRange::ALL);
    sweep.share_memory(2);
    unusable.extend(sweep.add(parts));
    sweep.filter_map(|next| next.map_err(|problem| unusable.push(problem)).ok())
}

/// Counts merged rows as they pass.
#[derive(Default)]
pub(super) struct RowCount {
    pub rows: usize,
    /// Rows that have the time of the row before.
    pub conflicts: usize,
    last: Option<Nanos>,
}

impl RowCount {
    pub fn add(&mut self, samples: &Samples) {
        let Some(span) = samples.span() else { return };
        let ties = samples.steps().filter(|&(step, _)| step == 0).map(|(_, repeats)| repeats);
        self.conflicts += ties.sum::<usize>() + usize::from(self.last == Some(span.start));
        self.rows += samples.len();
        self.last = Some(span.end - 1);
    }
}
