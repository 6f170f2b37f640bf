//! What an import read, and what it had to leave out.

use std::collections::BTreeMap;

use super::problems::{Cause, CellProblem, LineProblem};
use crate::model::{Channel, Nanos, SECOND, TimeRange};

/// A report names this many problems, and counts the rest.
const PROBLEMS_NAMED: usize = 10;

#[derive(Debug, Default)]
pub struct ImportReport {
    /// How many samples each channel got.
    pub samples: BTreeMap<Channel, u64>,
    /// From the earliest sample to the latest.
    pub span: Option<TimeRange>,
    /// Samples at the same time as the one before them, as when a spreadsheet drops fractions.
    pub repeated_times: u64,
    /// The rate of even samples whose rounded times look like 1000 Hz with gaps.
    pub rate_before_rounding_hz: Option<f64>,
    /// Rows with the time of an earlier row and other values, which were stored just after it.
    pub moved_rows: u64,
    /// The lines of the first few.
    pub moved_lines: Vec<u64>,
    /// The file's words for a zone that is not the one that the user has stated.
    pub overruled_zone: Option<String>,
    /// Marks for a reading that was out of range, which became NaN.
    pub overloads: u64,
    /// Whether any time had no offset, and so was read in [`ImportOptions::zone`].
    pub used_zone: bool,
    /// Cells of -9999 under a LabJack's headings, which became NaN.
    pub device_skips: u64,
    /// The headings of the columns that were left out.
    pub ignored_columns: Vec<String>,
    /// The units in the file that the user's unit was put in place of.
    pub replaced_units: Vec<String>,
    /// The channels whose calibration in the config the user's unit was put in place of.
    pub replaced_calibrations: Vec<Channel>,
    /// The column that was read as elapsed seconds only because its numbers rise.
    pub guessed_clock: Option<String>,
    /// A last line with samples and no line end. It may have been cut inside a number.
    pub unended_line: Option<u64>,
    /// How many lines and cells were skipped.
    pub skipped: u64,
    /// The first few of them.
    pub problems: Vec<LineProblem>,
}

impl ImportReport {
    /// Whether most times repeat, as when a spreadsheet has saved them without their seconds.
    pub fn times_look_cut(&self) -> bool {
        2 * self.repeated_times > self.samples.values().sum()
    }

    /// Whether anything was left out, or not stored as the file has it.
    pub fn needs_attention(&self) -> bool {
        self.skipped > 0 || self.moved_rows > 0 || self.times_look_cut()
    }

    pub(super) fn note_moved(&mut self, line: u64) {
        self.moved_rows += 1;
        if self.moved_lines.len() < PROBLEMS_NAMED {
            self.moved_lines.push(line);
        }
    }

    pub(super) fn note(&mut self, line: u64, fault: CellProblem) -> Result<(), LineProblem> {
        match fault {
            CellProblem::Ambiguous(cause) => return Err(LineProblem { line, cause }),
            CellProblem::Broken(_) if self.problems.len() == PROBLEMS_NAMED => {}
            CellProblem::Broken(cause) => self.problems.push(Cause::from(cause).at(line)),
        }
        self.skipped += 1;
        Ok(())
    }

    pub(super) fn count(&mut self, channel: Channel, sorted: &[(Nanos, f64)]) {
        let (Some(first), Some(last)) = (sorted.first(), sorted.last()) else { return };
        *self.samples.entry(channel).or_default() += sorted.len() as u64;
        self.repeated_times +=
            sorted.windows(2).filter(|pair| pair[0].0 == pair[1].0).count() as u64;
        self.rate_before_rounding_hz =
            self.rate_before_rounding_hz.or_else(|| rate_before_rounding_hz(sorted));
        let span = TimeRange::inclusive(first.0, last.0);
        self.span = Some(self.span.map_or(span, |before| before.union(span)));
    }
}

/// Above 750 Hz, a step of two milliseconds is a gap to every reader. But samples that are lost
/// by chance do not stay on one line with the others.
fn rate_before_rounding_hz(sorted: &[(Nanos, f64)]) -> Option<f64> {
    const MILLISECOND: Nanos = SECOND / 1000;
    const FEWEST_LONG_STEPS: Nanos = 16;
    let (first, steps) = (sorted.first()?.0, sorted.len() as Nanos - 1);
    let length = sorted.last()?.0 - first;
    let interval = length as f64 / steps as f64;
    let is_rounded = |(row, &(time, _)): (usize, &(Nanos, f64))| {
        let off_line = (time - first) as f64 - row as f64 * interval;
        time % MILLISECOND == 0 && off_line.abs() < MILLISECOND as f64
    };
    let has_false_gaps = (FEWEST_LONG_STEPS..steps / 3).contains(&(length / MILLISECOND - steps));
    (has_false_gaps && sorted.iter().enumerate().all(is_rounded)).then(|| 1e9 / interval)
}

#[test]
fn rounded_times_are_told_from_lost_samples() {
    let rate_of = |millis: &mut dyn Iterator<Item = Nanos>| {
        let samples = Vec::from_iter(millis.take(8000).map(|it| (it * 1_000_000, 0.0)));
        rate_before_rounding_hz(&samples).map(f64::round)
    };
    for (hz, found) in [(700, None), (800, Some(800.0)), (990, Some(990.0)), (1000, None)] {
        assert_eq!(rate_of(&mut (0..).map(|row| row * 1000 / hz)), found);
    }
    let mut rng = fastrand::Rng::with_seed(1);
    assert_eq!(rate_of(&mut (0..).filter(|_| rng.f64() > 0.01)), None);
}
