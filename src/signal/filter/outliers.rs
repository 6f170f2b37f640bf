//! Keeps vehicles and drift out of what the periodic shapes learn.
//!
//! avena-rs's shapes learn every sample as it is. Where a period is no whole number of samples, each
//! bin has its turn only now and then, so a truck or an older baseline comes back seconds later.

use std::collections::VecDeque;

use crate::signal::extremes::{greater, lesser};
use crate::signal::median;

/// The level follows the signal within a block: this time, or so many periods if those are longer.
const BLOCK_SECONDS: f64 = 0.5;
const BLOCK_PERIODS: f64 = 5.0;
/// The noise is that of the quietest among so many blocks, which has no vehicle and no step.
const RECENT_BLOCKS: usize = 8;
/// In mean distances from the level. It is about five standard deviations.
const LIMIT: f64 = 6.0;
/// The baseline has moved if a block is beyond the limit on one side for this share of the time.
const STEP_SHARE: f64 = 0.9;

/// Sums over the block that is under way.
#[derive(Default)]
struct BlockSums {
    samples: usize,
    distance: f64,
    limited_deviation: f64,
}

pub(super) struct OutlierLimiter {
    level: f64,
    /// Zero until a block has ended, so that nothing is learned from unknown noise.
    limit: f64,
    block_length: usize,
    block: BlockSums,
    mean_distances: VecDeque<f64>,
}

impl OutlierLimiter {
    pub fn new(lowest_hz: f64, rate_hz: f64) -> Self {
        let block_length = (BLOCK_SECONDS.max(BLOCK_PERIODS / lowest_hz) * rate_hz).ceil() as usize;
        let (block, mean_distances) = (BlockSums::default(), VecDeque::new());
        Self { level: 0.0, limit: 0.0, block_length, block, mean_distances }
    }

    pub fn block_length(&self) -> usize {
        self.block_length
    }

    /// Goes through `samples` to measure their noise, and back to their beginning.
    pub fn learn_noise(&mut self, samples: &[f64]) {
        self.rewind_to(samples);
        for &sample in samples.iter().filter(|sample| sample.is_finite()) {
            self.deviation(sample);
        }
        self.rewind_to(samples);
    }

    /// Takes the level at which `samples` begin, and keeps what it knows of the noise.
    pub fn rewind_to(&mut self, samples: &[f64]) {
        let readings = samples.iter().copied().filter(|sample| sample.is_finite());
        self.level = median(readings.take(self.block_length)).unwrap_or(self.level);
        self.block = BlockSums::default();
    }

    /// How far a finite `sample` is from the recent level, but no further than noise goes.
    #[inline]
    pub fn deviation(&mut self, sample: f64) -> f64 {
        let deviation = sample - self.level;
        let limited = lesser(greater(deviation, -self.limit), self.limit);
        self.level += limited * (1.0 / self.block_length as f64);
        self.block.samples += 1;
        self.block.distance += deviation.abs();
        self.block.limited_deviation += limited;
        if self.block.samples == self.block_length {
            self.end_block(sample);
        }
        limited
    }

    #[cold]
    fn end_block(&mut self, last_sample: f64) {
        let (block, length) = (std::mem::take(&mut self.block), self.block_length as f64);
        if block.limited_deviation.abs() >= STEP_SHARE * self.limit * length {
            self.level = last_sample;
        }
        self.mean_distances.push_front(block.distance / length);
        self.mean_distances.truncate(RECENT_BLOCKS);
        self.limit = LIMIT * self.mean_distances.iter().copied().fold(f64::INFINITY, f64::min);
    }
}
