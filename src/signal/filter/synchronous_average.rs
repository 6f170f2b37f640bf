//! The mean course of a periodic disturbance, learned from the quiet parts of some samples.
//!
//! A vehicle that got into an average would come back in every period as a ghost. So the fit takes
//! rounds: each takes off the drift, sets aside the pieces where more than noise is left, and learns
//! from the others what the averages still lack.

use std::f64::consts::TAU;

use multiversion::multiversion;
use realfft::num_complex::Complex64;

use super::biquad::NOTCH_Q;
use super::waveform::Waveform;
use crate::signal::{median, quantile};

/// The first round finds the disturbance, the second the vehicles, and the third has both right.
const ROUNDS: usize = 3;
/// A piece is about as long as a wheel's passing, and has enough samples to tell their power.
const PIECE_SECONDS: f64 = 0.08;
const FEWEST_IN_PIECE: f64 = 16.0;
const QUIET: Quiet = Quiet { share: 0.25, factor: 3.0 };
/// In the first round the power includes the disturbance, and only heavy vehicles are set aside.
const QUIET_AT_FIRST: Quiet = Quiet { share: 0.5, factor: 30.0 };
/// With fewer periods than this, an average cannot be told from the signal.
const FEWEST_PERIODS: f64 = 4.0;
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
const CLEAR_SLIP: f64 = 6.0;
const MOST_SLIP: f64 = 0.2;
/// A frequency below this needs a longer average than usual.
pub(super) const SLOW_HZ: f64 = 1.0;
/// Frequencies within this ratio would get into each other's averages if they were fitted apart.
const BAND_RATIO: f64 = 4.0;

/// A piece is quiet up to `factor` times the power that `share` of the pieces stay below.
struct Quiet {
    share: f64,
    factor: f64,
}

pub(super) struct SynchronousAverage {
    /// The mean of this is zero.
    wave: Waveform,
    /// How many bins it takes to hold enough samples.
    pooled_bins: usize,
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
    /// The sets that are fitted together, the fastest first. A much slower frequency needs a longer
    /// average, through which the others would not keep their phase.
    pub fn bands(&self) -> Vec<Self> {
        let mut sorted = self.periodic_hz.clone();
        sorted.sort_by(f64::total_cmp);
        let bands = sorted.chunk_by(|&slow, &fast| slow >= SLOW_HZ || fast < BAND_RATIO * slow);
        bands.rev().map(|band| Self { periodic_hz: band.to_vec(), ..self.clone() }).collect()
    }
}

/// One average for each periodic frequency that `samples` have enough periods of.
pub(super) fn fit(
    samples: &[f64],
    frequencies: &Frequencies,
    rate_hz: f64,
) -> Vec<SynchronousAverage> {
    let readings = samples.iter().filter(|sample| sample.is_finite()).count();
    let periods = frequencies.periodic_hz.iter().map(|hz| rate_hz / hz);
    let periods = periods.filter(|period| FEWEST_PERIODS * period <= readings as f64);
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
    let slips = Vec::from_iter(averages.iter().map(|average| average.slip(&residual)));
    if slips.iter().any(Option::is_some) {
        for (period, slip) in periods.iter_mut().zip(slips) {
            *period = 1.0 / (1.0 / *period + slip.unwrap_or(0.0));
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

impl SynchronousAverage {
    /// `period` is in samples.
    fn new(period: f64, readings: usize) -> Self {
        let filled = (readings as f64 / FEWEST_IN_BIN / period).max(1.0);
        let bins_per_sample =
            filled.min(BINS_PER_SAMPLE).max((FEWEST_BINS / period).ceil()).floor();
        let pooled_bins = (bins_per_sample / filled).ceil() as usize;
        Self { wave: Waveform::flat(period, bins_per_sample as usize), pooled_bins }
    }

    /// `first` is the place of `samples` among those that it was fitted to. It may lie beyond them.
    pub fn subtract_from(&self, samples: &mut [f64], first: usize) {
        self.wave.subtract_from(samples, first);
    }

    /// Whether it leans to one side, as a train in step with the disturbance would make it.
    fn is_hump(&self, residual: &Residual) -> bool {
        let (variance, third) = (self.wave.moment(2), self.wave.moment(3).abs());
        third > HUMP_SKEW * variance.powf(1.5) && third > HUMP_LEAN * variance * residual.noise()
    }

    /// By how many periods a sample the disturbance runs ahead, if it is strong and clearly does.
    /// The edges of a square wave would else be left at both ends of the samples.
    fn slip(&self, residual: &Residual) -> Option<f64> {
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
        let slip = moment / weight;
        let is_within_reach = slip.abs() * middle < MOST_SLIP;
        (moment.abs() > CLEAR_SLIP * noise * weight.sqrt() && is_within_reach).then_some(slip)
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

/// What neither the drift nor the averages account for, cut into pieces.
struct Residual {
    /// NaN where there is no reading.
    values: Vec<f64>,
    piece_length: usize,
    /// The length of a piece before it was rounded.
    exact_piece_length: f64,
    /// A span is a whole number of the longest periods, so its mean has nothing of the disturbance.
    pieces_in_span: usize,
    is_quiet: Vec<bool>,
}

impl Residual {
    fn new(samples: &[f64], longest_period: f64, rate_hz: f64) -> Self {
        let shortest_piece = (PIECE_SECONDS * rate_hz).max(FEWEST_IN_PIECE);
        let span = (shortest_piece / longest_period).ceil() * longest_period;
        let pieces_in_span = (span / shortest_piece).floor().max(1.0);
        let exact_piece_length = span / pieces_in_span;
        let piece_length = exact_piece_length.round() as usize;
        let values = samples.iter().map(|&it| if it.is_finite() { it } else { f64::NAN }).collect();
        let is_quiet = vec![true; samples.len().div_ceil(piece_length)];
        let pieces_in_span = pieces_in_span as usize;
        Self { values, piece_length, exact_piece_length, pieces_in_span, is_quiet }
    }

    /// The usual step from one value to the next, which is about the deviation of white noise.
    fn noise(&self) -> f64 {
        let steps = self.values.array_windows().step_by(61).map(|[a, b]| (b - a).abs());
        median(steps.filter(|step| step.is_finite())).unwrap_or(0.0)
    }

    /// The quiet pieces, each with the place of its first sample.
    fn quiet_pieces(&self) -> impl Iterator<Item = (usize, &[f64])> {
        let pieces = (0..).step_by(self.piece_length).zip(self.values.chunks(self.piece_length));
        pieces.zip(&self.is_quiet).filter_map(|(piece, &is_quiet)| is_quiet.then_some(piece))
    }

    /// Takes a line off each span. A level alone would leave a slope as a sawtooth with the very period.
    fn remove_drift(&mut self, has_disturbance: bool) {
        let length = self.pieces_in_span * self.piece_length;
        let spans = self.values.chunks(length);
        let levels: Vec<_> = spans.map(|span| self.level_of(span, has_disturbance)).collect();
        for (index, span) in self.values.chunks_mut(length).enumerate() {
            let Some(level) = levels[index] else { continue };
            let before = index.checked_sub(1).and_then(|before| levels[before]);
            let after = levels.get(index + 1).copied().flatten();
            let rise = match (before, after) {
                (Some(before), Some(after)) => (after - before) / 2.0,
                _ => after.unwrap_or(level) - before.unwrap_or(level),
            };
            let slope = rise / length as f64;
            let first = level - slope * (span.len() - 1) as f64 / 2.0;
            subtract_line(span, first, slope);
        }
    }

    /// Once the disturbance is gone from a span, the median keeps vehicles out of its level.
    fn level_of(&self, span: &[f64], has_disturbance: bool) -> Option<f64> {
        if has_disturbance || self.pieces_in_span == 1 {
            return mean_of(span, |value| value);
        }
        median(span.chunks(self.piece_length).filter_map(|piece| mean_of(piece, |value| value)))
    }

    /// A piece is compared with those at the same phase, since a slow disturbance may be one short
    /// pulse, or noisier in one half of its period.
    fn find_quiet_pieces(&mut self, Quiet { share, factor }: Quiet) {
        let pieces = self.values.chunks(self.piece_length);
        let powers = Vec::from_iter(pieces.map(|piece| mean_of(piece, |value| value * value)));
        let mut by_phase = vec![Vec::new(); self.pieces_in_span];
        for (index, power) in powers.iter().enumerate() {
            let phase = (index as f64 + 0.5) * self.piece_length as f64 / self.exact_piece_length;
            by_phase[phase as usize % self.pieces_in_span].extend(power.map(|it| (index, it)));
        }
        // A steady vibration must be quiet throughout: to set aside some of its phases would leave
        // the others in the average. So the usual power is that of the loudest of three in a row.
        let loudest_around = |&(index, power): &(usize, f64)| {
            let around = powers[index.saturating_sub(1)..].iter().take(3);
            around.flatten().copied().fold(power, f64::max)
        };
        for pieces in by_phase {
            let mut loudest = Vec::from_iter(pieces.iter().map(loudest_around));
            let Some(usual) = quantile(&mut loudest, share) else { continue };
            pieces
                .iter()
                .for_each(|&(index, power)| self.is_quiet[index] = power <= factor * usual);
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn subtract_line(values: &mut [f64], first: f64, slope: f64) {
    for (place, value) in values.iter_mut().enumerate() {
        // Vectors convert only 32-bit integers.
        *value -= first + slope * f64::from(place as i32);
    }
}

/// The mean of `term` over the values that are not NaN.
#[multiversion(targets("x86_64+avx2"))]
fn mean_of(values: &[f64], term: impl Fn(f64) -> f64) -> Option<f64> {
    const LANES: usize = 8;
    let (rounds, rest) = values.as_chunks::<LANES>();
    let add = |sums: [f64; LANES], round: &[f64; LANES]| {
        std::array::from_fn(|lane| sums[lane] + term(round[lane]))
    };
    let sums = rounds.iter().fold([0.0; LANES], add).into_iter();
    let mut mean = sums.chain(rest.iter().copied().map(&term)).sum::<f64>() / values.len() as f64;
    if mean.is_nan() {
        let known = values.iter().copied().filter(|value| !value.is_nan());
        mean = known.clone().map(term).sum::<f64>() / known.count() as f64;
    }
    (!mean.is_nan()).then_some(mean)
}
