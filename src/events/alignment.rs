//! Laying what one gauge saw over what another did.

use super::vehicle::{Axle, Vehicle};
use crate::model::Nanos;

/// An axle may be off its place by this share of the shortest distance between two.
const TOLERANCE: f64 = 0.25;
/// What noise makes of a perfect fit.
const LEAST_MISFIT: f64 = 0.002;
/// The same for a single axle, which has only its length to be compared by.
const LEAST_MISFIT_OF_ONE: f64 = 0.02;
/// An axle that only one gauge saw, or a difference in length, counts so much less than one in timing.
const ROUGH_WEIGHT: f64 = 0.05;

pub(super) struct Alignment {
    /// How much later the other gauge saw it.
    pub delay_seconds: f64,
    /// How much the two differ, as a share of the vehicle's length.
    pub misfit: f64,
}

impl Alignment {
    /// `None` unless more than half of the axles match. Either gauge may have missed one.
    pub fn of(ours: &Vehicle, theirs: &Vehicle) -> Option<Self> {
        let beginnings = [(1, 0), (0, 1), (0, 0)].into_iter();
        let rough = beginnings
            .filter_map(|(a, b)| Some(theirs.axles.get(b)?.time - ours.axles.get(a)?.time));
        let delays = rough
            .map(|rough| delays_near(rough, &ours.axles, &theirs.axles))
            .max_by_key(Vec::len)?;
        let matched_share = delays.len() as f64 / ours.axles.len().max(theirs.axles.len()) as f64;

        let delay = delays.iter().sum::<f64>() / delays.len() as f64;
        let worst = delays.iter().map(|own| (own - delay).abs()).fold(0.0, f64::max);
        let [length, other_length] = [ours, theirs].map(|it| it.span().length() as f64);
        let rough_misfit = 1.0 - matched_share + (length / other_length).ln().abs();
        let least = if delays.len() == 1 { LEAST_MISFIT_OF_ONE } else { LEAST_MISFIT };
        let misfit = least + 2.0 * worst / length + ROUGH_WEIGHT * rough_misfit;
        (matched_share > 0.5).then_some(Self { delay_seconds: delay / 1e9, misfit })
    }
}

/// The delay of each of `ours` that has a match at about `rough`.
fn delays_near(rough: Nanos, ours: &[Axle], theirs: &[Axle]) -> Vec<f64> {
    let steps = ours.array_windows().map(|[front, back]| back.time - front.time);
    let tolerance = steps.min().map_or(0, |step| (TOLERANCE * step as f64) as Nanos);
    let delays = ours.iter().filter_map(|axle| {
        let earliest = axle.time + rough - tolerance;
        let delay =
            theirs.get(theirs.partition_point(|other| other.time < earliest))?.time - axle.time;
        (delay <= rough + tolerance).then_some(delay as f64)
    });
    delays.collect()
}
