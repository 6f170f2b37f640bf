//! Stretches over which two recordings run at once, as after a reboot with the clock behind.
//!
//! In separate parts, their rows take turns or share their times. In one part they can look like
//! one faster recording, so a part that was merged from both lists its overlaps in its footer.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::merge::Merge;
use super::{FiledPart, Sweep, overlapping};
use crate::archive::part::{Lineage, Part, PartError};
use crate::model::{MINUTE, Nanos, Rate, Rfc3339, SECOND, Samples, TimeRange};

/// A JSON array of [`Overlap`]s. Merging parts can add `avdaq.overlaps.2` and so on.
pub const OVERLAPS_KEY: &str = "avdaq.overlaps";

/// Fewer rows in between can be a few stragglers that fill another part's holes.
const MIN_TURNS: u64 = 3;

/// A recorder's own clock corrections overlap by less than this, and are no problem.
const MIN_LENGTH: Nanos = 2 * SECOND;
const MIN_SAMPLES: u64 = 10;

/// Parts this near to a range are read too, to see whether an overlap in it goes on.
const NEAR: Nanos = MINUTE;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Overlap {
    /// From the second recording's first sample among the other's to its last.
    #[serde(flatten)]
    pub span: TimeRange,
    /// How many the second recording has there.
    pub samples: u64,
    /// The longer of the two recordings' steps.
    #[serde(rename = "step_ns")]
    pub step: Nanos,
}

impl Overlap {
    /// The first stretch over which `a` and `b`, which share no row, are two recordings at once.
    /// Rows that only fill the other's gaps are none.
    pub fn between(a: &Samples, b: &Samples) -> Option<Self> {
        let mut merge = Merge::new();
        for (id, samples) in [a, b].into_iter().enumerate() {
            let step = samples.rough_rate().map(Rate::interval);
            let source = RowSource { span: samples.span()?, rows: samples.len(), step, id };
            merge.add(id, Lineage::default(), source, samples.clone());
        }
        let mut watch = OverlapWatch::default();
        while let Some((source, samples)) = merge.next_before(Nanos::MAX) {
            watch.turns.add_from(source, &samples);
            watch.equal_times.add(&samples);
        }
        Self::serious(watch.take()).first().copied()
    }

    /// The serious overlaps of `parts` that reach into `range`, by time. It decodes only the parts
    /// whose footers suggest one, and adds those that cannot be read to `unusable`.
    pub fn among(
        parts: &[FiledPart],
        range: TimeRange,
        unusable: &mut Vec<PartError>,
    ) -> Vec<Self> {
        let mut overlaps = Self::search(parts, range.widened(NEAR, NEAR), unusable, |_| false);
        overlaps.retain(|overlap| overlap.span.overlaps(range));
        overlaps
    }

    /// Where a serious overlap of `parts` starts. It reads no further than it takes to be sure.
    pub fn start_of_any(parts: &[FiledPart]) -> Option<Nanos> {
        let found = Self::search(parts, TimeRange::ALL, &mut Vec::new(), OverlapWatch::is_sure);
        Some(found.first()?.span.start)
    }

    fn search(
        parts: &[FiledPart],
        range: TimeRange,
        unusable: &mut Vec<PartError>,
        is_enough: fn(&OverlapWatch) -> bool,
    ) -> Vec<Self> {
        let mut watch = OverlapWatch::default();
        watch.add_listed(parts, range);
        let near = parts.iter().filter(|filed| filed.part.overlaps(range));
        let mut suspects = overlapping(near.cloned().collect());
        suspects.retain(|group| group.len() > 1 || group[0].part.repeats_times() == Some(true));
        let mut sweep = Sweep::new(TimeRange::ALL);
        sweep.share_memory(2);
        unusable.extend(sweep.add(&suspects.concat()));
        while !is_enough(&watch) {
            match sweep.next() {
                Some(Ok((part, samples))) => watch.add(&part, &samples),
                Some(Err(problem)) => unusable.push(problem),
                None => break,
            }
        }
        Self::serious(watch.take())
    }

    pub fn any_in(overlaps: &[Self], range: TimeRange) -> bool {
        overlaps.iter().any(|overlap| overlap.span.overlaps(range))
    }

    /// A sentence on `overlaps`, which are in order, unless there are none.
    pub fn describe(overlaps: &[Self]) -> Option<String> {
        let first = Rfc3339(overlaps.first()?.span.start);
        let last = Rfc3339(overlaps.last()?.span.end - 1);
        let stretches = match overlaps.len() {
            1 => format!("from {first} to {last}"),
            count => format!("in {count} stretches between {first} and {last}"),
        };
        Some(format!(
            "two recordings overlap {stretches}, and exports mix them; a clock may have been set \
             back, or two boxes may have the same asset number"
        ))
    }

    /// Joins what was `found`, and keeps what is more than a clock correction, by time.
    pub fn serious(found: Vec<Self>) -> Vec<Self> {
        Self::joined(found).into_iter().filter(Self::is_serious).collect()
    }

    pub(super) fn joined(mut found: Vec<Self>) -> Vec<Self> {
        found.sort_unstable();
        let mut overlaps = Vec::new();
        found.into_iter().for_each(|overlap| Self::append(&mut overlaps, overlap));
        overlaps
    }

    /// Whether it may look like a clock correction only because `range` cuts it.
    pub(super) fn is_cut_short_by(&self, range: TimeRange) -> bool {
        !self.is_serious() && !range.covers(self.span.widened(self.reach(), self.reach()))
    }

    /// Two overlaps that are closer than this are one.
    fn reach(&self) -> Nanos {
        self.step.saturating_mul(4).max(SECOND)
    }

    fn is_serious(&self) -> bool {
        self.span.length() >= MIN_LENGTH && self.samples >= MIN_SAMPLES
    }

    /// What `part` lists, as far as it lies in `range`.
    pub fn listed_in(part: &Part, range: TimeRange) -> impl Iterator<Item = Self> + use<> {
        let listed = BTreeSet::from_iter(part.records::<Vec<Self>>(OVERLAPS_KEY).concat());
        // A part that was split keeps the whole list.
        let range = part.span.map(|span| span.intersect(range));
        listed.into_iter().filter_map(move |overlap| overlap.within(range?))
    }

    fn within(self, range: TimeRange) -> Option<Self> {
        let span = self.span.intersect(range);
        if span.is_empty() || self.span.start < 0 {
            return None;
        }
        let share = span.length() as f64 / self.span.length() as f64;
        let samples = (self.samples as f64 * share).round() as u64;
        Some(Self { span, samples: samples.max(1), ..self })
    }

    /// Adds `next` to overlaps that start no later, as part of the last if it goes on from there.
    fn append(overlaps: &mut Vec<Self>, next: Self) {
        match overlaps.last_mut() {
            Some(last) if next.span.start - last.span.end < next.reach() => {
                last.span = last.span.union(next.span);
                last.samples = last.samples.saturating_add(next.samples);
            }
            _ => overlaps.push(next),
        }
    }
}

/// Watches the rows of a [`Sweep`](super::Sweep) for both signs of two recordings.
#[derive(Default)]
pub struct OverlapWatch {
    turns: Interleaving,
    equal_times: EqualTimes,
    listed: BTreeSet<Overlap>,
}

impl OverlapWatch {
    pub fn add(&mut self, part: &Arc<Part>, samples: &Samples) {
        self.turns.add(part, samples);
        if samples.len() == part.rows && part.repeats_times() == Some(false) {
            self.equal_times.last_time = None;
        } else {
            self.equal_times.add(samples);
        }
    }

    /// Adds what the footers of `parts` list, if it reaches into `range`.
    pub fn add_listed(&mut self, parts: &[FiledPart], range: TimeRange) {
        let listed = parts.iter().flat_map(|filed| Overlap::listed_in(&filed.part, TimeRange::ALL));
        self.listed.extend(listed.filter(|overlap| overlap.span.overlaps(range)));
    }

    /// Whether there has been any sign, even one too small to count by itself.
    pub fn has_seen_any(&self) -> bool {
        !(self.turns.found.is_empty()
            && self.equal_times.found.is_empty()
            && self.listed.is_empty())
    }

    /// The serious overlaps among what has been found so far, by time.
    pub fn serious(&self) -> Vec<Overlap> {
        let turns = self.turns.found.iter().filter(|overlap| overlap.samples >= MIN_TURNS);
        Overlap::serious(
            turns.chain(&self.equal_times.found).chain(&self.listed).copied().collect(),
        )
    }

    fn is_sure(&self) -> bool {
        let latest = [self.turns.found.last(), self.equal_times.found.last(), self.listed.last()];
        latest.into_iter().flatten().any(Overlap::is_serious)
    }

    /// What has been found since the last call, however short.
    pub fn take(&mut self) -> Vec<Overlap> {
        let mut found = self.turns.take();
        found.append(&mut self.equal_times.found);
        found.extend(std::mem::take(&mut self.listed));
        found
    }
}

/// The part, or the like, that rows come from. Of two, the greater is the later recording.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct RowSource {
    span: TimeRange,
    rows: usize,
    step: Option<Nanos>,
    /// Tells apart two that are otherwise alike.
    id: usize,
}

/// Watches the rows of a [`Sweep`](super::Sweep) for parts that take turns.
#[derive(Default)]
pub struct Interleaving {
    /// The sources that have given rows and have more, each with the time of its latest row.
    unfinished: Vec<(RowSource, Nanos)>,
    /// The rows that were added last: their source, their span and their number.
    previous: Option<(RowSource, TimeRange, usize)>,
    found: Vec<Overlap>,
}

impl Interleaving {
    pub fn add(&mut self, part: &Arc<Part>, samples: &Samples) {
        let Some(span) = part.span else { return };
        let (step, id) = (part.rate().map(Rate::interval), Arc::as_ptr(part).addr());
        self.add_from(RowSource { span, rows: part.rows, step, id }, samples);
    }

    fn add_from(&mut self, source: RowSource, samples: &Samples) {
        let Some(span) = samples.span() else { return };
        if let Some(index) = self.unfinished.iter().position(|(known, _)| *known == source) {
            let (_, paused_at) = self.unfinished.swap_remove(index);
            if let Some(overlap) = self.interruption(source, paused_at, span.start) {
                Overlap::append(&mut self.found, overlap);
            }
        }
        self.unfinished.push((source, span.end - 1));
        self.unfinished.retain(|(source, _)| source.span.end > span.end);
        self.previous = Some((source, span, samples.len()));
    }

    /// The previous rows, if they are a later source's and lie inside one usual step of `source`.
    fn interruption(&self, source: RowSource, paused: Nanos, resumed: Nanos) -> Option<Overlap> {
        let (other, span, rows) = self.previous?;
        let step = source.step?;
        let is_one_step = (resumed - paused) / 2 < step;
        // Other values at the very same times show in the rows themselves.
        let is_between = paused < span.end - 1 && span.start < resumed;
        let step = step.max(other.step.unwrap_or(0));
        let overlap = Overlap { span, samples: rows as u64, step };
        (other > source && is_one_step && is_between).then_some(overlap)
    }

    /// What has been found since the last call, by time.
    pub fn take(&mut self) -> Vec<Overlap> {
        self.found.drain(..).filter(|overlap| overlap.samples >= MIN_TURNS).collect()
    }
}

/// The stretches in which rows have the time of the row before.
#[derive(Default)]
struct EqualTimes {
    last_time: Option<Nanos>,
    /// The latest step that was not zero.
    step: Nanos,
    found: Vec<Overlap>,
}

impl EqualTimes {
    fn add(&mut self, samples: &Samples) {
        let Some((first, _)) = samples.first() else { return };
        let mut time = self.last_time.unwrap_or(first);
        let from_last = self.last_time.map(|last| (first - last, 1));
        for (step, repeats) in from_last.into_iter().chain(samples.steps()) {
            time += step * repeats as Nanos;
            if step > 0 {
                self.step = step;
                continue;
            }
            let span = TimeRange::inclusive(time, time);
            Overlap::append(
                &mut self.found,
                Overlap { span, samples: repeats as u64, step: self.step },
            );
        }
        self.last_time = Some(time);
    }
}
