//! Copies of a sample that differ in calibration, of which readers show only one.

use std::collections::BTreeMap;

use crate::archive::read::FiledPart;
use crate::upkeep::merging;

/// For each calibration, as JSON, how many samples readers show under another.
#[derive(Default)]
pub(super) struct PassedOver(BTreeMap<String, usize>);

impl PassedOver {
    /// `group` are sound parts that overlap. They are read only if their calibrations differ.
    pub fn among(group: &[FiledPart]) -> Self {
        let mut by_calibration = BTreeMap::<_, Vec<_>>::new();
        for filed in group {
            let calibration = filed.part.calibration.to_string();
            by_calibration.entry(calibration).or_default().push(filed.clone());
        }
        if by_calibration.len() < 2 {
            return Self::default();
        }
        let shown = rows_by_calibration(group);
        let mut counts = BTreeMap::new();
        by_calibration.values().for_each(|parts| counts.extend(rows_by_calibration(parts)));
        counts.retain(|calibration, rows| {
            *rows = rows.saturating_sub(shown.get(calibration).copied().unwrap_or(0));
            *rows > 0
        });
        Self(counts)
    }

    pub fn add(&mut self, other: Self) {
        for (calibration, rows) in other.0 {
            *self.0.entry(calibration).or_default() += rows;
        }
    }

    pub fn describe(&self) -> Option<String> {
        let counts = self.0.iter().map(|(calibration, rows)| format!("{rows} under {calibration}"));
        let counts = counts.reduce(|a, b| format!("{a} and {b}"))?;
        Some(format!(
            "copies differ in calibration; readers pass over {counts}, and `avdaq dedupe` removes \
             those; if that is the right calibration, `avdaq recalibrate` gives it to every copy"
        ))
    }
}

fn rows_by_calibration(parts: &[FiledPart]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for (part, samples) in merging::merged(parts, &mut Vec::new()) {
        *counts.entry(part.calibration.to_string()).or_default() += samples.len();
    }
    counts
}
