//! A CSV recording to frames.
//!
//! The first rows of a file settle how all of it is read: `head` finds the delimiter and the
//! header (`loggers` knows some makers' own), `columns` what each column holds, and `clock` and
//! `numbers` how cells are spelled. A later line that is merely broken is skipped and reported. One
//! that could be read in two ways ends the import, because the lines after it could be too.

mod clock;
mod columns;
mod dates;
mod frames;
mod head;
mod heading;
mod lines;
mod loggers;
mod numbers;
mod rows;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use jiff::tz::TimeZone;

pub use dates::DateOrder;
pub use lines::MAX_LINE_BYTES;
pub use numbers::DecimalMark;

use self::frames::Frames;
use self::head::Head;
use self::lines::{Lines, Row};
use self::rows::Rows;
use crate::model::{Channel, Channels, Config, Nanos, TimeRange};

/// Channels are numbered 0 to 255, which leaves room for as many other columns again.
pub const MAX_COLUMNS: usize = 512;

/// A report names this many flaws, and counts the rest.
const FLAWS_NAMED: usize = 10;

/// So many flaws before the first sample mean that the file was misunderstood.
const FLAWS_BEFORE_GIVING_UP: u64 = 1000;

/// What a file cannot say about itself.
#[derive(Debug, Clone)]
pub struct Options {
    /// For its asset, window and calibrations.
    pub config: Config,
    /// Numbers the value columns from left to right, whatever their headings.
    pub channels: Option<Channels>,
    /// The time that a column of elapsed seconds counts from.
    pub start: Option<Nanos>,
    /// The zone of times that have no offset.
    pub zone: TimeZone,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            config: Config::default(),
            channels: None,
            start: None,
            zone: TimeZone::UTC,
            date_order: None,
            decimal_mark: None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Report {
    /// How many samples each channel got.
    pub samples: BTreeMap<Channel, u64>,
    /// From the earliest sample to the latest.
    pub span: Option<TimeRange>,
    /// Samples at the same time as the one before them, as when a spreadsheet drops fractions.
    pub repeated_times: u64,
    /// Whether any time had no offset, and so was read in [`Options::zone`].
    pub used_zone: bool,
    /// Cells of -9999 under a LabJack's headings, which became NaN.
    pub device_skips: u64,
    /// The headings of the columns that were left out.
    pub ignored_columns: Vec<String>,
    /// How many lines and cells were skipped.
    pub skipped: u64,
    /// The first few of them.
    pub flaws: Vec<Flaw>,
}

/// What is wrong with one line.
#[derive(Debug, Clone, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Flaw {
    pub line: u64,
    pub cause: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("it is empty")]
    Empty,
    #[error("it is not text; unpack it first, or save it as CSV")]
    NotText,
    #[error("it is JSON; save it as CSV")]
    Json,
    #[error(
        "found no table in it: it needs a column of times and a column of volts, \
         with commas, semicolons or tabs between them"
    )]
    NoTable,
    #[error(transparent)]
    Refused(#[from] Flaw),
    #[error(transparent)]
    Read(io::Error),
    #[error(transparent)]
    Write(io::Error),
}

/// What is wrong with a cell or a line, and what it costs.
#[derive(Debug)]
enum Fault {
    /// Only that cell or line is lost.
    Broken(String),
    /// Reading on could store wrong samples.
    Ambiguous(String),
}

/// Reads the recording `input` and writes its frames to `output`, in memory that does not grow.
///
/// Where it fails on a line, the samples above that line have been written.
pub fn import(
    input: impl Read,
    options: &Options,
    mut output: impl Write,
) -> Result<Report, ImportError> {
    let (start, text) = lines::peek(input).map_err(ImportError::Read)?;
    let head = Head::find(&start)?;
    let mut rows = Rows::new(&head, options)?;
    let mut lines = Lines::new(start.as_slice().chain(text), head.delimiter);
    let mut frames = Frames::new(&options.config);
    let mut report = Report::default();

    let mut row = Row::default();
    let mut convert = || {
        while lines.read(&mut row)? {
            if row.line < head.body_line {
                continue;
            }
            rows.read(&row, &mut frames, &mut |fault| report.note(row.line, fault))?;
            if frames.is_full() {
                frames.pass_on(&mut output, &mut report)?;
            } else if report.skipped >= FLAWS_BEFORE_GIVING_UP && frames.is_unused() {
                break;
            }
        }
        Ok(())
    };
    let converted: Result<(), ImportError> = convert();
    frames.finish(&mut output, &mut report)?;
    converted?;
    match report.flaws.first() {
        Some(flaw) if frames.is_unused() => Err(flaw.clone().into()),
        _ => Ok(rows.complete(report)),
    }
}

impl Report {
    /// Whether most times repeat, as when a spreadsheet has saved them without their seconds.
    pub fn times_look_cut(&self) -> bool {
        2 * self.repeated_times > self.samples.values().sum()
    }

    fn note(&mut self, line: u64, fault: Fault) -> Result<(), Flaw> {
        match fault {
            Fault::Ambiguous(cause) => return Err(Flaw { line, cause }),
            Fault::Broken(_) if self.flaws.len() == FLAWS_NAMED => {}
            Fault::Broken(cause) => self.flaws.push(Flaw { line, cause }),
        }
        self.skipped += 1;
        Ok(())
    }
}

/// A cell for a message: in quotes, and cut short if it is long.
fn quoted(cell: &[u8]) -> String {
    const SHOWN: usize = 60;
    let more = if cell.len() > SHOWN { "..." } else { "" };
    format!("\"{}{more}\"", String::from_utf8_lossy(&cell[..cell.len().min(SHOWN)]))
}
