//! What neither the drift nor the averages account for, cut into pieces.

use multiversion::multiversion;

use crate::signal::{median, quantile};

/// A piece is about as long as a wheel's passing, and has enough samples to tell their power.
const PIECE_SECONDS: f64 = 0.08;
const FEWEST_IN_PIECE: f64 = 16.0;

/// A piece is quiet up to `factor` times the power that `share` of the pieces stay below.
pub(super) struct Quiet {
    pub share: f64,
    pub factor: f64,
}

pub(super) struct Residual {
    /// NaN where there is no reading.
    pub values: Vec<f64>,
    pub piece_length: usize,
    /// The length of a piece before it was rounded.
    exact_piece_length: f64,
    /// A group is a whole number of the longest periods, so its mean has nothing of the disturbance.
    pieces_in_group: usize,
    is_quiet: Vec<bool>,
}

impl Residual {
    pub fn new(samples: &[f64], longest_period: f64, rate_hz: f64) -> Self {
        let shortest_piece = (PIECE_SECONDS * rate_hz).max(FEWEST_IN_PIECE);
        let group = (shortest_piece / longest_period).ceil() * longest_period;
        let pieces_in_group = (group / shortest_piece).floor().max(1.0);
        let exact_piece_length = group / pieces_in_group;
        let piece_length = exact_piece_length.round() as usize;
        let values = samples.iter().map(|&it| if it.is_finite() { it } else { f64::NAN }).collect();
        let is_quiet = vec![true; samples.len().div_ceil(piece_length)];
        let pieces_in_group = pieces_in_group as usize;
        Self { values, piece_length, exact_piece_length, pieces_in_group, is_quiet }
    }

    /// The usual step from one value to the next, which is about the deviation of white noise.
    pub fn noise(&self) -> f64 {
        // A few steps are enough, and a prime stride meets all the phases.
        let steps = self.values.array_windows().step_by(61).map(|[a, b]| (b - a).abs());
        median(steps.filter(|step| step.is_finite())).unwrap_or(0.0)
    }

    /// The power that this share of the pieces stay below.
    pub fn power_at(&self, share: f64) -> Option<f64> {
        quantile(&mut Vec::from_iter(self.powers().flatten()), share)
    }

    fn powers(&self) -> impl Iterator<Item = Option<f64>> {
        self.values.chunks(self.piece_length).map(|piece| mean_of(piece, |value| value * value))
    }

    /// The quiet pieces, each with the place of its first sample.
    pub fn quiet_pieces(&self) -> impl Iterator<Item = (usize, &[f64])> {
        let pieces = (0..).step_by(self.piece_length).zip(self.values.chunks(self.piece_length));
        pieces.zip(&self.is_quiet).filter_map(|(piece, &is_quiet)| is_quiet.then_some(piece))
    }

    /// Takes a line off each group. A level alone would leave a slope as a sawtooth with the very period.
    pub fn remove_drift(&mut self, has_disturbance: bool) {
        let length = self.pieces_in_group * self.piece_length;
        let groups = self.values.chunks(length);
        let levels: Vec<_> = groups.map(|group| self.level_of(group, has_disturbance)).collect();
        for (index, group) in self.values.chunks_mut(length).enumerate() {
            let Some(level) = levels[index] else { continue };
            let before = index.checked_sub(1).and_then(|before| levels[before]);
            let after = levels.get(index + 1).copied().flatten();
            let rise = match (before, after) {
                (Some(before), Some(after)) => (after - before) / 2.0,
                _ => after.unwrap_or(level) - before.unwrap_or(level),
            };
            let slope = rise / length as f64;
            let first = level - slope * (group.len() - 1) as f64 / 2.0;
            subtract_line(group, first, slope);
        }
    }

    /// Once the disturbance is gone from a group, the median keeps vehicles out of its level.
    fn level_of(&self, group: &[f64], has_disturbance: bool) -> Option<f64> {
        if has_disturbance || self.pieces_in_group == 1 {
            return mean_of(group, |value| value);
        }
        median(group.chunks(self.piece_length).filter_map(|piece| mean_of(piece, |value| value)))
    }

    /// A piece is compared with those at the same phase, since a slow disturbance may be one short
    /// pulse, or noisier in one half of its period.
    pub fn find_quiet_pieces(&mut self, Quiet { share, factor }: Quiet) {
        let powers = Vec::from_iter(self.powers());
        let mut by_phase = vec![Vec::new(); self.pieces_in_group];
        for (index, power) in powers.iter().enumerate() {
            let phase = (index as f64 + 0.5) * self.piece_length as f64 / self.exact_piece_length;
            by_phase[phase as usize % self.pieces_in_group].extend(power.map(|it| (index, it)));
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
pub(super) fn mean_of(values: &[f64], term: impl Fn(f64) -> f64) -> Option<f64> {
    const LANES: usize = 8;
    let (chunks, rest) = values.as_chunks::<LANES>();
    let add = |sums: [f64; LANES], chunk: &[f64; LANES]| {
        std::array::from_fn(|lane| sums[lane] + term(chunk[lane]))
    };
    let sums = chunks.iter().fold([0.0; LANES], add).into_iter();
    let mut mean = sums.chain(rest.iter().copied().map(&term)).sum::<f64>() / values.len() as f64;
    if mean.is_nan() {
        let known = values.iter().copied().filter(|value| !value.is_nan());
        mean = known.clone().map(term).sum::<f64>() / known.count() as f64;
    }
    (!mean.is_nan()).then_some(mean)
}
