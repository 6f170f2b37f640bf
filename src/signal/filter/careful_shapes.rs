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
    /// The samples from the first reading on, until there are enough to learn from.
    opening: Option<Vec<f64>>,
}

impl CarefulShapes {
    pub fn new(shapes: Vec<PeriodicShape>, lowest_hz: f64, rate_hz: f64) -> Self {
        Self { shapes, limiter: OutlierLimiter::new(lowest_hz, rate_hz), opening: Some(Vec::new()) }
    }

    /// Replaces `samples` with those that are done.
    pub fn run(&mut self, samples: &mut Vec<f64>, is_last: bool) {
        let Some(mut opening) = self.opening.take() else { return self.subtract(samples) };
        let leading_nan = samples.iter().take_while(|it| opening.is_empty() && !it.is_finite());
        opening.extend(samples.drain(leading_nan.count()..));
        let Some(length) = self.length_to_learn(&opening).or(is_last.then_some(opening.len()))
        else {
            self.opening = Some(opening);
            return;
        };
        self.learn_ahead(&opening[..length]);
        self.subtract(&mut opening);
        samples.append(&mut opening);
    }

    /// `None` if `opening` has too few readings so far.
    fn length_to_learn(&self, opening: &[f64]) -> Option<usize> {
        let wanted = OPENING_BLOCKS * self.limiter.block_length();
        if opening.len() < wanted.min(MAX_OPENING_SAMPLES) {
            return None;
        }
        let mut readings = (0..opening.len()).filter(|&index| opening[index].is_finite());
        let is_full = opening.len() >= MAX_OPENING_SAMPLES;
        readings.nth(wanted).or(is_full.then_some(MAX_OPENING_SAMPLES))
    }

    /// Learns the noise and then the shapes, and goes back to the first sample.
    fn learn_ahead(&mut self, opening: &[f64]) {
        self.limiter.learn_noise(opening);
        self.subtract(&mut opening.to_vec());
        self.limiter.rewind_to(opening);
        self.shapes.iter_mut().for_each(PeriodicShape::rewind);
    }

    fn subtract(&mut self, samples: &mut [f64]) {
        periodic::subtract(&mut self.shapes, samples, |rest| self.limiter.deviation(rest));
    }
}
