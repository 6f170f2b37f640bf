//! One channel from start to end, decoding only the parts whose footers leave a doubt.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashSet;

use super::collector::IrregularityCollector;
use super::expected::ExpectedChannel;
use super::irregularity::{Coverage, Irregularity, IrregularityKind};
use super::overlaps::{self, interval};
use crate::archive::part::{Part, PartError, nan_rows};
use crate::archive::read::overlaps::Overlap;
use crate::archive::read::{FiledPart, Reader, ReaderItem};
use crate::model::{Day, Nanos, Run, Samples, TimeRange};
use crate::signal::segments::Cadence;

/// The rows between two chances to hand irregularities on.
const CHUNK_ROWS: usize = 1 << 17;

/// The parts of one folder that reach into the range.
struct ListedFolder {
    day: Day,
    /// What their footers list.
    known_overlaps: Vec<Overlap>,
    /// The parts that overlap another, by their start.
    overlapping: Vec<Arc<Part>>,
    overlapping_addresses: HashSet<usize>,
}

impl ListedFolder {
    fn new(day: Day, mut parts: Vec<FiledPart>, range: TimeRange) -> Self {
        parts.retain(|filed| filed.part.overlaps(range));
        parts.sort_by_key(|filed| filed.span().start);
        let mut overlapping = Vec::new();
        let mut earlier_end = 0;
        for (index, filed) in parts.iter().enumerate() {
            let span = filed.span();
            let next_start = parts.get(index + 1).map_or(Nanos::MAX, |next| next.span().start);
            if span.start < earlier_end || next_start < span.end {
                overlapping.push(Arc::clone(&filed.part));
            }
            earlier_end = earlier_end.max(span.end);
        }
        let known_overlaps = parts.iter().flat_map(|filed| Overlap::listed_in(&filed.part, range));
        Self {
            day,
            known_overlaps: known_overlaps.collect(),
            overlapping_addresses: overlapping
                .iter()
                .map(|part| Arc::as_ptr(part).addr())
                .collect(),
            overlapping,
        }
    }

    fn overlaps_another(&self, part: &Arc<Part>) -> bool {
        self.overlapping_addresses.contains(&Arc::as_ptr(part).addr())
    }
}

/// Finds the irregularities in order of their start. A file that cannot be read counts as missing.
pub struct ChannelCheck {
    reader: Reader,
    range: TimeRange,
    known_step: Option<Nanos>,
    /// The latest folder. Its overlaps are counted when it is left, and so only once even if
    /// upkeep makes the reader list it again.
    folder: Option<ListedFolder>,
    cadence: Cadence,
    /// The skipped samples that wait until the cadence tells their rate.
    skips: VecDeque<Run>,
    collector: IrregularityCollector,
    /// Known once everything has been read.
    pub coverage: Option<Coverage>,
}

impl ChannelCheck {
    pub fn new(expected: &ExpectedChannel) -> Self {
        let ExpectedChannel { channel, range, known_step, .. } = *expected;
        let reader = Reader::new(channel, &expected.folders, range)
            .for_timing_only()
            .leaving_undecoded(|part| part.even_step().is_some());
        Self {
            reader,
            range,
            known_step,
            folder: None,
            cadence: Cadence::default(),
            skips: VecDeque::new(),
            collector: IrregularityCollector::new(range, &expected.pruned, &expected.excluded),
            coverage: None,
        }
    }

    /// Roughly the share that has been read, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.reader.progress()
    }

    /// The next irregularity among those that have been found.
    pub fn pop(&mut self) -> Option<Irregularity> {
        self.collector.sorted.pop_front()
    }

    /// Reads one part or folder more, or else works out the [`Self::coverage`].
    pub fn advance(&mut self) -> Result<(), PartError> {
        match self.reader.next_item().transpose()? {
            Some(ReaderItem::Listed(day, parts)) => self.enter_folder(day, parts),
            Some(ReaderItem::Rows(part, samples)) => self.add_rows(&part, &samples),
            Some(ReaderItem::Undecoded(part)) => self.add_even_part(&part),
            None => self.finish(),
        }
        Ok(())
    }

    fn finish(&mut self) {
        self.leave_folder();
        let ends = self.cadence.finish();
        self.hand_on();
        self.coverage = Some(self.collector.finish(ends, self.known_step));
    }

    fn enter_folder(&mut self, day: Day, parts: Vec<FiledPart>) {
        match &self.folder {
            Some(latest) if day < latest.day => return,
            Some(latest) if day > latest.day => self.leave_folder(),
            _ => {}
        }
        // The walk names the parts that cannot be read.
        self.collector.expect(Overlap::among(&parts, self.range, &mut Vec::new()));
        self.folder = Some(ListedFolder::new(day, parts, self.range));
    }

    fn leave_folder(&mut self) {
        let Some(folder) = self.folder.take() else { return };
        for Overlap { span, samples, step } in folder.known_overlaps {
            self.collector.samples(IrregularityKind::Overlap, span, step.max(0), samples as usize);
        }
        overlaps::find(&folder.overlapping, self.range, &mut self.collector);
    }

    fn add_even_part(&mut self, part: &Part) {
        if let (Some(span), Some(rate)) = (part.span, part.rate()) {
            self.cadence.push_even(span, rate.interval(), part.rows);
            self.collector.found_a_reading();
        }
    }

    fn add_rows(&mut self, part: &Arc<Part>, samples: &Samples) {
        for chunk in samples.chunks(CHUNK_ROWS) {
            self.cadence.push(&chunk);
            self.find_skips(&chunk);
            self.hand_on();
        }
        let is_alone = !self.folder.as_ref().is_some_and(|folder| folder.overlaps_another(part));
        if is_alone && let Some(span) = part.span {
            let (own, latest) = (LazyCell::new(|| Cadence::of(samples)), self.cadence.rate());
            let step_at = |time| interval(overlaps::rate_at(&own, time).or(latest));
            overlaps::within_part(samples, span, part.rows, step_at, &mut self.collector);
        }
    }

    fn find_skips(&mut self, samples: &Samples) {
        if samples.values().iter().any(|value| !value.is_nan()) {
            self.collector.found_a_reading();
        }
        for rows in nan_rows(samples.values()) {
            for run in samples.slice(rows).runs() {
                // Two samples can lie on either side of a gap, and then their step is no rate.
                let count = if run.count > 2 { run.count } else { 1 };
                let firsts = (0..run.count).step_by(count).map(|row| run.time(row));
                self.skips.extend(firsts.map(|first| Run { first, count, ..run }));
            }
        }
    }

    fn hand_on(&mut self) {
        for span in self.cadence.spans.drain(..) {
            while let Some(run) = self.skips.pop_front_if(|run| run.first < span.end) {
                let step = if run.count > 1 { run.step } else { interval(span.segment.rate) };
                let times = TimeRange::inclusive(run.first, run.last());
                self.collector.samples(IrregularityKind::Skipped, times, step, run.count);
            }
            if let Some(gap) = span.gap_after {
                self.collector.gap(gap);
            }
        }
        self.collector.flush_if_full();
    }
}
