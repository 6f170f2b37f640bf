//! What a check finds, and what that adds up to.

use std::io;

use crate::inspect::cadence::{End, Gap};
use crate::model::{Nanos, TimeRange};

/// Findings are sorted in lots of this many, which bounds memory on a channel full of them.
const HELD: usize = 1 << 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Time without samples.
    Gap,
    /// Samples that the device skipped, stored as NaN.
    Skipped,
    /// Time that is stored more than once.
    Overlap,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gap => "gap",
            Self::Skipped => "skipped",
            Self::Overlap => "overlap",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Finding {
    pub kind: Kind,
    /// From the first sample concerned to the first that is not.
    pub range: TimeRange,
    /// How many are missing, skipped or surplus. `None` for a gap whose rate nothing tells.
    pub samples: Option<u64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Coverage {
    pub has_data: bool,
    /// Whether any sample is other than NaN.
    pub has_readings: bool,
    /// The length of the range. Where that has no end, the channel's own stands in.
    pub checked: Nanos,
    pub missing: Nanos,
    pub gaps: u64,
    pub longest_gap: Nanos,
    /// The longest stretch of gaps and skipped samples, with no reading in between.
    pub longest_without_readings: Nanos,
    pub skipped_samples: u64,
    pub surplus_samples: u64,
}

impl Coverage {
    /// The time that is not in a gap, rounded down to two decimals so that 100 means all of it.
    pub fn percent(&self) -> f64 {
        let checked = i128::from(self.checked.max(1));
        ((checked - i128::from(self.missing)) * 10_000 / checked) as f64 / 100.0
    }
}

/// Gathers findings in any order, joins those that touch, and hands them on sorted.
pub struct Findings<'a> {
    /// The user's range, with an inclusive end put back on the time that was typed.
    range: TimeRange,
    held: Vec<Finding>,
    /// For each kind, the finding that the next may continue.
    open: [Option<Finding>; 3],
    /// The latest stretch of gaps and skipped samples.
    without_readings: Option<TimeRange>,
    coverage: Coverage,
    emit: &'a mut dyn FnMut(Finding) -> io::Result<()>,
}

impl<'a> Findings<'a> {
    pub fn new(mut range: TimeRange, emit: &'a mut dyn FnMut(Finding) -> io::Result<()>) -> Self {
        range.end -= Nanos::from(range.end % 1000 == 1);
        let (held, open, without_readings, coverage) = Default::default();
        Self { range, held, open, without_readings, coverage, emit }
    }

    pub fn note_a_reading(&mut self) {
        self.coverage.has_readings = true;
    }

    pub fn gap(&mut self, Gap { range, step }: Gap) {
        let samples = ((range.length() as f64 / step as f64).round() as u64).max(1);
        self.held.push(Finding { kind: Kind::Gap, range, samples: Some(samples) });
    }

    /// Adds `count` samples that lie in `span`, about `step` apart.
    pub fn samples(&mut self, kind: Kind, span: TimeRange, step: Nanos, count: usize) {
        let range =
            TimeRange { start: span.start, end: span.end.saturating_add((step - 1).max(0)) };
        match &mut self.open[kind as usize] {
            Some(open)
                if range.start - open.range.end <= step / 2 && open.range.start < range.end =>
            {
                open.range = open.range.union(range);
                open.samples = open.samples.map(|before| before + count as u64);
            }
            open => {
                self.held.extend(open.replace(Finding {
                    kind,
                    range,
                    samples: Some(count as u64),
                }));
            }
        }
    }

    pub fn flush_if_full(&mut self) -> io::Result<()> {
        if self.held.len() < HELD { Ok(()) } else { self.flush() }
    }

    /// Adds what is missing at the ends of the range, given the channel's first and last sample.
    pub fn finish(
        mut self,
        ends: Option<[End; 2]>,
        known_step: Option<Nanos>,
    ) -> io::Result<Coverage> {
        let TimeRange { start, end } = self.range;
        let (has_start, has_end) = (start > TimeRange::ALL.start, end < TimeRange::ALL.end);
        self.coverage.has_data = ends.is_some();
        if let Some([first, last]) = ends {
            let (first_step, last_step) = (first.step.or(known_step), last.step.or(known_step));
            let lead =
                TimeRange { start: if has_start { start } else { first.time }, end: first.time };
            let due = last.time.saturating_add(last_step.unwrap_or(0));
            let tail = TimeRange { start: due, end: if has_end { end } else { due } };
            self.coverage.checked = tail.end - lead.start;
            // The range need not start on a sample, and a nudge can push the last one past its end.
            if lead.length() >= first_step.unwrap_or(1) {
                self.at_an_end(lead, first_step.map(|step| lead.length() / step));
            }
            if tail.length() > last_step.unwrap_or(0) / 2 {
                self.at_an_end(tail, last_step.map(|step| (tail.length() - 1) / step + 1));
            }
        } else if has_start && has_end && start < end {
            self.coverage.checked = end - start;
            self.at_an_end(self.range, known_step.map(|step| (end - start) / step));
        }
        self.held.extend(self.open.into_iter().flatten());
        self.flush().map(|()| self.coverage)
    }

    fn at_an_end(&mut self, range: TimeRange, samples: Option<i64>) {
        self.held.push(Finding { kind: Kind::Gap, range, samples: samples.map(i64::unsigned_abs) });
    }

    fn flush(&mut self) -> io::Result<()> {
        self.held.sort_by_key(|finding| (finding.range.start, finding.kind));
        for finding in self.held.drain(..) {
            let (total, samples) = (&mut self.coverage, finding.samples.unwrap_or(0));
            match finding.kind {
                Kind::Gap => {
                    total.gaps += 1;
                    total.missing += finding.range.length();
                    total.longest_gap = total.longest_gap.max(finding.range.length());
                }
                Kind::Skipped => total.skipped_samples += samples,
                Kind::Overlap => total.surplus_samples += samples,
            }
            if finding.kind != Kind::Overlap {
                let before =
                    self.without_readings.filter(|before| before.end >= finding.range.start);
                let stretch = before.map_or(finding.range, |before| before.union(finding.range));
                total.longest_without_readings =
                    total.longest_without_readings.max(stretch.length());
                self.without_readings = Some(stretch);
            }
            (self.emit)(finding)?;
        }
        Ok(())
    }
}
