//! The mean course of a periodic disturbance, learned from the quiet parts of some samples.
//!
//! A vehicle that got into an average would come back in every period as a ghost. So the fit takes
//! rounds: each takes off the drift, sets aside the pieces where more than noise is left, and learns
//! from the others what the averages still lack.

use std::f64::consts::TAU;

use realfft::num_complex::Complex64;

use super::residual::{Quiet, Residual, mean_of};
use super::waveform::Waveform;
use super::{Frequencies, has_enough_periods};
use crate::signal::filter::biquad::NOTCH_Q;
use crate::signal::median;

/// The first round finds the disturbance, the second the vehicles, and the third has both right.
const ROUNDS: usize = 3;
const QUIET: Quiet = Quiet { share: 0.25, factor: 3.0 };
/// In the first round the power includes the disturbance, and only heavy vehicles are set aside.
const QUIET_AT_FIRST: Quiet = Quiet { share: 0.5, factor: 30.0 };
/// Bins are narrower than samples, which keeps the edges of a square wave sharp.
const BINS_PER_SAMPLE: f64 = 4.0;
const FEWEST_BINS: f64 = 128.0;
/// With few periods the bins are wider, or else pooled, so that each mean is of so many samples.
const FEWEST_IN_BIN: f64 = 24.0;
/// A hump is more skewed than this, and leans by more than so many times the noise.
const HUMP_SKEW: f64 = 0.2;
const HUMP_LEAN: f64 = 5.0;
/// The frequency is corrected for a disturbance of so many times the noise, if it is off by so many
/// standard errors, and by no more than so many periods at the ends.
const STRONG: f64 = 3.0;
const CLEAR_ERROR: f64 = 6.0;
const MOST_PHASE_ERROR: f64 = 0.2;

pub(super) struct SynchronousAverage {
    /// The mean of this is zero.
    wave: Waveform,
    /// How many bins it takes to hold enough samples.
    pooled_bins: usize,
}

/// One average for each periodic frequency that `samples` have enough periods of.
pub(super) fn fit(
    samples: &[f64],
    frequencies: &Frequencies,
    rate_hz: f64,
) -> Vec<SynchronousAverage> {
    let readings = samples.iter().filter(|sample| sample.is_finite()).count();
    let periods = frequencies.periodic_hz.iter().map(|hz| rate_hz / hz);
    let periods = periods.filter(|&period| has_enough_periods(readings, period));
    let mut periods = Vec::from_iter(periods);
    let Some(longest_period) = periods.iter().copied().reduce(f64::max) else { return Vec::new() };
    let learn = |periods: &[f64]| {
        let new = |&period| SynchronousAverage::new(period, readings);
        let mut averages = Vec::from_iter(periods.iter().map(new));
        let mut residual = Residual::new(samples, longest_period, rate_hz);
        for round in 0..ROUNDS {
            residual.remove_drift(round == 0);
            residual.find_quiet_pieces(if round == 0 { QUIET_AT_FIRST } else { QUIET });
            averages.iter_mut().for_each(|average| average.learn(&mut residual));
        }
        (averages, residual)
    };
    let (mut averages, mut residual) = learn(&periods);
    let errors = Vec::from_iter(averages.iter().map(|average| average.frequency_error(&residual)));
    if errors.iter().any(Option::is_some) {
        for (period, error) in periods.iter_mut().zip(errors) {
            *period = 1.0 / (1.0 / *period + error.unwrap_or(0.0));
        }
        (averages, residual) = learn(&periods);
    }
    // Hum that wanders near a harmonic gets into each average with another phase. The notch would
    // ring at the step from one to the next, so that harmonic is left to it.
    for (average, period) in averages.iter_mut().zip(periods) {
        for notch_hz in &frequencies.notch_hz {
            let multiple = notch_hz * period / rate_hz;
            if (multiple.round() / multiple - 1.0).abs() < 0.5 / NOTCH_Q {
                average.drop_harmonic(multiple.round());
            }
        }
    }
    if frequencies.are_chosen {
        averages.retain(|average| !average.is_hump(&residual));
    }
    averages
}

/// `first` is the place of `samples` among those that `averages` were fitted to, or beyond them.
pub(super) fn subtract(averages: &[SynchronousAverage], samples: &mut [f64], first: usize) {
    averages.iter().for_each(|average| average.wave.subtract_from(samples, first));
}

impl SynchronousAverage {
    /// `period` is in samples.
    fn new(period: f64, readings: usize) -> Self {
        let filled = (readings as f64 / FEWEST_IN_BIN / period).max(1.0);
        let bins_per_sample =
            filled.min(BINS_PER_SAMPLE).max((FEWEST_BINS / period).ceil()).floor();
        let pooled_bins = (bins_per_sample / filled).ceil() as usize;
        Self { wave: Waveform::flat(period, bins_per_sample as usize), pooled_bins }
    }

    /// Whether it leans to one side, as a train in step with the disturbance would make it.
    fn is_hump(&self, residual: &Residual) -> bool {
        let (variance, third) = (self.wave.moment(2), self.wave.moment(3).abs());
        third > HUMP_SKEW * variance.powf(1.5) && third > HUMP_LEAN * variance * residual.noise()
    }

    /// By how many periods a sample the disturbance runs ahead, if it is strong and clearly does.
    /// The edges of a square wave would else be left at both ends of the samples.
    fn frequency_error(&self, residual: &Residual) -> Option<f64> {
        // Only the fundamental is judged, since hum near a harmonic would pull at the result.
        let (noise, fundamental) = (residual.noise(), self.wave.harmonic(1.0));
        if fundamental.norm_sqr() <= (STRONG * noise).powi(2) {
            return None;
        }
        let slopes = self.wave.sine(1.0, fundamental * Complex64::I * TAU);

        // The quiet pieces lack the very ones with such an edge, which adds little to a mean size.
        let pieces = residual.values.chunks(residual.piece_length);
        let sizes = Vec::from_iter(pieces.clone().map(|piece| mean_of(piece, f64::abs)));
        let limit = 2.0 * median(sizes.iter().flatten().copied())?;
        let middle = residual.values.len() as f64 / 2.0;
        let mut sums = slopes.phase_sums();
        for (index, piece) in pieces.enumerate() {
            if sizes[index].is_some_and(|size| size < limit) {
                let first = index * residual.piece_length;
                sums.add(piece, first, first as f64 - middle);
            }
        }
        let (moment, weight) = sums.against(&slopes);
        let error = moment / weight;
        let is_within_reach = error.abs() * middle < MOST_PHASE_ERROR;
        (moment.abs() > CLEAR_ERROR * noise * weight.sqrt() && is_within_reach).then_some(error)
    }

    fn drop_harmonic(&mut self, multiple: f64) {
        self.wave = self.wave.plus(-1.0, &self.wave.sine(multiple, self.wave.harmonic(multiple)));
    }

    /// Moves what is periodic in the quiet pieces from `residual` into the average.
    fn learn(&mut self, residual: &mut Residual) {
        let mut lacking = self.wave.phase_sums();
        residual.quiet_pieces().for_each(|(first, piece)| lacking.add(piece, first, 1.0));
        let Some(learned) = self.wave.plus(1.0, &lacking.means(self.pooled_bins)).completed()
        else {
            return;
        };
        learned.plus(-1.0, &self.wave).subtract_from(&mut residual.values, 0);
        self.wave = learned;
    }
}
