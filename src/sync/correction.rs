//! Whose calibration stands, where the box and the copy have the same samples.
//!
//! It needs no record of earlier runs, since each part lists the calibrations that it has had.

use serde_json::Value;

use crate::archive::part::{Part, REPLACED_KEY};

/// The later ones matter more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Correction {
    None,
    InCopy,
    /// The copy's stands.
    OnBoth,
    OnBox,
}

impl Correction {
    /// `is_as_sent` if no one has changed `copied` since a box sent it.
    pub fn between(own: &Part, copied: &Part, is_as_sent: bool) -> Self {
        let (own_history, copied_history) = (history(own), history(copied));
        let is_uncalibrated = |part: &Part, history: &[Value]| {
            history.len() == 1 && *part.calibration == Default::default()
        };
        if own.calibration == copied.calibration {
            Self::None
        } else if copied_history.starts_with(&own_history) {
            Self::InCopy
        } else if own_history.starts_with(&copied_history) {
            Self::OnBox
        } else if is_as_sent && is_uncalibrated(copied, &copied_history) {
            // The box has since found a copy with a real calibration, which its readers prefer.
            Self::OnBox
        } else if is_uncalibrated(own, &own_history) || !is_as_sent && own_history.len() == 1 {
            // Another program has changed the copy, or the samples were imported again as volts.
            Self::InCopy
        } else {
            Self::OnBoth
        }
    }
}

/// Oldest first, and up to the present one.
fn history(part: &Part) -> Vec<Value> {
    let replaced = part.metadata(REPLACED_KEY).and_then(|json| serde_json::from_str(json).ok());
    let mut history: Vec<_> = replaced.unwrap_or_default();
    history.extend(serde_json::to_value(&part.calibration).ok());
    history
}
