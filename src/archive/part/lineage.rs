//! Which of two copies of a sample has corrected the other.

use std::sync::Arc;

use super::{Part, REPLACED_KEY};
use crate::model::Calibration;

/// A part's calibration, and those that `recalibrate` has replaced on the way to it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lineage {
    pub(super) calibration: Arc<Calibration>,
    /// Each oldest first. A part that was merged from several can have several.
    pub(super) histories: Vec<Vec<Calibration>>,
}

impl Lineage {
    pub fn new(calibration: Arc<Calibration>, metadata: &[(String, Option<String>)]) -> Self {
        let entries = metadata.iter().filter(|(key, _)| key.starts_with(REPLACED_KEY));
        let histories = entries.filter_map(|(_, json)| serde_json::from_str(json.as_ref()?).ok());
        Self { calibration, histories: histories.collect() }
    }

    pub fn of(part: &Part) -> Self {
        Self::new(Arc::clone(&part.calibration), &part.other_metadata)
    }

    pub fn is_corrected(&self) -> bool {
        self.length() > 0
    }

    /// Whether it records having corrected `other`. If each does, the longer history counts.
    pub fn supersedes(&self, other: &Self) -> bool {
        self.has_replaced(other) && (!other.has_replaced(self) || self.length() > other.length())
    }

    /// Which of `copies` stands: the first, or else its correction, or that one's, and so on.
    pub fn winner<T>(copies: &[T], lineage: impl Fn(&T) -> &Self) -> usize {
        let mut winner = 0;
        // Three histories can form a circle, so the steps are counted.
        for _ in 1..copies.len() {
            let standing = lineage(&copies[winner]);
            match copies.iter().position(|copy| lineage(copy).supersedes(standing)) {
                Some(correction) => winner = correction,
                None => break,
            }
        }
        winner
    }

    fn has_replaced(&self, other: &Self) -> bool {
        self.histories.iter().any(|history| history.contains(&other.calibration))
    }

    fn length(&self) -> usize {
        self.histories.iter().map(Vec::len).max().unwrap_or(0)
    }
}
