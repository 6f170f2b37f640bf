//! Stretches over which two recordings run at once, as after a reboot with the clock behind.
//!
//! While they are in separate parts, their rows take turns. Once `dedupe` has merged them, they
//! can look like one faster recording, so the merged part lists its overlaps in its footer.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::archive::part::Part;
use crate::model::{Nanos, SECOND, Samples, TimeRange};

/// A JSON array of [`Overlap`]s. Merging parts can add `avdaq.overlaps.2` and so on.
pub const OVERLAPS_KEY: &str = "avdaq.overlaps";

/// Fewer rows in between can be a few stragglers that fill another part's holes.
const MIN_SAMPLES: u64 = 3;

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
    /// What `part` lists, as far as it lies in `range`.
    pub fn listed_in(part: &Part, range: TimeRange) -> impl Iterator<Item = Self> + use<> {
        let lists = part.other_metadata.iter().filter(|(key, _)| key.starts_with(OVERLAPS_KEY));
        let lists = lists.flat_map(|(_, json)| serde_json::from_str(json.as_deref()?).ok());
        let listed: BTreeSet<Self> = lists.flat_map(Vec::into_iter).collect();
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
    pub fn append(overlaps: &mut Vec<Self>, next: Self) {
        let reach = next.step.saturating_mul(4).max(SECOND);
        match overlaps.last_mut() {
            Some(last) if next.span.start - last.span.end < reach => {
                last.span = last.span.union(next.span);
                last.samples = last.samples.saturating_add(next.samples);
            }
            _ => overlaps.push(next),
        }
    }
}

/// Watches the rows of a [`Sweep`](super::Sweep) for parts that take turns.
#[derive(Default)]
pub struct Interleaving {
    /// The parts that have given rows and have more, each with the time of its latest row.
    unfinished: Vec<(Arc<Part>, Nanos)>,
    /// The rows that were added last: their part, their span and their number.
    previous: Option<(Arc<Part>, TimeRange, usize)>,
    found: Vec<Overlap>,
}

impl Interleaving {
    pub fn add(&mut self, part: &Arc<Part>, samples: &Samples) {
        let Some(span) = samples.span() else { return };
        let known = self.unfinished.iter().position(|(known, _)| Arc::ptr_eq(known, part));
        if let Some(index) = known {
            let (_, paused_at) = self.unfinished.swap_remove(index);
            if let Some(overlap) = self.interruption(part, paused_at, span.start) {
                Overlap::append(&mut self.found, overlap);
            }
        }
        self.unfinished.push((Arc::clone(part), span.end - 1));
        self.unfinished.retain(|(part, _)| part.span.is_some_and(|all| all.end > span.end));
        self.previous = Some((Arc::clone(part), span, samples.len()));
    }

    /// The previous rows, if they are a later part's and lie inside one usual step of `part`.
    fn interruption(&self, part: &Part, paused_at: Nanos, resumed_at: Nanos) -> Option<Overlap> {
        let (other, span, rows) = self.previous.as_ref()?;
        let step = part.step()? as Nanos;
        let is_later = (other.span, &other.path) > (part.span, &part.path);
        let is_one_step = (resumed_at - paused_at) / 2 < step;
        // Other values at the very same times show in the rows themselves.
        let is_between = paused_at < span.end - 1 && span.start < resumed_at;
        let step = step.max(other.step().unwrap_or(0.0) as Nanos);
        let overlap = Overlap { span: *span, samples: *rows as u64, step };
        (is_later && is_one_step && is_between).then_some(overlap)
    }

    /// What has been found since the last call, by time.
    pub fn take(&mut self) -> Vec<Overlap> {
        self.found.drain(..).filter(|overlap| overlap.samples >= MIN_SAMPLES).collect()
    }
}
