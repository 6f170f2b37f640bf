//! When a part has samples and which of them are NaN, without their values.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::footer::MAX_ROWS;
use super::nan_rows::nan_rows;
use crate::model::{Nanos, Run, Samples, TimeRange, TimesBuilder, ValuesBuilder};

/// The most runs of times, and the most stretches of NaN. A part with more is always decoded.
const MAX_STRETCHES: usize = 4096;

/// All that `gaps` needs of a part. Numbers count from the one before, and so compress well.
#[derive(Debug, Serialize, Deserialize)]
pub struct PartTiming {
    /// For each run, the time since the row before it, its step and its rows.
    runs: Vec<(u64, u64, u32)>,
    /// For each stretch of NaN, the other rows before it, and its own.
    skips: Vec<(u32, u32)>,
    /// Only rows with the same bits are copies of each other.
    nan_bits: u64,
}

impl PartTiming {
    /// `None` if it would be large, or if only their values tell some rows apart.
    pub fn of(samples: &Samples) -> Option<Self> {
        if samples.runs().nth(MAX_STRETCHES).is_some() || samples.steps().any(|it| it.0 == 0) {
            return None;
        }
        let mut timing = Self { runs: Vec::new(), skips: Vec::new(), nan_bits: f64::NAN.to_bits() };
        let mut last = 0;
        for run in samples.runs() {
            timing.runs.push((run.first.abs_diff(last), run.step.unsigned_abs(), run.count as u32));
            last = run.last();
        }
        let mut end = 0;
        for rows in nan_rows(samples.values()) {
            let values = samples.values().slice(rows.clone());
            if timing.skips.is_empty() {
                timing.nan_bits = values.get(0).to_bits();
            }
            let is_alike = values.iter().all(|value| value.to_bits() == timing.nan_bits);
            if !is_alike || timing.skips.len() == MAX_STRETCHES {
                return None;
            }
            timing.skips.push(((rows.start - end) as u32, rows.len() as u32));
            end = rows.end;
        }
        Some(timing)
    }

    pub fn to_json(&self) -> Option<Box<RawValue>> {
        serde_json::value::to_raw_value(self).ok()
    }

    /// The rows, with 0 for every value but NaN. `None` unless they fit a part with that `span`.
    pub fn samples(&self, span: TimeRange) -> Option<Samples> {
        let times = self.times()?;
        let values = self.values(times.len())?;
        let samples = Samples::from_columns(times, values);
        samples.span().is_some_and(|own| span.covers(own)).then_some(samples)
    }

    fn times(&self) -> Option<TimesBuilder> {
        let mut times = TimesBuilder::default();
        let mut last: Nanos = 0;
        for &(pause, step, count) in &self.runs {
            let first = last.checked_add_unsigned(pause)?;
            last = first.checked_add_unsigned(step.checked_mul(count.checked_sub(1)?.into())?)?;
            if times.len() + count as usize > MAX_ROWS {
                return None;
            }
            times.push_run(Run { first, step: step.try_into().ok()?, count: count as usize });
        }
        Some(times)
    }

    fn values(&self, rows: usize) -> Option<ValuesBuilder> {
        const ZERO: u16 = 0;
        const NAN: u16 = 1;
        let nan = Some(f64::from_bits(self.nan_bits)).filter(|value| value.is_nan())?;
        let mut values = ValuesBuilder::with_capacity(rows);
        // A dictionary without NaN spares the search for it.
        let (_, codes) = values.adopt(&[0.0, nan][..1 + usize::from(!self.skips.is_empty())])?;
        codes.resize(rows, ZERO);
        let mut end = 0;
        for &(before, count) in &self.skips {
            let start = end + before as usize;
            end = start + count as usize;
            codes.get_mut(start..end)?.fill(NAN);
        }
        Some(values)
    }
}
