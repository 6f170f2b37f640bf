//! Biquads forwards and then backwards, so that no peak moves in time.
//!
//! The backward pass works in blocks, and starts far enough beyond each to have settled. Those
//! passes do not depend on each other, so several run side by side in vector lanes.

use std::array::from_fn;

use multiversion::multiversion;

use super::biquad::{Biquad, Section};

const BLOCK: usize = 1 << 16;
const LANES: usize = 4;
/// So many samples are tried with the plain recurrence at a time.
const STRIDE: usize = 256;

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
        for stride in samples.as_chunks_mut().0.chunks_mut(STRIDE) {
            run_sections(&mut self.forward, stride);
        }
        self.waiting.append(samples);
        let reach = BLOCK + self.settling_samples;
        while self.waiting.len() >= (LANES - 1) * BLOCK + reach {
            self.release::<LANES>(BLOCK, reach, samples);
        }
        while is_last && self.waiting.len() >= reach {
            self.release::<1>(BLOCK, reach, samples);
        }
        if is_last {
            self.release::<1>(self.waiting.len(), self.waiting.len(), samples);
        }
    }

    /// Appends to `out` the oldest `N` blocks of `length`, each from a pass over `reach` samples.
    fn release<const N: usize>(&mut self, length: usize, reach: usize, out: &mut Vec<f64>) {
        let start = out.len();
        out.resize(start + N * length, 0.0);
        let mut sections: Vec<_> = self.biquads.iter().copied().map(Section::<N>::new).collect();
        let mut stride = [[0.0; N]; STRIDE];
        for end in (1..=reach).rev().step_by(STRIDE) {
            let first = end.saturating_sub(STRIDE);
            let stride = &mut stride[..end - first];
            let lanes: [&[f64]; N] = from_fn(|lane| &self.waiting[lane * length..][first..end]);
            for (row, at) in stride.iter_mut().rev().zip(0..end - first) {
                *row = from_fn(|lane| lanes[lane][at]);
            }
            run_sections(&mut sections, stride);
            for (lane, block) in out[start..].chunks_mut(length).enumerate() {
                let places = block.iter_mut().skip(first);
                places.zip(stride.iter().rev()).for_each(|(place, row)| *place = row[lane]);
            }
        }
        self.waiting.drain(..N * length);
    }
}

/// Nearly every stride has only finite samples, so each is tried without any check first.
#[multiversion(targets("x86_64+avx2"))]
fn run_sections<const N: usize>(sections: &mut [Section<N>], rows: &mut [[f64; N]]) {
    let mut results = [[0.0; N]; STRIDE];
    let results = &mut results[..rows.len()];
    for group in sections.chunks_mut(2) {
        let is_right = match group {
            [first, second] => try_two(first, second, rows, results),
            _ => try_one(&mut group[0], rows, results),
        };
        if is_right {
            rows.copy_from_slice(results);
            continue;
        }
        for row in rows.iter_mut() {
            *row = group.iter_mut().fold(*row, |row, section| section.careful_step(row));
        }
    }
}

/// Returns whether the results are right. If not, the section is as it was.
#[inline(always)]
fn try_one<const N: usize>(
    section: &mut Section<N>,
    rows: &[[f64; N]],
    results: &mut [[f64; N]],
) -> bool {
    let mut tried = *section;
    for (result, &row) in results.iter_mut().zip(rows) {
        *result = tried.step(row);
    }
    if tried.is_finite() {
        *section = tried;
    }
    tried.is_finite()
}

/// Each step of a section waits for the one before, so two sections take no longer than one.
/// For that the second runs a sample behind the first.
#[inline(always)]
fn try_two<const N: usize>(
    first: &mut Section<N>,
    second: &mut Section<N>,
    rows: &[[f64; N]],
    results: &mut [[f64; N]],
) -> bool {
    let (mut ahead, mut behind) = (*first, *second);
    let mut between = ahead.step(rows[0]);
    for (result, &row) in results.iter_mut().zip(&rows[1..]) {
        *result = behind.step(between);
        between = ahead.step(row);
    }
    results[rows.len() - 1] = behind.step(between);
    let is_right = ahead.is_finite() && behind.is_finite();
    if is_right {
        (*first, *second) = (ahead, behind);
    }
    is_right
}
