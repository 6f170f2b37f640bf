//! How much must be read around a range for the filters to have settled within it.

use std::f64::consts::{PI, SQRT_2};

use super::biquad::{LONGEST_HOLE_SECONDS, NOTCH_Q, TIME_CONSTANTS};
use super::periodic;
use super::spikes;
use super::zero::Zero;
use crate::model::{FilterPlan, FilterStage, Filters, MINUTE, Nanos, SECOND, Spikes, TimeRange};
use crate::signal::segments;

/// A Butterworth filter settles more slowly as its cutoff nears half the rate, which is not known
/// before the rows are read. These are the factors at the highest cutoff, and at a fifth of the rate.
const SLOWER_AT_HIGHEST: f64 = 9.2;
const SLOWER_AT_A_FIFTH: f64 = 1.35;
/// A high-pass filter is rarely above that fifth, so no more than this is read in case it is.
const MOST_SECONDS_IN_CASE: f64 = 10.0;
/// Covers the reach of the despiker.
const SPARE_SECONDS: f64 = 0.1;

/// Filters are chosen from probes of this length, each of which counts for so long after its end.
pub(super) const PROBE_LENGTH: Nanos = 8 * SECOND;
pub(super) const CHOICE_MEMORY: Nanos = 150 * SECOND;
pub(super) const LOWEST_CHOSEN_PERIODIC_HZ: f64 = 1.0;
pub(super) const LOWEST_CHOSEN_NOTCH_HZ: f64 = 20.0;

/// No choice needs wider margins than these filters.
pub(super) fn slowest_choice() -> Filters {
    Filters {
        replace_spikes: Some(Spikes::Both),
        periodic_hz: vec![LOWEST_CHOSEN_PERIODIC_HZ],
        notch_hz: vec![LOWEST_CHOSEN_NOTCH_HZ],
        ..Filters::default()
    }
}

/// The time that a stage with a biquad is given to settle in.
pub(super) fn settling_seconds(stage: FilterStage) -> f64 {
    let butterworth = |hz: f64| TIME_CONSTANTS * SQRT_2 / (2.0 * PI * hz);
    match stage {
        FilterStage::Notch(hz) => TIME_CONSTANTS * NOTCH_Q / (PI * hz),
        FilterStage::Lowpass(hz) => SLOWER_AT_HIGHEST * butterworth(hz),
        FilterStage::Highpass(hz) => {
            let in_case = (SLOWER_AT_HIGHEST * butterworth(hz)).min(MOST_SECONDS_IN_CASE);
            in_case.max(SLOWER_AT_A_FIFTH * butterworth(hz))
        }
        FilterStage::ReplaceSpikes(_)
        | FilterStage::Despike(_)
        | FilterStage::Periodic(_)
        | FilterStage::Zero => 0.0,
    }
}

/// The rows that are filtered to give the values in `range`. Each stage needs its own margin
/// around that of the next.
pub(super) fn with_margins(filters: &Filters, range: TimeRange) -> TimeRange {
    if filters.is_empty() || range.is_empty() {
        return range;
    }
    let zeroing = if filters.zero { Zero::reach() } else { 0 };
    if filters.is_automatic {
        // Where reading begins, a probe is taken as at the start of a segment. It must be forgotten.
        let probes = MINUTE + CHOICE_MEMORY + PROBE_LENGTH + SECOND;
        let needed = with_margins(&slowest_choice(), range).union(range.widened(probes, 0));
        return needed.widened(zeroing, zeroing);
    }
    let replacing = filters.replace_spikes.map_or(0.0, |_| spikes::REACH_SECONDS);
    let averaging = periodic::reach_seconds(&filters.periodic_hz);
    let settling = filters.stages().map(settling_seconds).fold(0.0, f64::max);
    let seconds = SPARE_SECONDS + replacing + averaging + settling + LONGEST_HOLE_SECONDS;
    let margin = ((seconds * 1e9) as Nanos).saturating_add(zeroing);
    range.widened(margin, margin)
}

/// The rows that are filtered, and those that decide their rate.
pub fn with_rate_margins(filters: &Filters, range: TimeRange) -> TimeRange {
    if filters.is_empty() { range } else { segments::with_margins(with_margins(filters, range)) }
}

/// The same for all channels at once.
pub fn with_widest_margins(plan: &FilterPlan, range: TimeRange) -> TimeRange {
    plan.all().map(|filters| with_rate_margins(filters, range)).fold(range, TimeRange::union)
}
