//! The runs of `recalibrate` that a part's rows have been through.
//!
//! Each is a metadata key of its own and names its times, so it stays true however parts are split
//! and merged, even by an avdaq that does not know it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Part;
use crate::model::{Calibration, TimeRange};

const KEY: &str = "avdaq.correction.";

#[derive(Debug, Serialize, Deserialize)]
pub struct CorrectionRecord {
    /// Random, and the same for all that one run has corrected.
    pub id: String,
    #[serde(flatten)]
    pub times: TimeRange,
    pub replaced: Arc<Calibration>,
}

impl CorrectionRecord {
    pub fn key(&self) -> String {
        format!("{KEY}{}", self.id)
    }

    pub fn is_key(key: &str) -> bool {
        key.starts_with(KEY)
    }

    pub fn all_of(part: &Part) -> Vec<Self> {
        part.records(KEY)
    }
}
