//! A signal as the means of short blocks, which lie on one grid whatever its rate and its jitter.

use crate::model::{Nanos, TimeRange};

/// Short enough for the tandem of a fast truck, which takes 30 ms.
const SHORTEST: Nanos = 4_000_000;

/// The means of the line through the readings. Blocks are counted from the epoch, so that no mean
/// depends on where reading began.
pub struct BlockMeans {
    pub length: Nanos,
    means: Vec<f64>,
    /// The end of the block that is not complete, and its area up to the latest reading.
    open_end: Nanos,
    area: f64,
    latest: (Nanos, f64),
}

impl BlockMeans {
    /// Blocks are doubled until a sample has two to four, which bounds a slow channel's work. The
    /// quarter more keeps usual rates away from where the length changes.
    pub fn length_for(interval: Nanos) -> Nanos {
        SHORTEST << (interval / (2 * SHORTEST + SHORTEST / 4)).max(1).ilog2()
    }

    /// The blocks begin at `start` with a level `value`.
    pub fn new(length: Nanos, start: Nanos, value: f64) -> Self {
        Self {
            length,
            means: Vec::new(),
            open_end: start + length,
            area: 0.0,
            latest: (start, value),
        }
    }

    pub fn latest(&self) -> (Nanos, f64) {
        self.latest
    }

    #[inline]
    pub fn push(&mut self, time: Nanos, value: f64) {
        while time >= self.open_end {
            let (from, level) = self.latest;
            let share = (self.open_end - from) as f64 / (time - from) as f64;
            self.extend_to(self.open_end, level + share * (value - level));
            self.means.push(std::mem::take(&mut self.area) / self.length as f64);
            self.open_end += self.length;
        }
        self.extend_to(time, value);
    }

    /// The same as pushing each of `values`, which are finite and follow the latest `step` apart.
    pub fn push_evenly(&mut self, step: Nanos, mut values: &[f64]) {
        let in_block = (self.length / step).max(1) as usize;
        while let Some((&next, rest)) = values.split_first() {
            self.push(self.latest.0 + step, next);
            let rest = self.push_whole_blocks(step, rest);
            let (time, first) = self.latest;
            let fits = |count: &usize| *count as Nanos * step < self.open_end - time;
            let count = Some(in_block).filter(fits).unwrap_or(in_block - 1);
            let count = Some(count).filter(fits).unwrap_or(0).min(rest.len());
            let (within, later) = rest.split_at(count);
            if let Some(&last) = within.last() {
                self.area += (within.iter().sum::<f64>() + (first - last) / 2.0) * step as f64;
                self.latest = (time + count as Nanos * step, last);
            }
            values = later;
        }
    }

    /// Where each block has the same samples at the same places, all share their weights. Returns
    /// the values that are left, which are all if that is not so.
    fn push_whole_blocks<'a>(&mut self, step: Nanos, values: &'a [f64]) -> &'a [f64] {
        let (count, into_block) = (self.length / step, self.latest.0 + self.length - self.open_end);
        if into_block >= step || count < 2 || count * step != self.length {
            return values;
        }
        let (into_block, step) = (into_block as f64, step as f64);
        let (weight_before, per_nano) =
            (into_block.powi(2) / (2.0 * step), 1.0 / self.length as f64);
        let blocks = values.chunks_exact(count as usize);
        let (rest, passed) = (blocks.remainder(), blocks.len() as Nanos * self.length);
        let (mut first, mut area) = (self.latest.1, self.area);
        // The last of each chunk is the first sample of the next block.
        self.means.extend(blocks.map(|chunk| {
            let (before, last) = (chunk[chunk.len() - 2], chunk[chunk.len() - 1]);
            let up_to_last = area + (chunk.iter().sum::<f64>() + (first - last) / 2.0) * step;
            (first, area) = (last, into_block * last + weight_before * (before - last));
            (up_to_last - area) * per_nano
        }));
        (self.latest, self.area) = ((self.latest.0 + passed, first), area);
        self.open_end += passed;
        rest
    }

    #[inline]
    fn extend_to(&mut self, time: Nanos, value: f64) {
        let (from, level) = std::mem::replace(&mut self.latest, (time, value));
        self.area += 0.5 * (level + value) * (time - from) as f64;
    }

    /// The time that the complete blocks cover.
    pub fn span(&self) -> TimeRange {
        let end = self.open_end - self.length;
        TimeRange { start: end - self.means.len() as Nanos * self.length, end }
    }

    /// The means of the blocks that begin in `range`, with the start of the first.
    pub fn within(&self, range: TimeRange) -> (Nanos, &[f64]) {
        let span = self.span();
        let [first, end] = [range.start, range.end.max(range.start)].map(|time| {
            let elapsed = time.clamp(span.start, span.end) - span.start;
            elapsed.unsigned_abs().div_ceil(self.length.unsigned_abs()) as usize
        });
        (span.start + first as Nanos * self.length, &self.means[first..end])
    }

    pub fn forget_before(&mut self, time: Nanos) {
        let old = self.within(TimeRange { start: 0, end: time }).1.len();
        // Waiting for a good share keeps the moving of the others linear in time.
        if 4 * old > self.means.len() {
            self.means.drain(..old);
        }
    }
}

#[test]
fn even_samples_give_the_means_that_single_ones_do() {
    let mut rng = fastrand::Rng::with_seed(1);
    for step in [100_000, 454_545, 500_000, 2_000_000, 4_000_000, 10_000_000] {
        let values = Vec::from_iter((0..1000).map(|_| rng.f64()));
        let [mut evenly, mut singly] = [(); 2].map(|()| BlockMeans::new(SHORTEST, 0, 0.5));
        [&mut evenly, &mut singly].into_iter().for_each(|it| it.push(123_456, 0.5));
        values.chunks(333).for_each(|chunk| evenly.push_evenly(step, chunk));
        (1..).zip(values).for_each(|(place, value)| singly.push(123_456 + place * step, value));
        assert_eq!((evenly.span(), evenly.latest), (singly.span(), singly.latest));
        assert!(
            evenly.means.iter().zip(singly.means).all(|(a, b)| (a - b).abs() < 1e-12),
            "{step}"
        );
    }
}
