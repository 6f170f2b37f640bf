//! What is said of a channel once it has been searched.

use std::sync::Arc;

use jiff::tz::TimeZone;

use super::criteria::Criteria;
use super::trace::Trace;
use super::vehicle::Vehicle;
use crate::job::{Notice, NoticeKind, Severity};
use crate::model::{Calibration, ChannelId, Nanos, Rfc3339, TimeRange, counted, significant};
use crate::signal::filter::FilteredBatch;

/// Dense traffic alone raises the threshold by less than this factor.
const UNCLEAR_RISE: f64 = 3.0;
/// A signal that sways by so many times the noise of its samples is more than noise.
const RESTLESS_SWAY: f64 = 10.0;

pub(super) struct ChannelTally {
    range: TimeRange,
    /// Whether the channel is the first of a pair.
    pub has_speeds: bool,
    vehicles: u64,
    with_speed: u64,
    /// The backgrounds before this time have been noted.
    noted_before: Nanos,
    /// One for each calibration in turn. There is none if nothing was searched.
    thresholds: Vec<Thresholds>,
    was_too_slow: bool,
    has_varied: bool,
    /// The first time at which a steady wave passed for the noise.
    wave: Option<Nanos>,
}

/// The thresholds that a channel was judged by under one calibration.
struct Thresholds {
    calibration: Arc<Calibration>,
    lowest: f64,
    /// Each with its time: the highest of all, and the highest where the signal never came to rest.
    highest: (f64, Nanos),
    highest_restless: Option<(f64, Nanos)>,
}

impl ChannelTally {
    pub fn new(range: TimeRange, has_speeds: bool) -> Self {
        Self {
            range,
            has_speeds,
            vehicles: 0,
            with_speed: 0,
            noted_before: range.start,
            thresholds: Vec::new(),
            was_too_slow: false,
            has_varied: false,
            wave: None,
        }
    }

    pub fn count(&mut self, vehicle: &Vehicle) {
        self.vehicles += 1;
        self.with_speed += u64::from(vehicle.pairing.is_some());
    }

    pub fn add_too_slow(&mut self, rows: &FilteredBatch) {
        self.was_too_slow |= !rows.raw.samples.within(self.range).is_empty();
    }

    /// Notes the backgrounds of `trace` up to `end`.
    pub fn add_searched(&mut self, trace: &Trace, end: Nanos, criteria: Criteria) {
        let new = TimeRange { start: self.noted_before, end: end.min(self.range.end) };
        let new = new.intersect(trace.span());
        for (stretch, background) in trace.window.backgrounds(new).filter(|_| !new.is_empty()) {
            let time = stretch.start.max(new.start);
            let here = (criteria.threshold(background), time);
            let calibration = &trace.window.calibration;
            if self.thresholds.last().is_none_or(|last| last.calibration != *calibration) {
                let (calibration, lowest) = (Arc::clone(calibration), here.0);
                self.thresholds.push(Thresholds {
                    calibration,
                    lowest,
                    highest: here,
                    highest_restless: None,
                });
            }
            let is_more_than_noise = |deviation: f64| {
                criteria.stated_threshold.is_none()
                    && deviation > RESTLESS_SWAY * background.converter_step
                    && deviation > RESTLESS_SWAY * trace.unfiltered_noise(time)
            };
            let is_restless = is_more_than_noise(background.sway)
                && background.sway > background.threshold / (2.0 * RESTLESS_SWAY);
            let is_wave = || is_more_than_noise(background.noise) && trace.has_spared_wave(time);
            self.wave = self.wave.or_else(|| (!is_restless && is_wave()).then_some(time));
            self.thresholds.iter_mut().rev().take(1).for_each(|it| it.add(here, is_restless));
            self.has_varied |= background.noise + background.converter_step > 0.0;
            self.noted_before = stretch.end.min(trace.window.span.end);
        }
    }

    pub fn notices(&self, id: ChannelId, zone: &TimeZone) -> Vec<Notice> {
        let slow = format!("{id} was passed over where it is too slow to show a vehicle");
        let mut notices = Vec::from_iter(self.was_too_slow.then(|| Notice::summary(slow)));
        let unclear = self.thresholds.iter().filter_map(|it| it.unclear(self.vehicles == 0));
        let unclear = unclear.min_by_key(|&(severity, _)| std::cmp::Reverse(severity));
        if let Some((severity, time)) = unclear {
            let time = Rfc3339(time).in_zone(zone);
            let cause = match severity {
                Severity::Attention => "the signal never rests, and so cannot be told from noise",
                _ => "the baseline was unclear",
            };
            let message = format!("{id}: vehicles may be missing near {time}, where {cause}");
            notices.push(Notice::new(severity, NoticeKind::UnclearBaseline, message));
        }
        if let Some(time) = self.wave {
            let message = format!(
                "{id}: vehicles and axles may be missing from {}, where a steady wave raises the \
                 threshold",
                Rfc3339(time).in_zone(zone)
            );
            notices.push(Notice::attention(NoticeKind::SteadyWave, message));
        }
        // A count of none would pass for an empty road.
        let is_untold =
            self.vehicles == 0 && notices.iter().any(|it| it.severity() == Severity::Attention);
        let is_stuck = self.vehicles == 0 && !self.has_varied && notices.is_empty();
        if !self.thresholds.is_empty() && is_stuck {
            let message = format!("{id} shows no vehicle and no noise: it may be dead or clipping");
            notices.push(Notice::warning(NoticeKind::NotSearched, message));
        } else if !self.thresholds.is_empty() && !is_untold {
            notices.insert(0, Notice::summary(format!("{id}: {}", self.summary())));
        } else if notices.is_empty() {
            let message = format!("{id} was not searched: it has too few readings for a baseline");
            notices.push(Notice::attention(NoticeKind::NotSearched, message));
        }
        notices.into_iter().map(|notice| notice.about(id.channel)).collect()
    }

    fn summary(&self) -> String {
        let mut by_unit = Vec::<(Option<&str>, f64, f64)>::new();
        for Thresholds { calibration, lowest, highest, .. } in &self.thresholds {
            match by_unit.iter_mut().find(|known| known.0 == calibration.known_unit()) {
                Some((_, low, high)) => (*low, *high) = (low.min(*lowest), high.max(highest.0)),
                None => by_unit.push((calibration.known_unit(), *lowest, highest.0)),
            }
        }
        let in_words = |(unit, lowest, highest): (Option<&str>, f64, f64)| {
            let [low, high] = [lowest, highest].map(|threshold| significant(threshold, 3));
            let unit = unit.map(|unit| format!(" {unit}")).unwrap_or_default();
            if low == high { format!("{low}{unit}") } else { format!("{low} to {high}{unit}") }
        };
        let thresholds = Vec::from_iter(by_unit.into_iter().map(in_words)).join(", and ");
        let speeds = self.has_speeds.then(|| format!(", {} with a speed", self.with_speed));
        let (vehicles, speeds) = (counted(self.vehicles, "vehicle"), speeds.unwrap_or_default());
        format!("{vehicles}{speeds}; the threshold was {thresholds}")
    }
}

impl Thresholds {
    fn add(&mut self, here: (f64, Nanos), is_restless: bool) {
        self.lowest = self.lowest.min(here.0);
        if here.0 > self.highest.0 {
            self.highest = here;
        }
        if is_restless && self.highest_restless.is_none_or(|known| here.0 > known.0) {
            self.highest_restless = Some(here);
        }
    }

    /// How much it matters that vehicles may be missing, and near which time.
    fn unclear(&self, has_no_vehicle: bool) -> Option<(Severity, Nanos)> {
        let has_risen = |&(threshold, _): &(f64, Nanos)| threshold > UNCLEAR_RISE * self.lowest;
        let restless = self.highest_restless.filter(|it| has_no_vehicle || has_risen(it));
        let risen = Some(self.highest).filter(has_risen).map(|(_, time)| (Severity::Warning, time));
        restless.map(|(_, time)| (Severity::Attention, time)).or(risen)
    }
}
