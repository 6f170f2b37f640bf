//! Where a disturbance starts, stops or jumps. An average across that would fit one side at most,
//! and put the disturbance into the other.
//!
//! One end of the samples then lies on a side that the averages do not fit. Each end gets averages
//! of its own, and the change is where those of the last begin to fit better.

use super::Frequencies;
use super::average::{self, SynchronousAverage};
use super::residual::Residual;

/// An end is so long, or has so many periods if those are longer.
const END_SECONDS: f64 = 2.0;
const END_PERIODS: f64 = 5.0;
/// An end's own averages must leave so many times less power, in the quietest share of its pieces.
const CLEARLY_LESS: f64 = 10.0;
const QUIET_SHARE: f64 = 0.25;
/// Averages that differ only at the edges of a square wave each fit half of the samples better.
const CLEAR_MAJORITY: f64 = 0.3;

/// The place of the first sample after the change. `averages` are those of all the `samples`.
pub(super) fn find(
    samples: &[f64],
    averages: &[SynchronousAverage],
    frequencies: &Frequencies,
    rate_hz: f64,
) -> Option<usize> {
    let longest_period = frequencies.periodic_hz.iter().map(|hz| rate_hz / hz).reduce(f64::max)?;
    let length = (END_SECONDS * rate_hz).max(END_PERIODS * longest_period) as usize;
    let last_end = samples.len().checked_sub(length).filter(|&first| first > length)?;
    let left_of = |samples: &[f64], averages: &[SynchronousAverage], first: usize| {
        let mut residual = Residual::new(samples, longest_period, rate_hz);
        average::subtract(averages, &mut residual.values, first);
        residual.remove_drift(false);
        residual
    };
    // A train that is in step must not pass for a disturbance that has started.
    let sparing_trains = Frequencies { are_chosen: true, ..frequencies.clone() };
    let fit = |end: &[f64]| average::fit(end, &sparing_trains, rate_hz);
    let is_misfitted = |first: usize| {
        let end = &samples[first..][..length];
        let left = left_of(end, averages, first);
        let limit = left.power_at(QUIET_SHARE).unwrap_or(0.0) / CLEARLY_LESS;
        // Nothing leaves less than the noise, which spares most ends their fit.
        limit > left.noise().powi(2) / 2.0
            && left_of(end, &fit(end), 0).power_at(QUIET_SHARE).is_some_and(|own| own < limit)
    };
    if !is_misfitted(0) && !is_misfitted(last_end) {
        return None;
    }

    // An average reaches only forwards from its first sample, so the last end is seen backwards.
    let backwards = Vec::from_iter(samples.iter().rev().copied());
    let left_by_first = |count: usize, samples: &[f64]| {
        left_of(samples, &fit(&samples[..count.max(length)]), 0).values
    };
    let votes_between = |first: usize, last: usize| {
        let left_by_last = left_by_first(last, &backwards).into_iter().rev();
        Vec::from_iter(left_by_first(first, samples).into_iter().zip(left_by_last).map(vote))
    };
    // The averages of a mere end may lose their phase before the change.
    let rough = count_with_most(&votes_between(length, length));
    let votes = votes_between(rough, samples.len() - rough);
    let change = count_with_most(&votes);
    let (before, after) = votes.split_at(change);
    (majority(before) > CLEAR_MAJORITY && majority(after) < -CLEAR_MAJORITY).then_some(change)
}

/// 1 if the first end's averages leave less of a sample, and -1 if the last's do. Sizes do not
/// count, so that no vehicle decides.
fn vote((first, last): (f64, f64)) -> i32 {
    last.abs().partial_cmp(&first.abs()).map_or(0, |order| order as i32)
}

/// How many of the first `votes` have the greatest sum.
fn count_with_most(votes: &[i32]) -> usize {
    let (mut sum, mut best) = (0, (0, 0));
    for (count, vote) in (1..).zip(votes) {
        sum += vote;
        best = best.max((sum, count));
    }
    best.1
}

fn majority(votes: &[i32]) -> f64 {
    f64::from(votes.iter().sum::<i32>()) / votes.len().max(1) as f64
}

#[test]
fn the_edges_of_a_steady_square_wave_are_no_change() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (hz, rate_hz) in [(11.906, 2000.0), (10.0, 100.09)] {
        let frequencies = Frequencies { periodic_hz: vec![hz], ..Frequencies::default() };
        for block in 0..20 {
            let seconds = |row| 30.0 * f64::from(block) + f64::from(row) / rate_hz;
            let level = |row| (seconds(row) * hz + 0.137).fract().round() + 0.003 * rng.f64();
            let samples = Vec::from_iter((0..(30.0 * rate_hz) as u32).map(level));
            let averages = average::fit(&samples, &frequencies, rate_hz);
            assert_eq!(find(&samples, &averages, &frequencies, rate_hz), None, "{hz} Hz, {block}");
        }
    }
}
