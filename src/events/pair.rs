//! Speed, from the time that a vehicle's axles take between two gauges.

use std::collections::VecDeque;

use super::alignment::Alignment;
use super::options::GaugePair;
use super::vehicle::{Pairing, Vehicle};
use crate::model::Nanos;

const FASTEST_M_S: f64 = 100.0;
/// A match that would make a vehicle shorter than this is with another vehicle.
const SHORTEST_WHEELBASE_M: f64 = 1.0;
/// How many vehicles of the second gauge are tried, on each side of the one at the first.
const CANDIDATES: usize = 16;
/// A match is taken only if any other is so many times as doubtful.
const CLEAR_LEAD: f64 = 1.3;

pub(super) struct PairMatcher {
    pub gauges: GaugePair,
    /// The recent vehicles of the second gauge that have no match yet, in order.
    at_second: VecDeque<Vehicle>,
}

impl PairMatcher {
    pub fn new(gauges: GaugePair) -> Self {
        Self { gauges, at_second: VecDeque::new() }
    }

    pub fn add_at_second(&mut self, vehicle: &Vehicle) {
        self.at_second.push_back(vehicle.clone());
    }

    pub fn forget_before(&mut self, time: Nanos) {
        let oldest = time - self.gauges.longest_delay();
        while self.at_second.pop_front_if(|vehicle| vehicle.end < oldest).is_some() {}
    }

    /// If the second gauge saw `vehicle` too, and it is clear when.
    pub fn take_match(&mut self, vehicle: &Vehicle) -> Option<Pairing> {
        let place = self.at_second.partition_point(|other| other.start < vehicle.start);
        let near = self.at_second.iter().enumerate().skip(place.saturating_sub(CANDIDATES));
        let candidates = near.take(2 * CANDIDATES).filter_map(|(index, other)| {
            let alignment = Alignment::of(vehicle, other)?;
            let speed_m_s = self.gauges.metres_apart / alignment.delay_seconds;
            is_plausible(vehicle, other, speed_m_s).then(|| (doubt(&alignment), index, speed_m_s))
        });
        let mut candidates: Vec<_> = candidates.collect();
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
        let &(least_doubt, index, speed_m_s) = candidates.first()?;
        if candidates.get(1).is_some_and(|next| next.0 < CLEAR_LEAD * least_doubt) {
            return None;
        }
        Some(Pairing { speed_m_s, start_at_second: self.at_second.remove(index)?.start })
    }
}

fn is_plausible(vehicle: &Vehicle, other: &Vehicle, speed_m_s: f64) -> bool {
    let is_long_enough = match vehicle.axles[..] {
        [first, .., last] => {
            speed_m_s.abs() * (last.time - first.time) as f64 / 1e9 >= SHORTEST_WHEELBASE_M
        }
        _ => true,
    };
    (GaugePair::SLOWEST_M_S..=FASTEST_M_S).contains(&speed_m_s.abs())
        && (is_long_enough || other.span().overlaps(vehicle.span()))
}

/// Cars look much alike, so of two that fit equally well the nearer one is preferred.
fn doubt(alignment: &Alignment) -> f64 {
    alignment.misfit * alignment.delay_seconds.abs().sqrt()
}
