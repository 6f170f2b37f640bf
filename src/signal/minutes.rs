//! A part's minute summaries in place of its samples.

use super::totals::Totals;
use crate::archive::part::{MinuteReadings, Part};
use crate::model::{Curve, Nanos, TimeRange};

/// What the samples of one part in one minute come to.
#[derive(Debug, Clone, Copy)]
pub struct CalibratedMinute {
    /// From the first row to the last.
    pub span: TimeRange,
    /// Those that are NaN included.
    pub rows: usize,
    pub totals: Totals,
    /// When the lowest and the highest value first occur.
    pub extreme_times: [Nanos; 2],
}

impl CalibratedMinute {
    /// `None` if the part has to be decoded. With `raw`, the values stay volts.
    pub fn all_of(part: &Part, raw: bool) -> Option<Vec<Self>> {
        let line = match part.calibration.curve {
            _ if raw => None,
            Curve::Identity => None,
            // Only a rising or falling line keeps the extremes where they are.
            Curve::Linear { a, b } if a != 0.0 => Some((a, b)),
            _ => return None,
        };
        let minutes = part.minutes()?.into_iter().map(|minute| {
            let (totals, extreme_times) = match minute.readings {
                Some(readings) => calibrated(&readings, line)?,
                None => (Totals::NONE, [minute.span.start; 2]),
            };
            Some(Self { span: minute.span, rows: minute.rows as usize, totals, extreme_times })
        });
        minutes.collect()
    }
}

/// `line` is a gain and an offset. `None` if they make the sums overflow.
fn calibrated(readings: &MinuteReadings, line: Option<(f64, f64)>) -> Option<(Totals, [Nanos; 2])> {
    let (gain, offset) = line.unwrap_or((1.0, 0.0));
    let apply = |(time, volts)| (time, if line.is_some() { gain * volts + offset } else { volts });
    let extremes =
        if gain > 0.0 { [readings.min, readings.max] } else { [readings.max, readings.min] };
    let [(min_time, min), (max_time, max)] = extremes.map(apply);
    let (sum, squares) = readings.linear_sums(gain, offset);
    let totals = Totals { count: readings.count, min, max, sum, squares };
    squares.is_finite().then_some((totals, [min_time, max_time]))
}
