//! The moves that a part's rows have been through.
//!
//! A moved row can equal one that was there before, so only its part tells the two apart. Like the
//! record of a new calibration, a mark names its times, and so stays true when parts are merged.

use serde::{Deserialize, Serialize};

use super::Part;
use crate::model::{Digest, TimeRange};

const KEY: &str = "avdaq.move.";

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct MoveMark {
    /// That of its entry in the log.
    pub id: Digest,
    #[serde(flatten)]
    pub times: TimeRange,
}

impl MoveMark {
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
