//! What `prune` has deleted, so that it is no gap, and a replayed stream does not bring it back.
//!
//! A cut-off time would not do, since a late backlog for a pruned day has never been stored. So
//! the record has the time of every sample, and for each minute a digest of the values.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::layout::{named_entries, spelled_exactly, state_name};
use super::{Archive, Selection};
use crate::durable::{AtPath, IoError, parent};
use crate::model::{ChannelId, Day, Digest, Nanos, Run, SECOND, Samples, TimeRange};
use crate::storage::LocalStorage;

const FOLDER: &str = "pruned";
const ENDING: &str = ".json.zst";
const VERSION: u32 = 1;
const BLOCK: Nanos = 60 * SECOND;

/// The samples of one channel and day that have been deleted.
#[derive(Debug, Serialize, Deserialize)]
pub struct PrunedDay {
    version: u32,
    /// Where the copies were that were shown to hold them.
    places: BTreeSet<String>,
    blocks: Vec<PrunedBlock>,
}

/// The rows that one part had in one minute.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct PrunedBlock {
    times: Vec<Run>,
    digest: Digest,
    /// The id in the mark of the copy that held them. `None` after `--no-copy`.
    copy: Option<Digest>,
}

impl PrunedBlock {
    fn rows(&self) -> usize {
        self.times.iter().fold(0, |rows, run| rows.saturating_add(run.count))
    }

    /// Those of `samples` that have one of its times.
    fn at_its_times(&self, samples: &Samples) -> Samples {
        let Some(first) = self.times.first() else { return Samples::default() };
        let start = first.first - first.first.rem_euclid(BLOCK);
        let minute = samples.within(TimeRange { start, end: start.saturating_add(BLOCK) });
        minute.iter().filter(|&(time, _)| self.has_time(time)).collect()
    }

    fn has_time(&self, time: Nanos) -> bool {
        let earlier = &self.times[..self.times.partition_point(|run| run.first <= time)];
        earlier.last().is_some_and(|run| {
            let (offset, step) = (time.abs_diff(run.first), run.step.unsigned_abs());
            offset == 0 || step > 0 && offset % step == 0 && offset / step < run.count as u64
        })
    }
}

impl Default for PrunedDay {
    fn default() -> Self {
        Self { version: VERSION, places: BTreeSet::new(), blocks: Vec::new() }
    }
}

impl PrunedDay {
    /// `copy` is the id and the place of the one that holds them.
    pub fn add(&mut self, samples: &Samples, copy: Option<(Digest, &Path)>) {
        let (copy, place) = copy.unzip();
        self.places.extend(place.map(|place| place.display().to_string()));
        let mut rest = samples.clone();
        while let Some((time, _)) = rest.first() {
            let end = (time - time % BLOCK).saturating_add(BLOCK);
            let rows = rest.take_front(rest.rows_before(end).max(1));
            let digest = Digest::of_rows(&rows);
            match self.blocks.iter_mut().find(|block| block.digest == digest) {
                Some(block) => block.copy = copy.or(block.copy),
                None => {
                    self.blocks.push(PrunedBlock { times: rows.runs().collect(), digest, copy });
                }
            }
        }
    }

    /// Those of its samples that were shown to be in the copy with this id.
    pub fn held_by(mut self, copy: Digest) -> Option<Self> {
        self.blocks.retain(|block| block.copy == Some(copy));
        (!self.blocks.is_empty()).then_some(self)
    }

    /// The rows of `samples` that were not deleted.
    pub fn without_pruned(&self, samples: &Samples) -> Samples {
        let (mut rest, mut unchecked, mut values_differ) = (samples.clone(), Vec::new(), false);
        for block in &self.blocks {
            match block.at_its_times(samples) {
                rows if rows.len() != block.rows() => unchecked.push(rows),
                rows if Digest::of_rows(&rows) == block.digest => rest = rest.without(&rows),
                _ => values_differ = true,
            }
        }
        // A replay can begin or end within a minute, and then only its times can be compared.
        if !values_differ {
            rest = unchecked.iter().fold(rest, |rest, rows| rest.without(rows));
        }
        rest
    }

    /// How many of the deleted rows `batches` lacks, by their times.
    pub fn count_missing(&self, batches: impl Iterator<Item = Samples>) -> usize {
        let mut missing: Vec<_> = self.blocks.iter().map(PrunedBlock::rows).collect();
        for samples in batches {
            for (block, missing) in self.blocks.iter().zip(&mut missing) {
                *missing = missing.saturating_sub(block.at_its_times(&samples).len());
            }
        }
        missing.into_iter().fold(0, usize::saturating_add)
    }

    /// `None` if nothing of that day has been pruned.
    pub fn read(archive: &Archive, channel: ChannelId, day: Day) -> Result<Option<Self>, IoError> {
        let path = path_of(archive, channel, day);
        match fs::read(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            content => {
                content.and_then(|content| Self::parse(&content)).map(Some).at("read", &path)
            }
        }
    }

    /// For a recorder, which must go on. Without the record, it merely stores some samples again.
    pub fn read_or_warn(archive: &Archive, channel: ChannelId, day: Day) -> Option<Self> {
        let warn = |error: &IoError| tracing::warn!("{}", crate::model::explain(error));
        Self::read(archive, channel, day).inspect_err(warn).ok()?
    }

    fn parse(content: &[u8]) -> io::Result<Self> {
        let record: Self =
            serde_json::from_reader(io::BufReader::new(zstd::Decoder::new(content)?))?;
        match record.version {
            VERSION => Ok(record),
            later => Err(io::Error::other(format!("it is of version {later}; upgrade avdaq"))),
        }
    }

    pub fn save(&self, archive: &Archive, channel: ChannelId, day: Day) -> Result<(), IoError> {
        let path = path_of(archive, channel, day);
        let json = serde_json::to_vec(self).expect("every key is a string");
        let content = zstd::bulk::compress(&json, 3).at("compress", &path)?;
        archive.disk().create_dirs(archive.root(), parent(&path))?;
        archive.disk().replace(&path, &content)
    }
}

fn path_of(archive: &Archive, channel: ChannelId, day: Day) -> PathBuf {
    archive.state_path(FOLDER).join(format!("{}/{day}{ENDING}", state_name(channel)))
}

impl Archive {
    /// The selected days of which samples have been pruned, by channel and then by day.
    pub(crate) fn pruned_days(
        &self,
        selection: &Selection,
    ) -> Result<Vec<(ChannelId, Day)>, IoError> {
        let (folder, mut pruned) = (self.state_path(FOLDER), Vec::new());
        if !self.is_local() {
            return Ok(pruned);
        }
        let channel_of = |name: &str| {
            let (asset, channel) = name.split_once('-')?;
            Some(ChannelId { asset: spelled_exactly(asset)?, channel: spelled_exactly(channel)? })
        };
        let day_of = |name: &str| spelled_exactly::<Day>(name.strip_suffix(ENDING)?);
        let channels = named_entries(&LocalStorage, &folder, channel_of)?;
        for channel in channels.into_iter().filter(|&channel| selection.includes(channel)) {
            let days = named_entries(&LocalStorage, &folder.join(state_name(channel)), day_of)?;
            let selected = days.into_iter().filter(|day| day.range().overlaps(selection.range));
            pruned.extend(selected.map(|day| (channel, day)));
        }
        Ok(pruned)
    }
}

/// For a reader to tell where the samples of a selection went.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PrunedNotice {
    pub first: Day,
    pub last: Day,
    /// The copies that hold the first and the last day.
    pub places: BTreeSet<String>,
    /// Whether either day has samples that were pruned with no copy.
    pub has_uncopied: bool,
}

impl PrunedNotice {
    pub fn within(archive: &Archive, selection: &Selection) -> Option<Self> {
        let pruned = archive.pruned_days(selection).ok()?;
        let first = pruned.iter().min_by_key(|(_, day)| day)?;
        let last = pruned.iter().max_by_key(|(_, day)| day)?;
        let (places, has_uncopied) = (BTreeSet::new(), false);
        let mut notice = Self { first: first.1, last: last.1, places, has_uncopied };
        for &(channel, day) in [first, last] {
            let record = PrunedDay::read_or_warn(archive, channel, day)?;
            notice.has_uncopied |= record.blocks.iter().any(|block| block.copy.is_none());
            notice.places.extend(record.places);
        }
        Some(notice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(seconds: std::ops::Range<i64>, offset: Nanos, value: f64) -> Samples {
        seconds.map(|second| (second * SECOND + offset, value)).collect()
    }

    #[test]
    fn only_what_was_deleted_is_held_back() {
        let mut pruned = PrunedDay::default();
        pruned.add(&rows(30..200, 0, 1.0), None);
        assert!(pruned.without_pruned(&rows(30..200, 0, 1.0)).is_empty());
        assert_eq!(pruned.without_pruned(&rows(70..210, 0, 1.0)), rows(200..210, 0, 1.0));
        for never_stored in [rows(0..30, 0, 1.0), rows(30..200, 1, 1.0), rows(50..190, 0, 2.0)] {
            assert_eq!(pruned.without_pruned(&never_stored), never_stored);
        }
        assert_eq!(
            pruned.count_missing([rows(0..50, 0, 1.0), rows(55..300, 0, 1.0)].into_iter()),
            5
        );
    }
}
