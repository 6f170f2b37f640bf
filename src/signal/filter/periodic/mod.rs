//! Subtracts periodic disturbances.
//!
//! An `average` is a `waveform` that is learned from a `residual`. An archive gets one for each of
//! its `blocks`, and live samples get `running` ones. None reaches across a `change`.

mod average;
mod blocks;
mod change;
mod residual;
mod running;
mod waveform;

pub(super) use blocks::{BLOCK_UNIT, Periodic, reach_seconds};
pub(super) use running::RunningPeriodic;

/// A frequency below this needs a longer average than usual.
const SLOW_HZ: f64 = 1.0;
/// Frequencies within this ratio would get into each other's averages if they were fitted apart.
const BAND_RATIO: f64 = 4.0;
/// With fewer periods than this, an average cannot be told from the signal.
pub(super) const FEWEST_PERIODS: f64 = 4.0;
const FEWEST_SAMPLES_IN_PERIOD: f64 = 4.0;
const MOST_SAMPLES_IN_PERIOD: f64 = 250_000.0;

/// The error says what the rate lacks.
pub(super) fn check_rate(hz: f64, rate_hz: f64) -> Result<(), String> {
    match rate_hz / hz {
        ..FEWEST_SAMPLES_IN_PERIOD => {
            Err(format!("a rate of {} Hz or more", FEWEST_SAMPLES_IN_PERIOD * hz))
        }
        ..=MOST_SAMPLES_IN_PERIOD => Ok(()),
        _ => Err(format!("a rate of {} Hz or less", MOST_SAMPLES_IN_PERIOD * hz)),
    }
}

#[derive(Clone, Default)]
pub(super) struct Frequencies {
    pub periodic_hz: Vec<f64>,
    /// The frequencies of the notches that follow.
    pub notch_hz: Vec<f64>,
    /// Nobody has asked for a chosen frequency to go whatever it is, so it spares a train.
    pub are_chosen: bool,
}

impl Frequencies {
    /// Those of which `count` samples hold too few periods.
    pub fn too_slow_for(&self, count: usize, rate_hz: f64) -> impl Iterator<Item = f64> {
        self.periodic_hz.iter().copied().filter(move |&hz| !has_enough_periods(count, rate_hz / hz))
    }

    /// The sets that are fitted together, the fastest first. A much slower frequency needs a longer
    /// average, through which the others would not keep their phase.
    pub fn bands(&self) -> Vec<Self> {
        let mut sorted = self.periodic_hz.clone();
        sorted.sort_by(f64::total_cmp);
        let bands = sorted.chunk_by(|&slow, &fast| slow >= SLOW_HZ || fast < BAND_RATIO * slow);
        bands.rev().map(|band| Self { periodic_hz: band.to_vec(), ..self.clone() }).collect()
    }
}

fn has_enough_periods(count: usize, period: f64) -> bool {
    FEWEST_PERIODS * period <= count as f64
}
