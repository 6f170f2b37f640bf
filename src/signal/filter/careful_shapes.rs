//! Periodic shapes that make nothing which could pass for a vehicle. They depart from avena-rs.

use super::outliers::OutlierLimiter;
use super::periodic::{self, PeriodicShape};

/// The shapes learn so many of the limiter's blocks, usually 10 s, before they subtract anything.
/// A shape that has seen only a few periods would repeat the first vehicle in every period.
const OPENING_BLOCKS: usize = 20;
/// Bounds memory.
const MAX_OPENING_SAMPLES: usize = 1 << 20;

pub(super) struct CarefulShapes {
    shapes: Vec<PeriodicShape>,
    limiter: OutlierLimiter,
    /// The first samples, until there are enough to learn from.
    opening: Option<Vec<f64>>,
}

impl CarefulShapes {
    pub fn new(shapes: Vec<PeriodicShape>, lowest_hz: f64, rate_hz: f64) -> Self {
        Self { shapes, limiter: OutlierLimiter::new(lowest_hz, rate_hz), opening: Some(Vec::new()) }
    }

    /// Replaces `samples` with those that are done.
    pub fn run(&mut self, samples: &mut Vec<f64>, is_last: bool) {
        if let Some(mut opening) = self.opening.take() {
            opening.append(samples);
            let length = MAX_OPENING_SAMPLES.min(OPENING_BLOCKS * self.limiter.block_length());
            if opening.len() < length && !is_last {
                self.opening = Some(opening);
                return;
            }
            self.learn_ahead(&opening[..length.min(opening.len())]);
            *samples = opening;
        }
        periodic::subtract(&mut self.shapes, samples, |rest| self.limiter.deviation(rest));
    }

    /// Learns the noise and then the shapes, and goes back to the first sample.
    fn learn_ahead(&mut self, opening: &[f64]) {
        let Self { shapes, limiter, .. } = self;
        limiter.rewind_to(opening);
        for &sample in opening.iter().filter(|sample| sample.is_finite()) {
            limiter.deviation(sample);
        }
        limiter.rewind_to(opening);
        periodic::subtract(shapes, &mut opening.to_vec(), |rest| limiter.deviation(rest));
        limiter.rewind_to(opening);
        shapes.iter_mut().for_each(PeriodicShape::rewind);
    }
}
