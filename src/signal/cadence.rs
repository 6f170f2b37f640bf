//! Telling a gap from a clock nudge, uneven timing and a change of rate.
//!
//! A step is a gap if it is more than half as long again as most steps on both sides of it. A
//! nudge is at most half a step, and a slower rate has steps like it on one side.

use std::collections::VecDeque;
use std::iter::repeat_n;

use crate::model::{NEIGHBOURS, Nanos, Run, TimeRange, keeps_pace};

/// So many equal steps in a row are a rate, whatever lies around them.
const REPEATS_OF_A_RATE: usize = 4;

/// Time without samples, from when one was due until the next came.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TimeGap {
    pub range: TimeRange,
    /// The usual step beside it.
    pub step: Nanos,
}

impl TimeGap {
    /// The time of the sample before it.
    pub fn after(self) -> Nanos {
        self.range.start - self.step
    }
}

/// The first or the last sample of a channel.
#[derive(Debug, Clone, Copy)]
pub struct EdgeSample {
    pub time: Nanos,
    /// The usual step there, unless all samples have one time.
    pub step: Option<Nanos>,
}

#[derive(Clone, Copy)]
struct Steps {
    from: Nanos,
    step: Nanos,
    repeats: usize,
}

/// Is given times in order, and finds each gap once it has seen what follows it.
#[derive(Default)]
pub struct Cadence {
    first: Option<EdgeSample>,
    last: Option<Nanos>,
    /// The latest judged steps, followed by those that wait to be judged against them.
    recent: VecDeque<Steps>,
    judged: usize,
    pub found: Vec<TimeGap>,
}

impl Cadence {
    pub fn push(&mut self, run: Run) {
        self.push_even(TimeRange::inclusive(run.first, run.last()), run.step, run.count);
    }

    /// Adds `count` times that fill `span`, each about `step` after the one before.
    pub fn push_even(&mut self, span: TimeRange, step: Nanos, count: usize) {
        self.first.get_or_insert(EdgeSample { time: span.start, step: None });
        if let Some(from) = self.last.replace(span.end - 1) {
            self.add(Steps { from, step: span.start - from, repeats: 1 });
        }
        self.add(Steps { from: span.start, step, repeats: count - 1 });
    }

    /// The usual step among the latest.
    pub fn step(&self) -> Option<Nanos> {
        median(one_by_one(self.recent.iter().rev()))
    }

    /// Judges the steps that are left, and returns the first sample and the last.
    pub fn finish(&mut self) -> Option<[EdgeSample; 2]> {
        while self.judged < self.recent.len() {
            self.judge_next();
        }
        Some([self.first?, EdgeSample { time: self.last?, step: self.step() }])
    }

    fn add(&mut self, steps: Steps) {
        match self.recent.back_mut() {
            _ if steps.repeats == 0 || steps.step == 0 => {}
            Some(latest) if latest.step == steps.step => latest.repeats += steps.repeats,
            _ => self.recent.push_back(steps),
        }
        if self.recent.len() - self.judged > NEIGHBOURS {
            self.judge_next();
        }
        if self.judged > NEIGHBOURS {
            self.recent.pop_front();
            self.judged -= 1;
        }
    }

    fn judge_next(&mut self) {
        if let Some(first @ EdgeSample { step: None, .. }) = &mut self.first {
            first.step = median(one_by_one(self.recent.iter()));
        }
        let index = self.judged;
        let Steps { from, step, repeats } = self.recent[index];
        self.judged += 1;
        let before = one_by_one(self.recent.range(..index).rev());
        let after = one_by_one(self.recent.range(index + 1..));
        if repeats >= REPEATS_OF_A_RATE
            || is_usual(step, before.clone())
            || is_usual(step, after.clone())
        {
            return;
        }
        let Some(usual) = median(before).or_else(|| median(after)) else { return };
        let starts = Run { first: from, step, count: repeats }.times();
        let ranges = starts.map(|from| TimeRange { start: from + usual, end: from + step });
        self.found.extend(ranges.map(|range| TimeGap { range, step: usual }));
    }
}

fn one_by_one<'a>(
    side: impl Iterator<Item = &'a Steps> + Clone,
) -> impl Iterator<Item = Nanos> + Clone {
    side.flat_map(|steps| repeat_n(steps.step, steps.repeats)).take(NEIGHBOURS)
}

/// A third of a side is enough, because recordings that overlap take turns at the long steps.
fn is_usual(step: Nanos, side: impl Iterator<Item = Nanos>) -> bool {
    let (alike, all) = side.fold((0, 0), |(alike, all), neighbour| {
        (alike + usize::from(keeps_pace(step, neighbour)), all + 1)
    });
    alike > 0 && 3 * alike >= all
}

fn median(steps: impl Iterator<Item = Nanos>) -> Option<Nanos> {
    let mut steps: Vec<_> = steps.collect();
    steps.sort_unstable();
    steps.get(steps.len().checked_sub(1)? / 2).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The gaps, as start and end, in times made of these steps and their repeats.
    fn gaps(steps: &[(Nanos, usize)]) -> Vec<(Nanos, Nanos)> {
        let (mut by_run, mut by_time) = (Cadence::default(), Cadence::default());
        let mut last = 0;
        for &(step, count) in [(0, 1)].iter().chain(steps) {
            let run = Run { first: last + step, step, count };
            by_run.push(run);
            run.times().for_each(|first| by_time.push(Run { first, step: 0, count: 1 }));
            last = run.last();
        }
        by_run.finish();
        by_time.finish();
        assert_eq!(by_run.found, by_time.found, "how times are cut into runs must not matter");
        by_run.found.iter().map(|gap| (gap.range.start, gap.range.end)).collect()
    }

    #[test]
    fn nudges_changes_of_rate_and_uneven_timing_are_no_gaps() {
        assert_eq!(gaps(&[(10, 50), (15, 1), (10, 50), (5, 1), (10, 50)]), []);
        assert_eq!(gaps(&[(10, 50), (700, 1), (1000, 50), (10, 50), (1000, 4), (10, 50)]), []);
        assert_eq!(gaps(&[(10, 50), (0, 30), (10, 1), (0, 1), (10, 1)]), []);
        assert_eq!(gaps(&[(1, 1), (1, 1), (8, 1)].repeat(40)), []);
        let mut random = fastrand::Rng::with_seed(1);
        assert_eq!(gaps(&Vec::from_iter((0..5000).map(|_| (random.i64(80..=120), 1)))), []);
    }

    #[test]
    fn one_missing_sample_is_a_gap_wherever_it_is() {
        assert_eq!(
            gaps(&[(20, 1), (10, 50), (20, 1), (10, 50), (20, 1)]),
            [(10, 20), (530, 540), (1050, 1060)]
        );
    }

    #[test]
    fn gaps_close_together_do_not_hide_each_other() {
        assert_eq!(
            gaps(&[(10, 50), (100, 2), (90, 1), (10, 50)]),
            [(510, 600), (610, 700), (710, 790)]
        );
    }

    #[test]
    fn a_gap_at_a_change_of_rate_starts_when_the_old_rate_was_due() {
        assert_eq!(gaps(&[(10, 50), (1000, 1), (100, 50)]), [(510, 1500)]);
    }
}
