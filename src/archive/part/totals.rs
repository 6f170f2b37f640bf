//! Some parts of one channel, added up by their footers.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::lineage::Lineage;
use super::opened::Part;
use crate::model::{Calibration, SECOND, Sensor, TimeRange};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FooterTotals {
    pub rows: u64,
    pub files: u64,
    pub bytes: u64,
    pub span: Option<TimeRange>,
    /// Like the sensor, it is that of the latest part.
    pub calibration: Arc<Calibration>,
    pub sensor: Arc<Sensor>,
    /// What that calibration has replaced.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    histories: Vec<Vec<Calibration>>,
    /// The rows at each rate. Positive doubles sort as their bits do.
    rates: BTreeMap<u64, u64>,
}

impl FooterTotals {
    pub fn of(part: &Part) -> Self {
        let rate = part.step().map(|step| rounded(SECOND as f64 / step));
        Self {
            rows: part.rows as u64,
            files: u64::from(!part.is_open_window),
            bytes: if part.is_open_window { 0 } else { part.bytes },
            span: part.span,
            calibration: Arc::clone(&part.calibration),
            sensor: Arc::clone(&part.sensor),
            histories: Lineage::of(part).histories,
            rates: rate.map(|rate| (rate.to_bits(), part.rows as u64)).into_iter().collect(),
        }
    }

    pub fn add(&mut self, other: Self) {
        let [end, other_end] = [self.span, other.span].map(|span| span.map(|span| span.end));
        if other_end > end || other_end == end && other.lineage().supersedes(&self.lineage()) {
            self.histories = other.histories;
            self.calibration = other.calibration;
            self.sensor = other.sensor;
        }
        self.span = self.span.into_iter().chain(other.span).reduce(TimeRange::union);
        self.rows = self.rows.saturating_add(other.rows);
        self.files = self.files.saturating_add(other.files);
        self.bytes = self.bytes.saturating_add(other.bytes);
        for (rate, rows) in other.rates {
            let at_rate = self.rates.entry(rate).or_default();
            *at_rate = at_rate.saturating_add(rows);
        }
    }

    fn lineage(&self) -> Lineage {
        Lineage { calibration: Arc::clone(&self.calibration), histories: self.histories.clone() }
    }

    /// The rate of the median row.
    pub fn rate_hz(&self) -> Option<f64> {
        let all: u128 = self.rates.values().map(|&rows| u128::from(rows)).sum();
        let mut passed = 0;
        for (&bits, &rows) in &self.rates {
            passed += u128::from(rows);
            if 2 * passed > all {
                return Some(f64::from_bits(bits));
            }
        }
        None
    }
}

/// `value` to six significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}
