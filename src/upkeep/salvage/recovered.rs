//! What each way into a damaged file gives back.

use crate::model::Samples;

/// Rows that were read together.
pub(super) struct RecoveredRows {
    pub rows: Samples,
    /// Whether every page that they come from passed a checksum.
    pub checked: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FileCondition {
    Whole,
    /// Only the footer is missing, or some of it.
    Footerless,
    /// The footer is there, but of no use.
    BadFooter,
    /// Some pages are torn or damaged.
    Holed,
}

pub(super) type Recovered = (Vec<RecoveredRows>, FileCondition);
