//! What an archive holds, from footers alone.

#![warn(missing_docs)]

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use jiff::civil::Date;

use crate::archive::Error;
use crate::archive::layout::Folder;
use crate::archive::part::{Part, PartError};
use crate::model::{ChannelId, Day, Progress, SECOND, TimeRange};
use crate::parallel;

/// Which parts a listing counts together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grouping {
    /// All those of a channel.
    Channel,
    /// Those of a channel on one UTC day.
    Day,
    /// Each part by itself.
    File,
}

/// Some parts of one channel, each counted whole.
#[derive(Debug, Clone)]
pub struct PartGroup {
    /// The channel.
    pub channel: ChannelId,
    /// The part's path, if grouped by file.
    pub path: Option<PathBuf>,
    /// The rows as they are stored, copies included.
    pub rows: u64,
    /// How many parts there are.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// The unit of the latest part, if it is known.
    pub unit: Option<String>,
    day: Option<Day>,
    span: Option<TimeRange>,
    /// The rows at each rate. Positive doubles sort as their bits do.
    rates: BTreeMap<u64, u64>,
}

impl PartGroup {
    fn of(folder: &Folder, part: Part, grouping: Grouping) -> Self {
        let rate = part.step().map(|step| rounded(SECOND as f64 / step));
        Self {
            channel: folder.channel,
            day: (grouping != Grouping::Channel).then_some(folder.day),
            span: part.span,
            rows: part.rows as u64,
            files: 1,
            bytes: part.bytes,
            unit: part.calibration.known_unit().map(str::to_owned),
            rates: rate.map(|rate| (rate.to_bits(), part.rows as u64)).into_iter().collect(),
            path: (grouping == Grouping::File).then_some(part.path),
        }
    }

    fn belongs_with(&self, other: &Self) -> bool {
        (self.channel, self.day, &self.path) == (other.channel, other.day, &other.path)
    }

    fn add(&mut self, other: Self) {
        if other.span.map(|span| span.end) > self.span.map(|span| span.end) {
            self.unit = other.unit;
        }
        self.span = self.span.into_iter().chain(other.span).reduce(TimeRange::union);
        self.rows += other.rows;
        self.files += other.files;
        self.bytes += other.bytes;
        for (rate, rows) in other.rates {
            *self.rates.entry(rate).or_default() += rows;
        }
    }

    /// The UTC day of their folder, unless grouped by channel.
    pub fn day(&self) -> Option<Date> {
        self.day.map(|day| day.0)
    }

    /// From the first row to just after the last, unless there are no rows.
    pub fn times(&self) -> Option<Range<i64>> {
        self.span.map(|span| span.start..span.end)
    }

    /// The rate of the median row.
    pub fn rate_hz(&self) -> Option<f64> {
        let all: u64 = self.rates.values().sum();
        let mut passed = 0;
        for (&bits, rows) in &self.rates {
            passed += rows;
            if 2 * passed > all {
                return Some(f64::from_bits(bits));
            }
        }
        None
    }
}

/// `value` to six significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}

/// The groups of the parts that reach into `range`, in the order of `folders`.
pub fn list(
    folders: Vec<Folder>,
    range: TimeRange,
    grouping: Grouping,
    progress: Progress<'_>,
) -> impl Iterator<Item = Result<PartGroup, Error>> {
    let total = folders.len() as u64;
    let jobs = folders.into_iter().map(move |folder| move || each_part(&folder, range, grouping));
    let listings = parallel::in_order(jobs, 2 * parallel::cores());
    let mut parts = (0..).zip(listings).flat_map(move |(done, parts)| {
        progress(done, total);
        parts
    });
    let mut open: Option<PartGroup> = None;
    std::iter::from_fn(move || {
        for part in parts.by_ref() {
            match (part, &mut open) {
                (Err(problem), _) => return Some(Err(problem.into())),
                (Ok(part), Some(group)) if group.belongs_with(&part) => group.add(part),
                (Ok(part), Some(group)) => return Some(Ok(std::mem::replace(group, part))),
                (Ok(part), None) => open = Some(part),
            }
        }
        open.take().map(Ok)
    })
}

/// A group of one for each selected part of `folder`.
fn each_part(
    folder: &Folder,
    range: TimeRange,
    grouping: Grouping,
) -> Vec<Result<PartGroup, PartError>> {
    let is_selected = |part: &Part| match part.span {
        Some(span) => span.overlaps(range),
        // A part without rows has no times but those of its folder.
        None => range.covers(folder.day.range()),
    };
    let parts = folder.parts().into_iter();
    let parts = parts.filter(|part| part.as_ref().ok().is_none_or(is_selected));
    parts.map(|part| Ok(PartGroup::of(folder, part?, grouping))).collect()
}
