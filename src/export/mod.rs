//! Samples out of the archive, as CSV, JSON Lines, Arrow or Parquet.
//!
//! A [`Source`] answers a [`Query`] with [`Block`]s. They are the same whether they come from this
//! machine or from another, and [`write`] arranges them into a table and encodes that.

mod buckets;
mod columnar;
mod source;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod wide;
mod write;

use std::num::NonZeroU64;

pub use buckets::{Bucket, Bucketer};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
pub use source::{Block, Content, Outline, Source};
pub use text::CsvRows;
pub use write::{Outputs, Single, Written, copy_csv, write, write_local};

use crate::archive::Selection;
use crate::model::Nanos;

/// Which rows and columns an export has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// A row for each time and columns for each channel, instead of a channel after another.
    pub wide: bool,
    /// The length of a bucket, above zero, if samples are to be summed up.
    pub every: Option<Nanos>,
    /// Volts instead of calibrated values, where there is room for only one of the two.
    pub raw: bool,
}

impl Shape {
    /// Whether rows have calibrated values and nothing to tell their calibrations apart.
    pub fn mixes_units(self) -> bool {
        !self.raw && (self.wide || self.every.is_some())
    }
}

#[derive(Debug, Clone)]
pub struct Query {
    /// Of one asset: an export has no column for it.
    pub selection: Selection,
    pub shape: Shape,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Csv,
    JsonLines,
    ArrowStream,
    ArrowFile,
    Parquet,
}

impl Format {
    pub fn is_text(self) -> bool {
        matches!(self, Self::Csv | Self::JsonLines)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TimeStyle {
    #[default]
    Rfc3339,
    /// `2026-09-23 14:03:00.500` with no offset, which a spreadsheet takes for a time.
    Local,
    UnixNanos,
    /// Seconds from the earliest row.
    Elapsed,
}

/// How an export is spelled. The default is avena-rs's CSV.
#[derive(Debug, Clone)]
pub struct Style {
    pub format: Format,
    pub time: TimeStyle,
    /// For dates and times in text.
    pub zone: TimeZone,
    pub zstd: bool,
    /// The most rows in one output.
    pub split_rows: Option<NonZeroU64>,
}

impl Default for Style {
    fn default() -> Self {
        let (format, time) = Default::default();
        Self { format, time, zone: TimeZone::UTC, zstd: false, split_rows: None }
    }
}

impl Style {
    /// Whether it is the default, compression aside.
    pub fn is_plain_csv(&self) -> bool {
        let is_utc = self.zone.to_fixed_offset().is_ok_and(|offset| offset.is_zero());
        (self.format, self.time, self.split_rows) == Default::default() && is_utc
    }

    /// Whether an export cannot begin without the whole [`Outline`], which takes some reading.
    pub fn needs_outline(&self, shape: Shape) -> bool {
        shape.wide || self.time == TimeStyle::Elapsed || !self.format.is_text()
    }
}
