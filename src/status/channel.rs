//! Judging a channel by its last samples. No I/O.

use super::report::{ChannelState, ChannelStatus};
use crate::archive::part::{Effort, PartSummary};
use crate::model::{Batch, ChannelId, Nanos, SECOND, Samples, Values};
use crate::signal::{calibrate, finite_extremes};

const JUDGED_SPAN: Nanos = 5 * SECOND;
/// A slow channel is judged on this many samples. Fewer can be equal by chance.
const JUDGED_ROWS: usize = 10;

/// The last of `samples` that a verdict rests on.
pub(super) fn judged_rows(samples: &Samples) -> Samples {
    let recent = samples.last().map_or(0, |(last, _)| samples.rows_before(last - JUDGED_SPAN + 1));
    samples.slice(recent.min(samples.len().saturating_sub(JUDGED_ROWS))..samples.len())
}

/// `latest` has only [`judged_rows`].
pub(super) fn judge(id: ChannelId, latest: &Batch, now: Nanos, max_age: Nanos) -> ChannelStatus {
    let Batch { samples, calibration, sensor } = latest;
    let age = samples.last().map(|(last, _)| (now - last).max(0));
    let readings: Vec<_> = samples.values().iter().filter(|volts| !volts.is_nan()).collect();
    let level = latest.setup().clipping_level();
    let state = if age.is_none_or(|age| age > max_age) {
        ChannelState::Stale
    } else if readings.is_empty() {
        ChannelState::Skipped
    } else if readings.iter().any(|volts| volts.abs() >= level) {
        ChannelState::Clipping
    } else if readings.len() >= JUDGED_ROWS && readings.iter().all(|&volts| volts == readings[0]) {
        ChannelState::Stuck
    } else {
        ChannelState::Ok
    };

    let values: Vec<_> = calibrate(Values::Plain(&readings), calibration).collect();
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let step = PartSummary::of(samples, None, Effort::Standard).median_step_ns;
    ChannelStatus {
        id,
        name: sensor.name.clone(),
        state,
        age_s: age.map(|age| (age / 1_000_000) as f64 / 1e3),
        rate_hz: (step > 0).then(|| SECOND as f64 / step as f64),
        mean: mean.is_finite().then_some(mean),
        peak_to_peak: finite_extremes(Values::Plain(&values)).map(|(min, max)| max - min),
        unit: calibration.known_unit().map(str::to_owned),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::archive::testing::{CHANNEL, linear};
    use crate::model::Sensor;

    /// A minute at 10 Hz that ends now, on a range of 1 V.
    fn status(volts: impl Fn(i64) -> f64, age: Nanos) -> ChannelStatus {
        let samples = (0..600).map(|row| (row * SECOND / 10, volts(row))).collect();
        let sensor = Arc::new(Sensor { range: Some(1.0), ..Sensor::default() });
        let batch = Batch { sensor, ..Batch::new(judged_rows(&samples), linear(2.0)) };
        judge(CHANNEL, &batch, 599 * SECOND / 10 + age, 60 * SECOND)
    }

    fn noise(row: i64) -> f64 {
        (row % 2) as f64 / 4.0
    }

    #[test]
    fn only_the_last_five_seconds_count() {
        for (fault, state) in [
            (f64::NAN, ChannelState::Skipped),
            (0.5, ChannelState::Stuck),
            (-1.05, ChannelState::Clipping),
        ] {
            let lately = |row| if row >= 550 { fault } else { noise(row) };
            let earlier = |row| if row < 550 { fault } else { noise(row) };
            assert_eq!(status(lately, 0).state, state);
            assert_eq!(status(earlier, 0).state, ChannelState::Ok);
            assert_eq!(status(lately, 61 * SECOND).state, ChannelState::Stale);
        }
    }

    #[test]
    fn the_figures_are_calibrated() {
        let found = status(noise, SECOND);
        assert_eq!((found.age_s, found.rate_hz), (Some(1.0), Some(10.0)));
        assert_eq!((found.mean, found.peak_to_peak), (Some(linear(2.0).apply(0.125)), Some(0.5)));
    }
}
