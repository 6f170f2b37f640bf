//! The stretches of some samples in which no vehicle is passing.

use std::ops::Range;

use crate::signal::median;
use crate::signal::order_statistics::greater;

const PIECE_SECONDS: f64 = 0.1;
const FEWEST_IN_PIECE: usize = 8;
/// A piece is judged with so many on each side. That covers the flanks of a pulse, and a whole
/// swing of the slowest disturbance.
const NEIGHBOURS: usize = 2;
/// A piece is quiet up to so many times the power of the quietest.
const QUIET_FACTOR: f64 = 3.0;
/// A light axle adds little to the power of a noisy piece, so its peak over this counts too.
const CREST_FACTOR: f64 = 2.7;

pub(super) struct EmptyRoad {
    pub rate_hz: f64,
    pub piece_length: usize,
    /// The quiet pieces, in runs.
    runs: Vec<Range<usize>>,
}

impl EmptyRoad {
    /// It takes what is steady for the empty road, so a train that fills `values` passes for it.
    pub fn find(values: &[f64], rate_hz: f64) -> Self {
        let piece_length = FEWEST_IN_PIECE.max((PIECE_SECONDS * rate_hz).round() as usize);
        let moments = Vec::from_iter(values.chunks_exact(piece_length).map(mean_and_variance));
        let level = median(moments.iter().flatten().map(|&(mean, _)| mean)).unwrap_or(0.0);
        let power = |(piece, moments): (&[f64], &Option<(f64, f64)>)| {
            let Some((mean, variance)) = *moments else { return f64::INFINITY };
            let peak = piece.iter().fold(0.0, |peak, value| greater((value - level).abs(), peak));
            (variance + (mean - level).powi(2)).max((peak / CREST_FACTOR).powi(2))
        };
        let powers = Vec::from_iter(values.chunks_exact(piece_length).zip(&moments).map(power));
        let loudest = |around: &[f64]| around.iter().copied().fold(0.0, f64::max);
        let powers = Vec::from_iter(powers.windows(2 * NEIGHBOURS + 1).map(loudest));
        let limit = QUIET_FACTOR * powers.iter().copied().fold(f64::INFINITY, f64::min);

        let is_quiet = |piece: &usize| {
            let power = powers[piece.saturating_sub(NEIGHBOURS).min(powers.len() - 1)];
            power <= limit && power.is_finite()
        };
        let mut runs = Vec::<Range<usize>>::new();
        for piece in (0..moments.len()).filter(|piece| !powers.is_empty() && is_quiet(piece)) {
            match runs.last_mut().filter(|run| run.end == piece) {
                Some(run) => run.end += 1,
                None => runs.push(piece..piece + 1),
            }
        }
        Self { rate_hz, piece_length, runs }
    }

    /// The samples of each run.
    pub fn stretches(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        self.runs.iter().map(|run| run.start * self.piece_length..run.end * self.piece_length)
    }

    /// The first sample of each quiet piece.
    pub fn pieces(&self) -> impl Iterator<Item = usize> {
        self.stretches().flat_map(|stretch| stretch.step_by(self.piece_length))
    }

    pub fn samples(&self) -> usize {
        self.stretches().map(|stretch| stretch.len()).sum()
    }

    pub fn seconds(&self) -> f64 {
        self.samples() as f64 / self.rate_hz
    }

    pub fn longest_seconds(&self) -> f64 {
        self.stretches().map(|stretch| stretch.len()).max().unwrap_or(0) as f64 / self.rate_hz
    }

    /// Each stretch of `values` less its mean, with zeros between them and in their holes.
    pub fn centred(&self, values: &[f64]) -> Vec<f64> {
        let mut centred = vec![0.0; values.len()];
        for stretch in self.stretches() {
            let values = &values[stretch.clone()];
            let mean = mean_and_variance(values).map_or(f64::NAN, |(mean, _)| mean);
            for (centred, value) in centred[stretch].iter_mut().zip(values) {
                *centred = if (value - mean).is_finite() { value - mean } else { 0.0 };
            }
        }
        centred
    }
}

/// The mean and variance of the readings, unless most are missing.
fn mean_and_variance(values: &[f64]) -> Option<(f64, f64)> {
    let readings = || values.iter().filter(|value| value.is_finite());
    let origin = readings().next()?;
    let add = |[count, sum, squares]: [f64; 3], value: &f64| {
        [count + 1.0, sum + (value - origin), squares + (value - origin).powi(2)]
    };
    let [count, sum, squares] = readings().fold([0.0; 3], add);
    let offset = sum / count;
    (2.0 * count > values.len() as f64)
        .then(|| (origin + offset, squares / count - offset * offset))
}
