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
    let change_between = |first: usize, last: usize| {
        let mut left_by_last = left_by_first(last, &backwards);
        left_by_last.reverse();
        count_while_less(&left_by_first(first, samples), &left_by_last)
    };
    // The averages of a mere end may lose their phase before the change.
    let rough = change_between(length, length);
    let change = change_between(rough, samples.len() - rough);
    (1..samples.len()).contains(&change).then_some(change)
}

/// For how many values `own` is mostly the smaller. Each has one vote, so that no vehicle decides.
fn count_while_less(own: &[f64], other: &[f64]) -> usize {
    let (mut lead, mut best) = (0, (0, 0));
    for (count, (own, other)) in (1..).zip(own.iter().zip(other)) {
        lead += other.abs().partial_cmp(&own.abs()).map_or(0, |order| order as isize);
        best = best.max((lead, count));
    }
    best.1
}
