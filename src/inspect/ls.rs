//! What an archive holds, from its footers.

#![warn(missing_docs)]

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use bytesize::ByteSize;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::archive::Error;
use crate::archive::layout::Folder;
use crate::archive::part::{FooterTotals, Part, PartError};
use crate::export::{Columns, Table, TableMetadata};
use crate::job::{Concern, Job, Notice};
use crate::model::{Calibration, ChannelId, Day, Rate, TimeRange, counted};
use crate::parallel;
use crate::signal::segments::rate_of;

/// Which parts a listing counts together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Grouping {
    /// All those of a channel.
    Channel,
    /// The parts of a channel on one UTC day.
    Day,
    /// Each part by itself. The open window is left out, since it is no file yet.
    File,
    /// The parts of a channel that follow each other with one name, range and calibration.
    Calibration,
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
    /// The size of the parts.
    pub bytes: u64,
    /// The unit of the latest part, if it is known.
    pub unit: Option<String>,
    grouping: Grouping,
    day: Option<Day>,
    totals: FooterTotals,
}

impl PartGroup {
    fn new(folder: &Folder, totals: FooterTotals, grouping: Grouping) -> Self {
        Self {
            channel: folder.channel,
            path: None,
            rows: totals.rows,
            files: totals.files,
            bytes: totals.bytes,
            unit: totals.calibration.known_unit().map(str::to_owned),
            grouping,
            day: matches!(grouping, Grouping::Day | Grouping::File).then_some(folder.day),
            totals,
        }
    }

    fn of(folder: &Folder, part: Part, grouping: Grouping) -> Self {
        let group = Self::new(folder, FooterTotals::at_rate(&part, rate(&part)), grouping);
        Self { path: (grouping == Grouping::File).then_some(part.path), ..group }
    }

    fn belongs_with(&self, other: &Self) -> bool {
        (self.channel, self.day, &self.path) == (other.channel, other.day, &other.path)
            && (self.calibration().is_none() || self.history_entry() == other.history_entry())
    }

    fn history_entry(&self) -> (Option<&str>, Option<f64>, Option<&Calibration>) {
        (self.name(), self.range(), self.calibration())
    }

    fn add(&mut self, other: Self) {
        self.totals.add(other.totals);
        FooterTotals { rows: self.rows, files: self.files, bytes: self.bytes, .. } = self.totals;
        self.unit = self.totals.calibration.known_unit().map(str::to_owned);
    }

    /// The sensor's name in the latest part.
    pub fn name(&self) -> Option<&str> {
        self.totals.sensor.name.as_deref()
    }

    /// The input range of the latest part in volts, plus and minus, if one was set.
    pub fn range(&self) -> Option<f64> {
        self.totals.sensor.range
    }

    /// The parts' calibration, if grouped by that.
    pub fn calibration(&self) -> Option<&Calibration> {
        (self.grouping == Grouping::Calibration).then_some(&self.totals.calibration)
    }

    /// The UTC day of their folder, if grouped by day or by file.
    pub fn day(&self) -> Option<Date> {
        self.day.map(|day| day.0)
    }

    /// From the first row to just after the last, unless there are no rows.
    pub fn times(&self) -> Option<Range<i64>> {
        self.totals.span.map(|span| span.start..span.end)
    }

    /// The rate of the median row.
    pub fn rate_hz(&self) -> Option<f64> {
        self.totals.rate_hz()
    }
}

/// Decodes the part only if its footer leaves a doubt. Damage is for `verify` to name.
fn rate(part: &Part) -> Option<Rate> {
    let measured = || rate_of(&Arc::new(part.clone()).pieces().ok()?.first()?.read_timing().ok()?);
    part.has_rough_rate().then(measured).flatten().or(part.rate())
}

/// A row for each group. A file that cannot be used is a notice.
#[rustfmt::skip]
pub fn table<'a>(job: &Job<'a>, grouping: Grouping) -> Result<Table<'a>, Error> {
    let groups = job.results(Concern::Holdings, summed_up(list(job, grouping)?, job.clone()));
    let mut columns = Columns::<PartGroup>::new()
        .integer("asset", "The monitored structure", |it| u64::from(it.channel.asset.0))
        .integer("channel", "The input of the device", |it| u64::from(it.channel.channel.0))
        .time("first", "The time of the first row", |it| it.times().map(|times| times.start))
        .time("last", "The time of the last row", |it| it.times().map(|times| times.end - 1))
        .integer("rows", "The rows as they are stored, copies included", |it| it.rows)
        .integer("files", "How many parts there are", |it| it.files)
        .integer("bytes", "The size of those parts", |it| it.bytes)
        .number("rate_hz", "The rate of the samples", PartGroup::rate_hz).in_unit("Hz")
        .text("unit", "The unit of the latest part", |it| it.unit.clone())
        .text("name", "The sensor's name in the latest part", |it| it.name().map(str::to_owned))
        .number("range", "The input range of the latest part, plus and minus", PartGroup::range).in_unit("V");
    if matches!(grouping, Grouping::Day | Grouping::File) {
        columns = columns.day("day", "The day of the folder, in UTC", PartGroup::day);
    }
    if grouping == Grouping::File {
        columns = columns.text("path", "The part's file", |it| it.path.as_ref().map(|path| path.display().to_string()));
    }
    if grouping == Grouping::Calibration {
        columns = columns.text("calibration", "The calibration, as JSON", |it| it.calibration().map(ToString::to_string));
    }
    Ok(columns.table(groups, TableMetadata::default()))
}

/// The usable ones of `groups`. After the last, the job is told their totals.
fn summed_up(
    mut groups: impl Iterator<Item = Result<PartGroup, Error>>,
    job: Job,
) -> impl Iterator<Item = PartGroup> {
    let (mut rows, mut files, mut bytes) = (0, 0, 0);
    std::iter::from_fn(move || {
        let Some(group) = groups.find_map(|group| job.usable(group)) else {
            let (rows, files) = (counted(rows, "row"), counted(files, "file"));
            let size = ByteSize(bytes).display().si();
            if job.check().is_ok() {
                job.notice(Notice::summary(format!("{rows} in {files}, {size}")));
            }
            return None;
        };
        if group.rows > 0 {
            job.found_samples_of(group.channel.channel);
        }
        (rows, files, bytes) = (rows + group.rows, files + group.files, bytes + group.bytes);
        Some(group)
    })
}

/// The groups of the parts that reach into the job's selection, by channel and day.
pub fn list<'a>(
    job: &Job<'a>,
    grouping: Grouping,
) -> Result<impl Iterator<Item = Result<PartGroup, Error>> + use<'a>, Error> {
    let folders = job.archive.through_index().folders_to_read(&job.selection)?;
    let (range, monitor, total) = (job.selection.range, job.monitor.clone(), folders.len() as u64);
    let jobs = folders
        .into_iter()
        .map(move |folder| move || totals_or_each_part(&folder, range, grouping));
    let listings = parallel::in_order(jobs, 2 * parallel::cores());
    let listings = (0..).zip(listings).map_while(move |(done, parts)| {
        (monitor.progress)(done, total);
        (!monitor.is_stopped()).then_some(parts)
    });
    let mut parts = listings.flatten();
    let mut open: Option<PartGroup> = None;
    Ok(std::iter::from_fn(move || {
        for part in parts.by_ref() {
            match (part, &mut open) {
                (Err(problem), _) => return Some(Err(problem.into())),
                (Ok(part), Some(group)) if group.belongs_with(&part) => group.add(part),
                (Ok(part), Some(group)) => return Some(Ok(std::mem::replace(group, part))),
                (Ok(part), None) => open = Some(part),
            }
        }
        open.take().map(Ok)
    }))
}

fn totals_or_each_part(
    folder: &Folder,
    range: TimeRange,
    grouping: Grouping,
) -> Vec<Result<PartGroup, PartError>> {
    match whole_folder(folder, range, grouping) {
        Some(group) => vec![Ok(group)],
        None => each_part(folder, range, grouping),
    }
}

/// All the parts of `folder` as one group, if they are that and the index has their totals.
fn whole_folder(folder: &Folder, range: TimeRange, grouping: Grouping) -> Option<PartGroup> {
    if !matches!(grouping, Grouping::Channel | Grouping::Day) || !range.covers(folder.day.range()) {
        return None;
    }
    let totals = folder.indexed_totals()?;
    let is_selected = totals.span.is_none_or(|span| range.covers(span));
    is_selected.then(|| PartGroup::new(folder, totals, grouping))
}

/// A group of one for each selected part of `folder`.
fn each_part(
    folder: &Folder,
    range: TimeRange,
    grouping: Grouping,
) -> Vec<Result<PartGroup, PartError>> {
    let is_selected = |part: &Part| match part.span {
        _ if part.is_open_window && grouping == Grouping::File => false,
        Some(span) => span.overlaps(range),
        None if grouping == Grouping::Calibration => false,
        // A part without rows has no times but those of its folder.
        None => range.covers(folder.day.range()),
    };
    let mut parts = folder.parts();
    parts.retain(|part| part.as_ref().ok().is_none_or(is_selected));
    if grouping == Grouping::Calibration {
        parts.sort_by_key(|part| Some(part.as_ref().ok()?.span?.start));
    }
    parts.into_iter().map(|part| Ok(PartGroup::of(folder, part?, grouping))).collect()
}
