//! The new calibrations and the moves that a part's rows have been through.
//!
//! Each is a metadata key of its own and names its times, so it stays true however parts are split
//! and merged, even by an avdaq that does not know it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Part;
use crate::model::{Calibration, Digest, TimeRange};

const RECALIBRATION_KEY: &str = "avdaq.correction.";
const MOVE_KEY: &str = "avdaq.move.";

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
        format!("{RECALIBRATION_KEY}{}", self.id)
    }

    pub fn is_key(key: &str) -> bool {
        key.starts_with(RECALIBRATION_KEY)
    }

    pub fn all_of(part: &Part) -> Vec<Self> {
        part.records(RECALIBRATION_KEY)
    }
}

/// A moved row can equal one that was there before, so only its part tells the two apart.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct MoveMark {
    /// That of its entry in the log.
    pub id: Digest,
    #[serde(flatten)]
    pub times: TimeRange,
}

impl MoveMark {
    pub fn key(&self) -> String {
        format!("{MOVE_KEY}{}", self.id)
    }

    pub fn is_key(key: &str) -> bool {
        key.starts_with(MOVE_KEY)
    }

    pub fn all_of(part: &Part) -> Vec<Self> {
        part.records(MOVE_KEY)
    }
}
