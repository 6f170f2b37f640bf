//! One channel's filtered batches to its vehicles. No I/O.
//!
//! The signal that is not settled is searched again and again, from its highest hump downwards. A
//! vehicle is given out once the signal has gone on for so long that nothing can join it any more.

use std::collections::VecDeque;

use super::criteria::{Criteria, Partner, View};
use super::hump::{Hump, LoudCell};
use super::measure::{self, SAMPLE_REACH};
use super::options::GaugePair;
use super::passage::Passage;
use super::speed::Match;
use super::tally::ChannelTally;
use super::trace::Trace;
use super::vehicle::{Flag, Vehicle};
use crate::model::{ChannelId, Nanos, SECOND, TimeRange};
use crate::signal::background::BackgroundWindow;
use crate::signal::filter::FilteredBatch;

/// With samples that are further apart, even the crossing of a long bridge has only a few.
const LONGEST_INTERVAL: Nanos = SECOND / 4;
/// A vehicle's signal may begin this long before anything of it has reached the threshold.
const LEAD: Nanos = SECOND;
/// What lies near a vehicle with less than this share of its steepness is its tail.
const TAIL_STEEPNESS: f64 = 0.03;
/// What reads the other way with less than this share of its height is its rebound.
const REBOUND_HEIGHT: f64 = 1.0 / 3.0;

pub(super) struct Gauge {
    pub channel: ChannelId,
    criteria: Criteria,
    recordings: VecDeque<Recording>,
    pub tally: ChannelTally,
}

struct Recording {
    trace: Trace,
    progress: Settled,
}

/// How far the search of a recording has come.
#[derive(Clone)]
pub(super) struct Settled {
    /// No vehicle that is still to be found starts before this.
    before: Nanos,
    /// The latest vehicle that was given out, whose tail may follow.
    latest: Option<Passage>,
}

/// A stretch that has been explained.
struct Explained {
    range: TimeRange,
    /// How far the signal must be known for that to stand.
    known_by: Nanos,
    /// `None` for a hump that has not ended.
    found: Option<(Passage, Vehicle)>,
}

impl Gauge {
    pub fn new(channel: ChannelId, criteria: Criteria, tally: ChannelTally) -> Self {
        Self { channel, criteria, recordings: VecDeque::new(), tally }
    }

    /// Whether the rows are fast enough to show a vehicle.
    pub fn can_search(batch: &FilteredBatch) -> bool {
        batch.interval().is_some_and(|interval| interval <= LONGEST_INTERVAL)
    }

    pub fn push(&mut self, mut batch: FilteredBatch) {
        let Some(interval) = batch.interval().filter(|_| Self::can_search(&batch)) else {
            return self.tally.add_too_slow(&batch);
        };
        let outlook = self.criteria.outlook;
        loop {
            let mut before = self.recordings.back_mut().map(|recording| &mut recording.trace);
            before.iter_mut().for_each(|trace| trace.take_from(&mut batch, interval));
            let window = BackgroundWindow::new(outlook, &batch.raw, batch.values(), interval);
            let Some(window) = window else { return };
            let (start, mut between) = (window.span.start, Flag::Edge);
            if let Some(before) = before {
                let hole = start - before.window.span.end;
                if (before.window.longest_hole()..outlook.window).contains(&hole) {
                    between = if batch.gap.is_some() { Flag::Gap } else { Flag::Skipped };
                }
                before.ends[1] = between;
            }
            let progress = Settled { before: start, latest: None };
            self.recordings
                .push_back(Recording { trace: Trace::new(window, interval, between), progress });
        }
    }

    /// No more rows follow.
    pub fn finish(&mut self) {
        self.recordings.iter_mut().for_each(|recording| recording.trace.window.finish());
    }

    /// Every vehicle that starts before this has been given out. `None` if all its rows are settled.
    pub fn settled_before(&self) -> Option<Nanos> {
        self.recordings.iter().map(|it| it.progress.before).find(|&before| before < Nanos::MAX)
    }

    /// Lets a search look up to `now`. All rows before that have been pushed.
    pub fn look_until(&mut self, now: Nanos) {
        self.recordings.iter_mut().for_each(|recording| recording.trace.look_until(now));
    }

    /// How far each recording can be settled, and the vehicles up to there. It changes nothing, so
    /// that the gauges of a pair can look at each other meanwhile.
    pub fn search(&self, other: Option<(GaugePair, &Self)>) -> (Vec<Settled>, Vec<Vehicle>) {
        let mut vehicles = Vec::new();
        let settle = |it: &Recording| it.settle(self.claims(it, other), &mut vehicles);
        (self.recordings.iter().map(settle).collect(), vehicles)
    }

    /// Takes the result of a search. Its partner still needs the blocks from `needed_from` on.
    pub fn move_on(&mut self, progress: Vec<Settled>, needed_from: Nanos) {
        for (recording, progress) in self.recordings.iter_mut().zip(progress) {
            let settled = progress.before;
            self.tally.add_searched(&recording.trace, settled, self.criteria);
            let blocks_from = (settled - self.criteria.longest_hump() - LEAD).min(needed_from);
            recording.trace.forget(settled - 2 * SAMPLE_REACH, blocks_from);
            recording.progress = progress;
        }
        let is_done =
            |it: &Recording| it.progress.before == Nanos::MAX && it.trace.span().end < needed_from;
        // The last one stays, to tell what lies between it and the next.
        while self.recordings.len() > 1 && is_done(&self.recordings[0]) {
            self.recordings.pop_front();
        }
    }

    /// What explains the unsettled part of `recording`, in order of time.
    fn claims(&self, recording: &Recording, other: Option<(GaugePair, &Self)>) -> Vec<Explained> {
        let (Recording { trace, progress }, criteria) = (recording, self.criteria);
        let pending = TimeRange { start: progress.before, end: trace.span().end };
        let mut claims = Vec::<Explained>::new();
        for cell in LoudCell::all_in(trace, pending, criteria) {
            let middle = cell.span.start.midpoint(cell.span.end);
            let place = claims.partition_point(|it| it.range.start.midpoint(it.range.end) < middle);
            let free = TimeRange {
                start: claims[..place].last().map_or(pending.start, |claim| claim.range.end),
                end: claims.get(place).map_or(pending.end, |claim| claim.range.start),
            };
            let Some(hump) = Hump::in_cell(cell, free, trace, criteria) else { continue };
            let partner = other.and_then(|(pair, gauge)| gauge.as_partner(pair, hump.time));
            let found = claims.iter().filter_map(|claim| Some(&claim.found.as_ref()?.0));
            let others = Vec::from_iter(found.chain(&progress.latest));
            let view = View { trace, partner, criteria, free };
            claims.splice(place..place, Explained::of(hump, view, &others, self.channel));
        }
        claims
    }

    /// With the recording that is nearest to `time`, if a vehicle can have reached that.
    fn as_partner(&self, pair: GaugePair, time: Nanos) -> Option<Partner<'_>> {
        let distance = |it: &&Trace| (it.span().start - time).max(time - it.span().end).max(0);
        let traces = self.recordings.iter().map(|it| &it.trace).filter(|it| !it.span().is_empty());
        let trace =
            traces.min_by_key(distance).filter(|it| distance(it) <= pair.longest_delay())?;
        Some(Partner { pair, trace })
    }
}

impl Recording {
    /// Appends to `vehicles` those of the `claims` that stand, up to the first that does not yet.
    fn settle(&self, claims: Vec<Explained>, vehicles: &mut Vec<Vehicle>) -> Settled {
        let (now, mut quiet_until) = match self.trace.is_over() {
            true => (self.trace.horizon, Nanos::MAX),
            false => (self.trace.span().end, self.trace.span().end - LEAD),
        };
        let mut progress = self.progress.clone();
        for Explained { range, known_by, found } in claims {
            let Some((passage, vehicle)) = found.filter(|_| known_by <= now) else {
                quiet_until = quiet_until.min(range.start);
                break;
            };
            progress = Settled { before: range.end, latest: Some(passage) };
            vehicles.push(vehicle);
        }
        Settled { before: progress.before.max(quiet_until), ..progress }
    }
}

impl Explained {
    /// `None` if `hump` is no vehicle's, or only a side effect of one of the `others`.
    fn of(hump: Hump, view: View, others: &[&Passage], channel: ChannelId) -> Option<Self> {
        let View { trace, criteria, free, .. } = view;
        if hump.span.end >= trace.span().end && !trace.is_over() {
            let range = hump.span.widened(hump.span.length().max(LEAD), 0).intersect(free);
            return Some(Self { range, known_by: Nanos::MAX, found: None });
        }
        let is_noise = criteria.stated_threshold.is_none() && !hump.stands_out(trace);
        if is_noise || others.iter().any(|other| is_tail_of(&hump, other)) {
            return None;
        }
        let passage = Passage::around(hump, view)?;
        if others.iter().any(|other| is_rebound_of(&passage, other)) {
            return None;
        }
        let (axles, join) = (passage.span(), passage.join);
        let mut vehicle = measure::vehicle(&passage, view, channel)?;
        if others.iter().any(|it| it.is_cut && it.span().overlaps(axles.widened(it.join, 0))) {
            vehicle.add_flag(Flag::Long);
        }
        let behind = if passage.is_cut { 0 } else { join };
        let range = axles.widened(join, behind).union(vehicle.span()).intersect(free);
        let wait = view.partner.map_or(0, |it| Match::wait(passage.at_partner, &hump, it));
        let known_by = axles.end + join.max(wait) + 3 * hump.rise;
        Some(Self { range, known_by, found: Some((passage, vehicle)) })
    }
}

/// The road bends far before and behind a heavy wheel, but gently.
fn is_tail_of(hump: &Hump, other: &Passage) -> bool {
    hump.steepness() < TAIL_STEEPNESS * other.hump.steepness()
        && other.span().widened(3 * other.join, 3 * other.join).overlaps(hump.span)
}

/// The next span of a bridge swings the other way, and so does a high-pass filter.
fn is_rebound_of(passage: &Passage, other: &Passage) -> bool {
    let reach = other.span().length().max(other.join) + 4 * other.hump.rise;
    passage.sign != other.sign
        && passage.hump.height.abs() < REBOUND_HEIGHT * other.hump.height.abs()
        && other.span().widened(reach, reach).overlaps(passage.hump.span)
}
