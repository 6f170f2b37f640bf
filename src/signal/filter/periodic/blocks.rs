//! Subtracts periodic disturbances, block by block.
//!
//! Blocks are counted from the epoch, and each has synchronous averages of its own. So a value does
//! not depend on where reading began, and a frequency needs to be right for one block only.

use std::collections::VecDeque;

use super::{Frequencies, SLOW_HZ, average, change};
use crate::model::{Nanos, SECOND, TimeRange};

/// Each block is a multiple of this, and no push may reach across one.
pub const BLOCK_UNIT: Nanos = 10 * SECOND;
/// A block has so many units, or so many periods if those are longer.
const USUAL_UNITS: f64 = 3.0;
const PERIODS_IN_BLOCK: f64 = 30.0;
/// Above this rate a single unit will do, which bounds memory.
const HIGH_RATE_HZ: f64 = 20_000.0;

/// How far from a sample the others lie that its value depends on. Each band adds a block, and the
/// next one's first row. The rate decides the bands, and a slow frequency may have its own.
pub fn reach_seconds(periodic_hz: &[f64]) -> f64 {
    let reach = |hz: f64| units_in_block(hz, USUAL_UNITS) * (BLOCK_UNIT / SECOND) as f64 + 2.0 / hz;
    let (slow, usual): (Vec<_>, Vec<_>) = periodic_hz.iter().partition(|&&hz| hz < SLOW_HZ);
    slow.into_iter().chain(usual.into_iter().reduce(f64::min)).map(reach).sum()
}

fn units_in_block(hz: f64, fewest: f64) -> f64 {
    (PERIODS_IN_BLOCK / hz / (BLOCK_UNIT / SECOND) as f64).ceil().max(fewest)
}

struct PendingBlock {
    span: TimeRange,
    count: usize,
    rate_hz: f64,
}

pub struct Periodic {
    frequencies: Frequencies,
    block_length: Nanos,
    /// The blocks that are not done. Earlier stages may still hold some of their samples.
    blocks: VecDeque<PendingBlock>,
    /// Up to a block's worth of samples that are done, and then those that wait.
    samples: Vec<f64>,
    done: usize,
}

impl Periodic {
    pub fn new(frequencies: Frequencies, rate_hz: f64) -> Self {
        let fewest = if rate_hz > 1.01 * HIGH_RATE_HZ { 1.0 } else { USUAL_UNITS };
        let units = frequencies.periodic_hz.iter().map(|&hz| units_in_block(hz, fewest));
        let block_length = units.fold(fewest, f64::max) as Nanos * BLOCK_UNIT;
        Self { frequencies, block_length, blocks: VecDeque::new(), samples: Vec::new(), done: 0 }
    }

    /// Announces `count` further samples, which lie in the block around `time`.
    pub fn expect(&mut self, count: usize, time: Nanos, rate_hz: f64) {
        let span = TimeRange::aligned(time, self.block_length);
        match self.blocks.back_mut().filter(|block| block.span == span) {
            Some(block) => (block.count, block.rate_hz) = (block.count + count, rate_hz),
            None => self.blocks.push_back(PendingBlock { span, count, rate_hz }),
        }
    }

    /// Takes `samples`, and puts in their place those that are done.
    pub fn run(&mut self, samples: &mut Vec<f64>, is_last: bool) {
        self.samples.append(samples);
        while let Some(&PendingBlock { count, rate_hz, .. }) = self.blocks.front() {
            let (is_first, is_latest) = (self.done == 0, self.blocks.len() == 1);
            let block = self.done..self.done + count;
            // A segment begins and ends with part of a block, which borrows from its neighbour.
            let whole = count.max((self.block_length as f64 / 1e9 * rate_hz).round() as usize);
            let start = if is_latest { block.end.saturating_sub(whole) } else { block.start };
            let end = if is_first { whole } else { block.end };
            if !is_last && (is_latest || self.samples.len() < end) {
                return;
            }
            let window = &self.samples[start..end.min(self.samples.len())];
            let given = samples.len();
            samples.extend_from_slice(window);
            self.remove_from(&mut samples[given..], rate_hz);
            samples.drain(given..given + block.start - start);
            samples.truncate(given + count);
            self.blocks.pop_front();
            self.done = block.end.min(whole);
            self.samples.drain(..block.end - self.done);
        }
    }

    fn remove_from(&self, window: &mut [f64], rate_hz: f64) {
        let fit = |samples: &[f64]| average::fit(samples, &self.frequencies, rate_hz);
        let averages = fit(window);
        let Some(change) = change::find(window, &averages, &self.frequencies, rate_hz) else {
            return average::subtract(&averages, window, 0);
        };
        let (before, after) = window.split_at_mut(change);
        for side in [before, after] {
            average::subtract(&fit(side), side, 0);
        }
    }
}
