//! Facts about a part's rows that are kept in its footer to save decoding them.

use serde::{Deserialize, Serialize};

use super::Effort;
use crate::model::{Nanos, Samples, Window};

/// The JSON under the key `avdaq.summary`. Other tools copy metadata onto changed rows, so it is
/// believed only under a valid seal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The window length that the rows were recorded with, where that is known.
    #[serde(rename = "window_secs")]
    pub window: Option<Window>,
    pub nan_count: usize,
    /// The smallest difference between neighbouring times. All three are 0 for a single row.
    pub min_step_ns: Nanos,
    pub median_step_ns: Nanos,
    pub max_step_ns: Nanos,
    pub effort: Effort,
}

impl Summary {
    pub fn of(samples: &Samples, window: Option<Window>, effort: Effort) -> Self {
        let mut steps: Vec<_> = samples.steps().collect();
        steps.sort_unstable();
        let mut passed = 0;
        let median = steps.iter().find(|(_, repeats)| {
            passed += repeats;
            passed >= samples.len() / 2
        });
        let step = |found: Option<&(Nanos, usize)>| found.map_or(0, |&(step, _)| step);
        Self {
            window,
            nan_count: samples.values().count_nan(),
            min_step_ns: step(steps.first()),
            median_step_ns: step(median),
            max_step_ns: step(steps.last()),
            effort,
        }
    }
}
