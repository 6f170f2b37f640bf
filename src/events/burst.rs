//! Excursions from the baseline that follow each other closely, and the vehicles in them.

use std::ops::Range;

use super::axles::{self, AxleLimits, Point};
use super::background::Background;
use super::vehicle::{Axle, Vehicle};
use crate::model::{ChannelId, Nanos, Setup};
use crate::signal::filter::SPIKE_MILLIS;

/// An excursion lasts for as long as it stays above this share of the threshold.
pub(super) const END_SHARE: f64 = 0.5;
/// About how long a tyre presses on a gauge at highway speed. What is shorter, as clusters of spikes
/// are after the filters, must be higher in proportion.
const TYRE_CONTACT: Nanos = 10_000_000;
/// An excursion that is shorter than this may still be such a cluster, unless it has this strength.
/// Two such together must have it between them, as the axles of a light car do.
const BRIEF: Nanos = 2 * TYRE_CONTACT;
const SURE_STRENGTH: f64 = 1.7;
/// Beside an excursion that counts, one with this share of its strength is the same vehicle's.
const WEAK_SHARE: f64 = 0.7;
/// An excursion the other way is a rebound of the road, unless it has this share of the peak.
const LEAST_OPPOSITE_SHARE: f64 = 0.5;

/// What a sample is judged by.
#[derive(Clone, Copy)]
pub(super) struct Criteria {
    pub background: Background,
    /// The user's, if there is one. It takes the place of the background's.
    pub stated_threshold: Option<f64>,
}

impl Criteria {
    pub fn threshold(&self) -> f64 {
        self.stated_threshold.unwrap_or(self.background.threshold)
    }
}

/// Points in a row on one side of the baseline.
#[derive(Clone)]
struct Excursion {
    rows: Range<usize>,
    peak: Point,
    sum: f64,
    /// As they were at the peak.
    criteria: Criteria,
    /// In thresholds. Known once the excursion has ended.
    strength: f64,
}

impl Excursion {
    /// The strength that it needs to be a vehicle by itself.
    fn needed_strength(&self, interval: Nanos) -> f64 {
        let is_brief = (self.rows.len() as Nanos).saturating_mul(interval) < BRIEF;
        if is_brief && self.criteria.stated_threshold.is_none() { SURE_STRENGTH } else { 1.0 }
    }

    /// `interval` is the usual time between points.
    fn measure_strength(&self, interval: Nanos) -> f64 {
        let height = self.peak.value.abs() / self.criteria.threshold();
        let is_spike = self.rows.len() as f64 * interval as f64 / 1e6 < SPIKE_MILLIS;
        match self.criteria.stated_threshold {
            _ if is_spike => 0.0,
            Some(_) if height < 1.0 => 0.0,
            Some(_) => height,
            None => {
                let mean_over_contact = self.sum.abs() * interval as f64 / TYRE_CONTACT as f64;
                height.min(mean_over_contact / self.criteria.threshold())
            }
        }
    }
}

/// Collects points, and keeps those from the first excursion on.
#[derive(Default)]
pub(super) struct Burst {
    points: Vec<Point>,
    /// Those that are strong enough to be part of a vehicle.
    excursions: Vec<Excursion>,
    /// The one that the latest point is in. It may yet turn out to be noise.
    open: Option<Excursion>,
}

impl Burst {
    pub fn is_empty(&self) -> bool {
        self.open.is_none() && self.excursions.is_empty()
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    /// When its first excursion began.
    pub fn start(&self) -> Option<Nanos> {
        let first = self.excursions.first().or(self.open.as_ref())?;
        Some(self.points[first.rows.start].time)
    }

    /// The time of the latest point in an excursion.
    #[inline]
    pub fn latest_activity(&self) -> Option<Nanos> {
        match &self.open {
            Some(_) => self.points.last(),
            None => self.points.get(self.excursions.last()?.rows.end - 1),
        }
        .map(|point| point.time)
    }

    /// `interval` is the usual time between points.
    #[inline]
    pub fn push(&mut self, point: Point, criteria: &Criteria, interval: Nanos) {
        let is_out = point.value.abs() >= END_SHARE * criteria.threshold();
        match &mut self.open {
            Some(open) if is_out && (open.peak.value < 0.0) == (point.value < 0.0) => {
                open.rows.end += 1;
                open.sum += point.value;
                if point.value.abs() > open.peak.value.abs() {
                    (open.peak, open.criteria) = (point, *criteria);
                }
            }
            None if !is_out && self.excursions.is_empty() => self.points.clear(),
            None if !is_out => {}
            _ => {
                self.close_excursion(interval);
                let rows = self.points.len()..self.points.len() + 1;
                self.open = is_out.then_some(Excursion {
                    rows,
                    peak: point,
                    sum: point.value,
                    criteria: *criteria,
                    strength: 0.0,
                });
            }
        }
        self.points.push(point);
    }

    fn close_excursion(&mut self, interval: Nanos) {
        let Some(open) = self.open.take() else { return };
        let strength = open.measure_strength(interval);
        if strength >= WEAK_SHARE {
            self.excursions.push(Excursion { strength, ..open });
        }
    }

    /// Empties it. Excursions that are `join` or more apart go into different vehicles.
    pub fn take_vehicles(
        &mut self,
        channel: ChannelId,
        setup: &Setup,
        join: Nanos,
        interval: Nanos,
    ) -> Vec<Vehicle> {
        self.close_excursion(interval);
        let main = largest(&self.excursions).map(|it| (it.peak.value, it.strength));
        let (peak, strength) = main.unwrap_or_default();
        // A rebound must not tie one vehicle to the next.
        let is_rebound =
            |it: &Excursion| (-LEAST_OPPOSITE_SHARE..0.0).contains(&(it.peak.value / peak));
        let is_noise =
            |it: &Excursion| it.strength < it.needed_strength(interval).min(WEAK_SHARE * strength);
        self.excursions.retain(|it| !is_rebound(it) && !is_noise(it));
        let time = |row: usize| self.points[row].time;
        let groups =
            self.excursions.chunk_by(|a, b| time(b.rows.start) - time(a.rows.end - 1) < join);
        let vehicles =
            groups.filter_map(|group| self.vehicle(group, channel, setup, interval)).collect();
        self.excursions.clear();
        self.points.clear();
        vehicles
    }

    fn vehicle(
        &self,
        group: &[Excursion],
        channel: ChannelId,
        setup: &Setup,
        interval: Nanos,
    ) -> Option<Vehicle> {
        let rows = group.first()?.rows.start..group.last()?.rows.end;
        let main @ &Excursion { peak, criteria, .. } = largest(group)?;
        let strength: f64 = group.iter().map(|excursion| excursion.strength).sum();
        if strength < main.needed_strength(interval) || group.iter().all(|it| it.strength < 1.0) {
            return None;
        }
        let noise = WEAK_SHARE * criteria.background.threshold;
        let least = AxleLimits {
            height: criteria.stated_threshold.unwrap_or(noise),
            dip: noise.min(criteria.threshold()),
            sum: noise.min(criteria.threshold()) * TYRE_CONTACT as f64 / interval as f64,
        };
        let mut axles = axles::find(&self.points, rows.clone(), peak.value, least);
        if axles.is_empty() {
            axles.push(Axle { time: peak.time, peak: peak.value });
        }
        Some(Vehicle {
            channel,
            start: self.points[rows.start].time.min(axles.first()?.time),
            end: self.points[rows.end - 1].time.max(axles.last()?.time),
            axles,
            peak: peak.value,
            peak_time: peak.time,
            baseline: criteria.background.baseline_at(peak.time),
            setup: setup.clone(),
            flags: Vec::new(),
            speed_m_s: None,
        })
    }
}

fn largest(excursions: &[Excursion]) -> Option<&Excursion> {
    excursions.iter().max_by(|a, b| a.peak.value.abs().total_cmp(&b.peak.value.abs()))
}
