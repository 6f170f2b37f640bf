//! What an archive holds, from footers alone.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use crate::archive::layout::Folder;
use crate::archive::part::Part;
use crate::archive::read::Skipped;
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
    pub channel: ChannelId,
    /// Unless grouped by channel.
    pub day: Option<Day>,
    /// If grouped by file.
    pub path: Option<PathBuf>,
    pub span: Option<TimeRange>,
    /// As stored, copies included.
    pub rows: u64,
    pub files: u64,
    pub bytes: u64,
    /// That of the latest part.
    pub unit: Option<String>,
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

/// Gives `emit` each group of the parts that reach into `range`, in the order of `folders`.
pub fn list(
    folders: &[Folder],
    range: TimeRange,
    grouping: Grouping,
    progress: Progress,
    mut emit: impl FnMut(PartGroup) -> io::Result<()>,
) -> io::Result<Skipped> {
    let jobs = folders.iter().cloned().map(|folder| move || folder.parts());
    let listings = folders.iter().zip(parallel::in_order(jobs, 2 * parallel::cores()));
    let mut skipped = Skipped::default();
    let mut open: Option<PartGroup> = None;
    for (done, (folder, parts)) in listings.enumerate() {
        progress(done as u64, folders.len() as u64);
        let parts = parts.into_iter().filter_map(|part| skipped.note(part));
        // A part without rows has no times but those of its folder.
        let is_selected = |part: &Part| {
            part.span.map_or(range.covers(folder.day.range()), |span| span.overlaps(range))
        };
        for group in parts.filter(is_selected).map(|part| PartGroup::of(folder, part, grouping)) {
            if let Some(open) = &mut open
                && open.belongs_with(&group)
            {
                open.add(group);
            } else if let Some(finished) = open.replace(group) {
                emit(finished)?;
            }
        }
    }
    if let Some(last) = open {
        emit(last)?;
    }
    Ok(skipped)
}
