//! One channel from start to end, decoding only the parts whose footers leave a doubt.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;

use super::collector::IrregularityCollector;
use super::expected::ExpectedChannel;
use super::irregularity::{Coverage, Irregularity, IrregularityKind};
use super::overlaps;
use crate::archive::layout::Folder;
use crate::archive::part::{Fault, Part, PartError};
use crate::archive::read::overlaps::Overlap;
use crate::archive::read::{Rank, Skipped, Sweep};
use crate::model::{Nanos, Progress, Samples, TimeRange, Values};
use crate::signal::cadence::{Cadence, NEIGHBOURS, keeps_pace};

/// The rows between two chances to hand irregularities on.
const CHUNK_ROWS: usize = 1 << 17;

struct ChannelWalk<'a> {
    range: TimeRange,
    sweep: Sweep,
    /// Where the parts of earlier folders end.
    reach: Nanos,
    /// The parts of this folder that overlap another.
    tangled: HashSet<*const Part>,
    cadence: Cadence,
    collector: IrregularityCollector<'a>,
    skipped: &'a mut Skipped,
}

/// Why a folder was not finished.
enum Halt {
    /// Upkeep replaced a part.
    Changed,
    Output(io::Error),
}

/// Gives `emit` what it finds, sorted by start. Files that cannot be read count as missing.
pub fn check<'a>(
    channel: &ExpectedChannel,
    skipped: &'a mut Skipped,
    progress: Progress,
    emit: &'a mut dyn FnMut(Irregularity) -> io::Result<()>,
) -> io::Result<Coverage> {
    let ExpectedChannel { range, ref folders, known_step, .. } = *channel;
    let (sweep, collector) = (Sweep::new(range), IrregularityCollector::new(range, emit));
    let (tangled, cadence) = Default::default();
    let mut walk = ChannelWalk { range, sweep, reach: 0, tangled, cadence, collector, skipped };
    for (index, folder) in folders.iter().enumerate() {
        progress(index as u64, folders.len() as u64);
        let limit = folders.get(index + 1).map_or(Nanos::MAX, |next| next.day.range().start);
        let mut unseen = range;
        while let Err(halt) = walk.folder(folder, unseen, limit) {
            if let Halt::Output(error) = halt {
                return Err(error);
            }
            unseen.start = walk.cadence.last_time().map_or(range.start, |last| last + 1);
            walk.sweep = Sweep::new(unseen);
        }
    }
    let ends = walk.cadence.finish();
    walk.hand_on()?;
    walk.collector.finish(ends, known_step)
}

impl ChannelWalk<'_> {
    /// Goes through the `unseen` rows of `folder` that are earlier than `limit`.
    fn folder(&mut self, folder: &Folder, unseen: TimeRange, limit: Nanos) -> Result<(), Halt> {
        let parts = self.open(folder);
        let (mut even, mut tangled, mut doubtful) = (Vec::new(), Vec::new(), Vec::new());
        let mut reach = 0;
        for (index, (span, part)) in parts.iter().enumerate() {
            let next = parts.get(index + 1).map_or(Nanos::MAX, |(next, _)| next.start);
            let is_alone = reach <= span.start && span.end <= next;
            let is_in_turn =
                unseen.intersect(folder.day.range()).covers(*span) && self.reach <= span.start;
            reach = reach.max(span.end);
            match even_step(part).filter(|_| is_alone && is_in_turn) {
                Some(step) => even.push((*span, step, part.rows)),
                None => doubtful.push((Rank::new(folder.day, part), Arc::clone(part))),
            }
            tangled.extend((!is_alone).then(|| Arc::clone(part)));
        }
        self.tangled = tangled.iter().map(Arc::as_ptr).collect();
        for problem in self.sweep.add(doubtful) {
            self.note(problem)?;
        }
        for (span, step, rows) in even {
            self.decode_before(span.start)?;
            self.cadence.push_even(span, step, rows);
            self.collector.note_a_reading();
        }
        self.decode_before(limit)?;
        for overlap in parts.iter().flat_map(|(_, part)| Overlap::listed_in(part, self.range)) {
            let Overlap { span, samples, step } = overlap;
            self.collector.samples(IrregularityKind::Overlap, span, step.max(0), samples as usize);
        }
        self.reach = self.reach.max(reach);
        overlaps::find(&tangled, self.range, &mut self.collector).map_err(Halt::Output)
    }

    /// The parts that reach into the range, by their start.
    fn open(&mut self, folder: &Folder) -> Vec<(TimeRange, Arc<Part>)> {
        let mut parts = Vec::new();
        for part in folder.parts() {
            match part {
                Ok(part) => parts.extend(part.span.map(|span| (span, Arc::new(part)))),
                Err(problem) => self.skip(problem),
            }
        }
        parts.retain(|(span, _)| span.overlaps(self.range));
        parts.sort_by_key(|(span, _)| span.start);
        parts
    }

    fn decode_before(&mut self, limit: Nanos) -> Result<(), Halt> {
        while let Some(next) = self.sweep.next_before(limit) {
            match next {
                Ok((part, samples)) => self.take(&part, samples)?,
                Err(problem) => self.note(problem)?,
            }
        }
        Ok(())
    }

    fn take(&mut self, part: &Arc<Part>, mut samples: Samples) -> Result<(), Halt> {
        // The sweep does not know how far the parts that it was spared have taken us.
        if !samples
            .take_front(samples.rows_before(self.cadence.last_time().unwrap_or(0)))
            .is_empty()
        {
            self.skip(Fault::Misplaced.at(&part.path));
        }
        for chunk in samples.chunks(CHUNK_ROWS) {
            chunk.runs().for_each(|run| self.cadence.push(run));
            self.note_skips(&chunk);
            self.hand_on().map_err(Halt::Output)?;
        }
        if let Some(span) = part.span.filter(|_| !self.tangled.contains(&Arc::as_ptr(part))) {
            let step = self.cadence.step().unwrap_or(0);
            overlaps::within_part(&samples, span, part.rows, step, &mut self.collector);
        }
        Ok(())
    }

    fn note_skips(&mut self, samples: &Samples) {
        if samples.values().iter().any(|value| !value.is_nan()) {
            self.collector.note_a_reading();
        }
        let mut usual = None;
        for rows in nan_rows(samples.values()) {
            for run in samples.slice(rows).runs() {
                // Two samples can lie on either side of a gap, and then their step is no rate.
                let (step, length) = match run.count {
                    3.. => (run.step, run.count),
                    _ => (*usual.get_or_insert_with(|| self.cadence.step().unwrap_or(0)), 1),
                };
                for first in (0..run.count).step_by(length) {
                    let span = TimeRange::inclusive(run.time(first), run.time(first + length - 1));
                    self.collector.samples(IrregularityKind::Skipped, span, step, length);
                }
            }
        }
    }

    fn hand_on(&mut self) -> io::Result<()> {
        self.cadence.found.drain(..).for_each(|gap| self.collector.gap(gap));
        self.collector.flush_if_full()
    }

    fn note(&mut self, problem: PartError) -> Result<(), Halt> {
        if matches!(problem.fault, Fault::Changed) {
            return Err(Halt::Changed);
        }
        self.skip(problem);
        Ok(())
    }

    fn skip(&mut self, problem: PartError) {
        if !self.skipped.0.contains(&problem.path) {
            self.skipped.note::<()>(Err(problem));
        }
    }
}

/// The step of a part whose summary rules out gaps and skipped samples.
fn even_step(part: &Part) -> Option<Nanos> {
    let summary = part.summary().filter(|_| part.rows > NEIGHBOURS)?;
    let is_even = summary.min_step_ns > 0 && keeps_pace(summary.max_step_ns, summary.min_step_ns);
    (is_even && summary.nan_count == 0).then_some(summary.median_step_ns)
}

/// Each stretch of rows that are NaN.
fn nan_rows(values: Values<'_>) -> impl Iterator<Item = Range<usize>> {
    let mut row = match values {
        Values::Coded { dictionary, codes }
            if dictionary.len() < codes.len() && !dictionary.iter().any(|value| value.is_nan()) =>
        {
            codes.len()
        }
        _ => 0,
    };
    std::iter::from_fn(move || {
        let find = |from, nan| (from..values.len()).find(|&row| values.get(row).is_nan() == nan);
        let start = find(row, true)?;
        row = find(start, false).unwrap_or(values.len());
        Some(start..row)
    })
}
