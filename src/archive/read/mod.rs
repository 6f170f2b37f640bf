//! The one merged reader: a selection in, time-ordered batches out, each sample once.
//!
//! [`Reader`] walks a channel's folders, [`Sweep`] decodes their parts as time reaches them, and
//! `Merge` interleaves the few that overlap.

mod merge;
pub mod overlaps;
mod sweep;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, VecDeque};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

pub use sweep::{Rank, Sweep};

use super::layout::{FileKind, Folder, FolderKind};
use super::part::{Fault, Part, PartError};
use super::{Archive, Selection};
use crate::durable::{IoError, Lock};
use crate::model::{Batch, ChannelId, Day, Nanos, TimeRange};
use crate::parallel;

impl Archive {
    /// A reader for each channel that has a folder in `selection`, in order. None has read yet.
    pub fn readers(&self, selection: &Selection) -> Result<Vec<Reader>, IoError> {
        let folders = self.folders_to_read(selection)?;
        let channels = folders.chunk_by(|a, b| a.channel == b.channel);
        Ok(channels.map(|folders| Reader::new(folders, selection.range)).collect())
    }

    /// Like [`Self::folders`], with those of the day before that hold selected rows. Another
    /// writer's part can run past midnight.
    pub fn folders_to_read(&self, selection: &Selection) -> Result<Vec<Folder>, IoError> {
        let range = selection.range;
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let day_before = Day::of(range.start).previous();
        let wider = TimeRange { start: day_before.range().start, ..range };
        let mut folders = self.folders(&Selection { range: wider, ..selection.clone() })?;
        folders.retain(|folder| folder.day != day_before || folder.has_rows_in(range));
        Ok(folders)
    }
}

impl Folder {
    /// The footer of every part as of one moment, by number. What a reader must name instead of
    /// reading, such as a folder that an interrupted `dedupe` left, is an error.
    pub fn parts(&self) -> Vec<Result<Part, PartError>> {
        let parts = match self.kind {
            FolderKind::DedupeTmp => return Vec::new(),
            FolderKind::DedupeOld => return vec![Err(Fault::DedupeLeftover.at(&self.path))],
            FolderKind::Parts => Lock::folder_shared(&self.path).and_then(|_no_swaps| {
                let listing = self.list()?;
                // A legacy footer lists hundreds of row groups.
                let paths = listing.of_kind(FileKind::Part).map(|file| file.path.clone());
                let opens = paths.map(|path| move || Part::open(&path));
                Ok(parallel::in_order(opens, 2 * parallel::cores()).collect())
            }),
        };
        match parts {
            Ok(parts) => parts,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => vec![Err(Fault::Io(error.source).at(&self.path))],
        }
    }

    pub fn has_rows_in(&self, range: TimeRange) -> bool {
        self.parts().iter().flatten().any(|part| part.overlaps(range))
    }
}

/// Reads one channel. An error stands for one unusable file, and reading goes on after it.
///
/// No batch is empty. Upkeep may swap files meanwhile: the reader then lists the folder again and
/// carries on from the last row that it gave.
pub struct Reader {
    channel: ChannelId,
    folders: Vec<Folder>,
    /// For each folder opened so far, where its latest part ends.
    ends: Vec<Nanos>,
    range_end: Nanos,
    sweep: Sweep,
    problems: VecDeque<PartError>,
    reported: BTreeSet<PathBuf>,
}

impl Reader {
    fn new(folders: &[Folder], range: TimeRange) -> Self {
        Self {
            channel: folders[0].channel,
            folders: folders.to_vec(),
            ends: Vec::new(),
            range_end: range.end,
            sweep: Sweep::new(range),
            problems: VecDeque::new(),
            reported: BTreeSet::new(),
        }
    }

    pub fn channel(&self) -> ChannelId {
        self.channel
    }

    /// The folders that it reads.
    pub fn folders(&self) -> &[Folder] {
        &self.folders
    }

    /// Makes do with less decoding ahead, for when many readers run side by side.
    pub fn sharing_memory(mut self, readers: usize) -> Self {
        self.sweep.share_memory(readers);
        self
    }

    /// Roughly the share that has been read, from 0 to 1.
    pub fn progress(&self) -> f64 {
        (self.ends.len() as f64 - self.sweep.share_left()).max(0.0) / self.folders.len() as f64
    }

    /// Whether it has little left to decode, so that cores are free for another reader.
    pub fn is_winding_down(&self) -> bool {
        self.ends.len() == self.folders.len() && self.sweep.is_running_dry()
    }

    /// Begins to decode before the first batch is asked for.
    pub fn warm_up(&mut self) {
        if self.ends.is_empty() {
            self.open_next();
            self.sweep.decode_ahead();
        }
    }

    /// Hands a folder's parts to the sweep, and returns where they end.
    fn open(&mut self, index: usize) -> Nanos {
        let folder = &self.folders[index];
        let mut parts = Vec::new();
        for part in folder.parts() {
            match part {
                Ok(part) => parts.push((Rank::new(folder.day, &part), Arc::new(part))),
                Err(problem) => self.problems.push_back(problem),
            }
        }
        let end = parts.iter().filter_map(|(_, part)| Some(part.span?.end)).max();
        self.problems.extend(self.sweep.add(parts));
        end.unwrap_or(0)
    }

    fn open_next(&mut self) {
        let index = self.ends.len();
        let end = self.open(index);
        self.ends.push(end);
        // `dedupe` may move rows from after midnight into a folder that is not there yet.
        let folder = &self.folders[index];
        if end.min(self.range_end) > folder.day.range().end {
            let next = folder.of_next_day();
            if self.folders.get(index + 1).is_none_or(|listed| listed.day != next.day) {
                self.folders.insert(index + 1, next);
            }
        }
    }

    fn list_again(&mut self) {
        let position = self.sweep.start_over();
        for index in 0..self.ends.len() {
            if self.ends[index].max(self.folders[index].day.range().end) > position {
                self.ends[index] = self.open(index);
            }
        }
    }
}

impl Iterator for Reader {
    type Item = Result<Batch, PartError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            while let Some(problem) = self.problems.pop_front() {
                if self.reported.insert(problem.path.clone()) {
                    return Some(Err(problem));
                }
            }
            let unopened = self.folders.get(self.ends.len());
            match self.sweep.next_before(unopened.map_or(Nanos::MAX, |next| next.day.range().start))
            {
                Some(Ok((part, samples))) => {
                    return Some(Ok(Batch { samples, calibration: Arc::clone(&part.calibration) }));
                }
                Some(Err(PartError { fault: Fault::Changed, .. })) => self.list_again(),
                Some(Err(problem)) => self.problems.push_back(problem),
                None if unopened.is_none() => return None,
                None => self.open_next(),
            }
        }
    }
}

/// The files that a job had to leave out. Each is logged as it is met.
#[derive(Debug, Default)]
pub struct Skipped(pub Vec<PathBuf>);

impl Skipped {
    /// Passes on what was read, or notes the file that could not be.
    pub fn note<T>(&mut self, read: Result<T, PartError>) -> Option<T> {
        read.map_err(|problem| {
            let remedy = problem.fault.remedy().map(|command| format!("; try `{command}`"));
            tracing::warn!("skipped {problem}{}", remedy.unwrap_or_default());
            self.0.push(problem.path);
        })
        .ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
