//! Joins, sorts and adds up what a check finds.

use std::collections::VecDeque;

use super::irregularity::{Coverage, Irregularity, IrregularityKind};
use crate::archive::read::overlaps::Overlap;
use crate::model::{Nanos, Rate, TimeRange, now};
use crate::signal::segments::{EdgeSample, Gap};

/// Irregularities are sorted in lots of this many, which bounds memory on a channel full of them.
const HELD: usize = 1 << 16;

/// Gathers irregularities in any order, joins those that touch, and hands them on sorted.
pub struct IrregularityCollector {
    /// The user's range, with an inclusive end put back on the time that was typed.
    range: TimeRange,
    /// What has been pruned or is excluded, in order.
    unasked: Vec<TimeRange>,
    /// The time that would otherwise be in gaps.
    unasked_length: Nanos,
    held: Vec<Irregularity>,
    /// For each kind, the irregularity that the next may continue.
    open: [Option<Irregularity>; 3],
    /// Where two recordings run at once.
    overlaps: Vec<Overlap>,
    /// The latest stretch of gaps and skipped samples.
    without_readings: Option<TimeRange>,
    coverage: Coverage,
    pub sorted: VecDeque<Irregularity>,
}

impl IrregularityCollector {
    pub fn new(mut range: TimeRange, pruned: &[TimeRange], excluded: &[TimeRange]) -> Self {
        range.end = range.typed_end();
        let listed = excluded.iter().map(|times| {
            let end = if times.end == Nanos::MAX { now() } else { times.typed_end() };
            TimeRange { end, ..*times }.intersect(range)
        });
        let as_row =
            |range| Irregularity { kind: IrregularityKind::Excluded, range, samples: None };
        Self {
            range,
            unasked: TimeRange::joined([pruned, excluded].concat()),
            unasked_length: 0,
            held: listed.filter(|times| !times.is_empty()).map(as_row).collect(),
            open: [None; 3],
            overlaps: Vec::new(),
            without_readings: None,
            coverage: Coverage { has_pruned_days: !pruned.is_empty(), ..Coverage::default() },
            sorted: VecDeque::new(),
        }
    }

    pub fn found_a_reading(&mut self) {
        self.coverage.has_readings = true;
    }

    /// Makes one row of each of `overlaps`, however unevenly its two recordings take turns.
    pub fn expect(&mut self, mut overlaps: Vec<Overlap>) {
        overlaps.append(&mut self.overlaps);
        self.overlaps = Overlap::serious(overlaps);
    }

    pub fn gap(&mut self, Gap { range, missing, .. }: Gap) {
        // Between two rates, the steps grow and shrink without any sample missing.
        let explains = |overlap: &Overlap| {
            range.length() < overlap.step
                && overlap.span.widened(overlap.step, overlap.step).overlaps(range)
        };
        if !self.overlaps.iter().any(explains) {
            self.add_gap(range, Some(missing));
        }
    }

    /// Adds `count` samples that lie in `span`, about `step` apart.
    pub fn samples(&mut self, kind: IrregularityKind, span: TimeRange, step: Nanos, count: usize) {
        let range =
            TimeRange { start: span.start, end: span.end.saturating_add((step - 1).max(0)) };
        let goes_on = |before: TimeRange| {
            let has_both = |it: &Overlap| it.span.overlaps(before) && it.span.overlaps(range);
            range.start - before.end <= step / 2 && before.start < range.end
                || kind == IrregularityKind::Overlap && self.overlaps.iter().any(has_both)
        };
        match &mut self.open[kind as usize] {
            Some(open) if goes_on(open.range) => {
                open.range = open.range.union(range);
                open.samples = open.samples.map(|before| before + count as u64);
            }
            open => {
                let next = Irregularity { kind, range, samples: Some(count as u64) };
                let finished = open.replace(next);
                self.held.extend(finished);
            }
        }
    }

    pub fn flush_if_full(&mut self) {
        if self.held.len() >= HELD {
            self.flush();
        }
    }

    /// Adds what is missing at the ends of the range, given the channel's first and last sample.
    pub fn finish(&mut self, ends: Option<[EdgeSample; 2]>, known_step: Option<Nanos>) -> Coverage {
        let TimeRange { start, end } = self.range;
        let has_start = start > TimeRange::ALL.start;
        let has_end = end < TimeRange::ALL.end;
        self.coverage.has_data = ends.is_some();
        if let Some([first, last]) = ends {
            let first_step = first.rate.map(Rate::interval).or(known_step);
            let last_step = last.rate.map(Rate::interval).or(known_step);
            let lead =
                TimeRange { start: if has_start { start } else { first.time }, end: first.time };
            let due = last.time.saturating_add(last_step.unwrap_or(0));
            let tail = TimeRange { start: due, end: if has_end { end } else { due } };
            self.coverage.checked = tail.end - lead.start;
            self.coverage.range = Some(TimeRange { start: lead.start, end: tail.end });
            // The range need not start on a sample, and a nudge can push the last one past its end.
            if lead.length() >= first_step.unwrap_or(1) {
                self.gap_at_an_end(lead, first_step.map(|step| lead.length() / step));
            }
            if tail.length() > last_step.unwrap_or(0) / 2 {
                self.gap_at_an_end(tail, last_step.map(|step| (tail.length() - 1) / step + 1));
            }
        } else if has_start && has_end && start < end {
            self.coverage.checked = end - start;
            self.coverage.range = Some(self.range);
            self.gap_at_an_end(self.range, known_step.map(|step| (end - start) / step));
        }
        self.coverage.checked -= self.unasked_length;
        self.held.extend(self.open.into_iter().flatten());
        self.flush();
        self.coverage
    }

    fn gap_at_an_end(&mut self, range: TimeRange, samples: Option<i64>) {
        self.add_gap(range, samples.map(i64::unsigned_abs));
    }

    fn add_gap(&mut self, range: TimeRange, samples: Option<u64>) {
        let gap = |range, samples| Irregularity { kind: IrregularityKind::Gap, range, samples };
        if !self.unasked.iter().any(|times| times.overlaps(range)) {
            return self.held.push(gap(range, samples));
        }
        self.unasked_length += range.length();
        let step = samples.map(|samples| range.length() as f64 / samples.max(1) as f64);
        for piece in range.outside(&self.unasked) {
            let samples = step.map(|step| (piece.length() as f64 / step) as u64);
            // The first sample of a day need not be at midnight.
            if samples.is_none_or(|samples| samples > 1) {
                self.unasked_length -= piece.length();
                self.held.push(gap(piece, samples));
            }
        }
    }

    fn flush(&mut self) {
        self.held.sort_by_key(|irregularity| (irregularity.range.start, irregularity.kind));
        for irregularity in self.held.drain(..) {
            let total = &mut self.coverage;
            let samples = irregularity.samples.unwrap_or(0);
            match irregularity.kind {
                IrregularityKind::Gap => {
                    total.gaps += 1;
                    total.missing += irregularity.range.length();
                    total.longest_gap = total.longest_gap.max(irregularity.range.length());
                }
                IrregularityKind::Skipped => total.skipped_samples += samples,
                IrregularityKind::Overlap => total.surplus_samples += samples,
                IrregularityKind::Excluded => total.excluded += irregularity.range.length(),
            }
            if irregularity.kind.lacks_readings() {
                let before =
                    self.without_readings.filter(|before| before.end >= irregularity.range.start);
                let stretch =
                    before.map_or(irregularity.range, |before| before.union(irregularity.range));
                total.longest_without_readings =
                    total.longest_without_readings.max(stretch.length());
                self.without_readings = Some(stretch);
            }
            self.sorted.push_back(irregularity);
        }
    }
}
