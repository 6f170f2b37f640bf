//! What a simulated gauge picks up from the equipment beside it.

use fastrand::Rng;

/// Square waves, each with its frequency and its height in steps of the converter.
const WAVES: [(f64, f64); 2] = [(10.0, 14.0), (11.906, 6.0)];
/// The share of samples that are upward spikes, and the height of the highest.
const SPIKE_SHARE: f64 = 0.04;
const SPIKE_STEPS: f64 = 150.0;

/// It has random numbers of its own, so that it adds to a seed's samples and changes nothing else.
pub(super) struct Interference {
    rng: Rng,
}

impl Interference {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed) }
    }

    /// In steps of the converter.
    pub fn at(&mut self, seconds: f64) -> f64 {
        let wave =
            |(hz, height): (f64, f64)| if (seconds * hz).fract() < 0.5 { height } else { -height };
        let is_spike = self.rng.f64() < SPIKE_SHARE;
        let spike = if is_spike { SPIKE_STEPS * self.rng.f64() } else { 0.0 };
        WAVES.map(wave).iter().sum::<f64>() + spike
    }
}
