//! Excursions from the baseline that follow each other closely, and the vehicles in them.

use super::axles::{self, Point};
use super::excursion::{Criteria, END_SHARE, Excursion, WEAK_SHARE};
use super::vehicle::{Axle, Vehicle};
use crate::model::{ChannelId, Nanos, Setup, TimeRange};

/// An excursion the other way is a rebound of the road, unless it has this share of the peak.
const LEAST_OPPOSITE_SHARE: f64 = 0.5;

/// Collects points, and keeps those from the first excursion on.
#[derive(Default)]
pub(super) struct Burst {
    points: Vec<Point>,
    /// Those that are strong enough to be part of a vehicle.
    excursions: Vec<Excursion>,
    /// The one that the latest point is in. It may yet turn out to be noise.
    open: Option<Excursion>,
    /// The time of the latest point in any of these.
    last_active: Option<Nanos>,
}

impl Burst {
    pub fn len(&self) -> usize {
        self.points.len()
    }

    /// From the first point in an excursion to the latest, unless it has none.
    pub fn span(&self) -> Option<TimeRange> {
        let first = self.excursions.first().or(self.open.as_ref())?;
        let last = self.open.as_ref().or(self.excursions.last())?;
        Some(self.span_of(first, last))
    }

    #[inline]
    pub fn has_paused(&self, now: Nanos, length: Nanos) -> bool {
        self.last_active.is_some_and(|time| now - time >= length)
    }

    fn span_of(&self, first: &Excursion, last: &Excursion) -> TimeRange {
        TimeRange::inclusive(
            self.points[first.rows.start].time,
            self.points[last.rows.end - 1].time,
        )
    }

    #[inline]
    pub fn push(&mut self, point: Point, criteria: &Criteria) {
        let is_out = point.value.abs() >= END_SHARE * criteria.threshold();
        match &mut self.open {
            Some(open) if is_out && (open.peak.value < 0.0) == (point.value < 0.0) => {
                open.add(point, criteria);
            }
            None if !is_out && self.excursions.is_empty() => self.points.clear(),
            None if !is_out => {}
            _ => {
                self.close_excursion();
                self.open = is_out.then(|| Excursion::new(self.points.len(), point, criteria));
            }
        }
        self.points.push(point);
        if is_out {
            self.last_active = Some(point.time);
        }
    }

    fn close_excursion(&mut self) {
        self.excursions.extend(self.open.take().filter(|open| open.strength() >= WEAK_SHARE));
        self.last_active = self.span().map(|span| span.end - 1);
    }

    /// Ends it, and forgets the excursions that `is_artifact` picks by their span and their peak.
    pub fn end_without(&mut self, is_artifact: impl Fn(TimeRange, f64) -> bool) {
        self.close_excursion();
        let mut excursions = std::mem::take(&mut self.excursions);
        excursions.retain(|it| !is_artifact(self.span_of(it, it), it.peak.value));
        self.excursions = excursions;
    }

    /// Empties one that has ended. Excursions that are `join` or more apart go into different vehicles.
    pub fn take_vehicles(
        &mut self,
        channel: ChannelId,
        setup: &Setup,
        join: Nanos,
    ) -> Vec<Vehicle> {
        let mut excursions = std::mem::take(&mut self.excursions);
        let main = largest(&excursions).map(|it| (it.peak.value, it.strength()));
        let (peak, strength) = main.unwrap_or_default();
        // Neither of these may tie one vehicle to the next.
        let is_rebound =
            |it: &Excursion| (-LEAST_OPPOSITE_SHARE..0.0).contains(&(it.peak.value / peak));
        let is_noise =
            |it: &Excursion| it.strength() < it.needed_strength().min(WEAK_SHARE * strength);
        excursions.retain(|it| !is_rebound(it) && !is_noise(it));

        let time = |row: usize| self.points[row].time;
        let groups = excursions.chunk_by(|a, b| time(b.rows.start) - time(a.rows.end - 1) < join);
        let vehicles = groups.filter_map(|group| self.vehicle(group, channel, setup)).collect();
        self.points.clear();
        self.last_active = None;
        vehicles
    }

    fn vehicle(&self, group: &[Excursion], channel: ChannelId, setup: &Setup) -> Option<Vehicle> {
        let (first, last, main) = (group.first()?, group.last()?, largest(group)?);
        if joint_strength(group) < main.needed_strength() {
            return None;
        }
        let (rows, peak) = (first.rows.start..last.rows.end, main.peak);
        let mut axles = axles::find(&self.points, rows, peak.value, main.axle_limits());
        if axles.is_empty() {
            axles.push(Axle { time: peak.time, peak: peak.value });
        }
        let span = self.span_of(first, last);
        Some(Vehicle {
            channel,
            start: span.start.min(axles.first()?.time),
            end: (span.end - 1).max(axles.last()?.time),
            axles,
            peak: peak.value,
            peak_time: peak.time,
            baseline: main.criteria.background.baseline_at(peak.time),
            setup: setup.clone(),
            flags: Vec::new(),
            pairing: None,
        })
    }
}

fn largest(excursions: &[Excursion]) -> Option<&Excursion> {
    excursions.iter().max_by(|a, b| a.peak.value.abs().total_cmp(&b.peak.value.abs()))
}

/// The two axles of a light car can make it sure together. Any number of weak ones cannot.
fn joint_strength(group: &[Excursion]) -> f64 {
    let mut strengths: Vec<_> = group.iter().map(Excursion::strength).collect();
    strengths.sort_by(|a, b| b.total_cmp(a));
    match strengths[..] {
        // Not `hypot`, which needs glibc 2.35.
        [strongest, next, ..] if strongest >= 1.0 => (strongest.powi(2) + next.powi(2)).sqrt(),
        _ => strengths.first().copied().unwrap_or(0.0),
    }
}
