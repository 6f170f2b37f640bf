//! Biquads forwards and then backwards, so that no peak moves in time.
//!
//! The backward pass works in blocks, and starts far enough beyond each to have settled. Those
//! passes do not depend on each other, so several run side by side in vector lanes.

use std::array::from_fn;

use super::biquad::{Biquad, Section};
use super::cascade::{STRIDE, run_sections};

const BLOCK: usize = 1 << 16;
const LANES: usize = 4;

pub(super) struct ZeroPhase {
    biquads: Vec<Biquad>,
    forward: Vec<Section<1>>,
    settling_samples: usize,
    /// What the forward pass has given, and the backward pass has not.
    waiting: Vec<f64>,
}

impl ZeroPhase {
    pub fn new(biquads: Vec<Biquad>, settling_samples: usize) -> Self {
        let forward = biquads.iter().copied().map(Section::new).collect();
        Self { biquads, forward, settling_samples, waiting: Vec::new() }
    }

    /// Takes `samples`, and puts in their place those that are done.
    pub fn run(&mut self, samples: &mut Vec<f64>, is_last: bool) {
        let mut spare = [[0.0]; STRIDE];
        for stride in samples.as_chunks_mut().0.chunks_mut(STRIDE) {
            let results = run_sections(&mut self.forward, stride, &mut spare);
            self.waiting.extend_from_slice(results.as_flattened());
        }
        samples.clear();

        let (reach, mut done) = (BLOCK + self.settling_samples, 0);
        while self.waiting.len() - done >= (LANES - 1) * BLOCK + reach {
            done += run_backwards::<LANES>(&self.biquads, &mut self.waiting[done..], BLOCK, reach);
        }
        while is_last && done < self.waiting.len() {
            let left = self.waiting.len() - done;
            let (length, reach) = if left >= reach { (BLOCK, reach) } else { (left, left) };
            done += run_backwards::<1>(&self.biquads, &mut self.waiting[done..], length, reach);
        }
        if done > 0 {
            // What stays is usually much less than what is done.
            samples.extend(self.waiting.drain(done..));
            std::mem::swap(samples, &mut self.waiting);
        }
    }
}

/// Finishes the first `N` blocks of `length` in place, each by a pass over `reach` samples, and
/// returns how many samples that is. A pass has left the next block before that block's own begins
/// to write.
fn run_backwards<const N: usize>(
    biquads: &[Biquad],
    samples: &mut [f64],
    length: usize,
    reach: usize,
) -> usize {
    let mut sections: Vec<_> = biquads.iter().copied().map(Section::<N>::new).collect();
    let (mut stride, mut spare) = ([[0.0; N]; STRIDE], [[0.0; N]; STRIDE]);
    for end in (1..=reach).rev().step_by(STRIDE) {
        let first = end.saturating_sub(STRIDE);
        let stride = &mut stride[..end - first];
        let lanes: [&[f64]; N] = from_fn(|lane| &samples[lane * length..][first..end]);
        for (row, at) in stride.iter_mut().rev().zip(0..end - first) {
            *row = from_fn(|lane| lanes[lane][at]);
        }
        let results = run_sections(&mut sections, stride, &mut spare);
        for (lane, block) in samples.chunks_mut(length).take(N).enumerate() {
            let places = block.get_mut(first..).unwrap_or_default().iter_mut();
            places.zip(results.iter().rev()).for_each(|(place, row)| *place = row[lane]);
        }
    }
    N * length
}
