//! What the index remembers of a part, so that it need not be opened.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::footer::PartFormat;
use crate::model::{Calibration, Sensor, TimeRange};

/// The fields are those of a [`Part`](super::Part).
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PartFacts {
    pub rows: u32,
    pub span: Option<TimeRange>,
    pub calibration: Arc<Calibration>,
    pub sensor: Arc<Sensor>,
    pub format: PartFormat,
    /// Only the overlaps and the replaced calibrations.
    pub metadata: Vec<(String, Option<String>)>,
    /// A [`PartTiming`](super::PartTiming), which is parsed only when it is wanted.
    pub timing: Option<Box<RawValue>>,
}

impl PartFacts {
    /// Readers do arithmetic that relies on this.
    pub fn is_possible(&self) -> bool {
        let has_rows = |span: TimeRange| 0 <= span.start && !span.is_empty() && self.rows > 0;
        self.span.map_or(self.rows == 0, has_rows)
    }
}
