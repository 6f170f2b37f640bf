//! Speed, from the time that a vehicle's axles take between two gauges.

use std::collections::VecDeque;

use super::options::GaugePair;
use super::vehicle::{Axle, Vehicle};
use crate::model::{Nanos, SECOND};

const SLOWEST_M_S: f64 = 0.5;
const FASTEST_M_S: f64 = 100.0;
/// A match that would make a vehicle shorter than this is with another vehicle.
const SHORTEST_WHEELBASE_M: f64 = 1.0;
/// An axle may be off its place by this share of the distance to its nearest neighbour.
const TOLERANCE: f64 = 0.25;
/// How many vehicles of the second gauge are tried, on each side of the one at the first.
const CANDIDATES: usize = 16;
/// A vehicle is taken to have gone from the second gauge to the first only if that delay is so
/// many times shorter.
const BACKWARD_PENALTY: f64 = 4.0;

pub(super) struct Pairing {
    pub gauges: GaugePair,
    /// The recent vehicles of the second gauge, in order.
    at_second: VecDeque<Vehicle>,
}

/// One way to lay a vehicle over what the second gauge saw.
struct Alignment {
    matched_share: f64,
    delay_seconds: f64,
}

impl Pairing {
    pub fn new(gauges: GaugePair) -> Self {
        Self { gauges, at_second: VecDeque::new() }
    }

    /// How long the slowest vehicle takes between the gauges.
    pub fn longest_delay(&self) -> Nanos {
        (self.gauges.metres_apart / SLOWEST_M_S * SECOND as f64) as Nanos
    }

    pub fn add_at_second(&mut self, vehicle: &Vehicle) {
        self.at_second.push_back(vehicle.clone());
    }

    pub fn forget_before(&mut self, time: Nanos) {
        let oldest = time - self.longest_delay();
        while self.at_second.pop_front_if(|vehicle| vehicle.end < oldest).is_some() {}
    }

    /// In metres a second, if the second gauge saw the vehicle too.
    pub fn speed_of(&self, vehicle: &Vehicle) -> Option<f64> {
        let place = self.at_second.partition_point(|other| other.start < vehicle.start);
        let near =
            self.at_second.iter().skip(place.saturating_sub(CANDIDATES)).take(2 * CANDIDATES);
        let plausible = near.filter_map(|other| {
            let alignment = align(&vehicle.axles, &other.axles)?;
            let speed = self.gauges.metres_apart / alignment.delay_seconds.abs();
            let seconds = (vehicle.axles.last()?.time - vehicle.axles.first()?.time) as f64 / 1e9;
            let is_long_enough =
                vehicle.axles.len() == 1 || speed * seconds >= SHORTEST_WHEELBASE_M;
            let is_plausible = (SLOWEST_M_S..=FASTEST_M_S).contains(&speed)
                && (is_long_enough || other.span().overlaps(vehicle.span()));
            is_plausible.then_some(alignment.delay_seconds)
        });
        let distance = |delay: &f64| delay.max(-delay * BACKWARD_PENALTY);
        let delay = plausible.min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        Some(self.gauges.metres_apart / delay)
    }
}

/// The best alignment, if it matches more than half of the axles. Either gauge may have missed one.
fn align(ours: &[Axle], theirs: &[Axle]) -> Option<Alignment> {
    let steps = ours.array_windows().map(|[front, back]| back.time - front.time);
    let tolerance = steps.min().map_or(Nanos::MAX, |step| (TOLERANCE * step as f64) as Nanos);
    let with_delay = |delay: Nanos| {
        let delays = ours.iter().filter_map(|axle| {
            let earliest = (axle.time + delay).saturating_sub(tolerance);
            let other = theirs.get(theirs.partition_point(|other| other.time < earliest))?;
            Some(other.time - axle.time).filter(|own| (own - delay).abs() <= tolerance)
        });
        let delays: Vec<_> = delays.collect();
        Alignment {
            matched_share: delays.len() as f64 / ours.len().max(theirs.len()) as f64,
            delay_seconds: delays.iter().sum::<Nanos>() as f64 / delays.len() as f64 / 1e9,
        }
    };
    let beginnings = [(1, 0), (0, 1), (0, 0)].into_iter();
    let delays =
        beginnings.filter_map(|(our, their)| Some(theirs.get(their)?.time - ours.get(our)?.time));
    let best = delays.map(with_delay).max_by(|a, b| a.matched_share.total_cmp(&b.matched_share));
    best.filter(|best| best.matched_share > 0.5)
}
