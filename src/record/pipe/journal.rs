//! The windows that are in no part yet, on disk: a file each, in the frames of the pipe.
//!
//! A window takes the first free name of `.avdaq/journal/asset001-ch08.frames`,
//! `asset001-ch08.1.frames`, and so on. Storing is idempotent, so a file may well hold rows that
//! are in a part already.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::archive::Archive;
use crate::archive::frames::FrameEncoder;
use crate::archive::layout::state_name;
use crate::durable::{AtPath, DiskFile, IoError};
use crate::model::{ChannelId, Label, Samples, Scan};

const FOLDER: &str = "journal";
const ROWS_PER_FRAME: usize = 1 << 15;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct JournalFile {
    pub channel: ChannelId,
    number: u64,
    pub path: PathBuf,
}

impl JournalFile {
    fn new(folder: &Path, channel: ChannelId, number: u64) -> Self {
        let name = match number {
            0 => format!("{}.frames", state_name(channel)),
            _ => format!("{}.{number}.frames", state_name(channel)),
        };
        Self { channel, number, path: folder.join(name) }
    }

    /// `None` unless `path` has the very name that we would give a journal file.
    fn at(path: &Path) -> Option<Self> {
        let stem = path.file_stem()?.to_str()?;
        let (name, number) = stem.split_once('.').unwrap_or((stem, "0"));
        let (asset, channel) = name.split_once('-')?;
        let channel = ChannelId { asset: asset.parse().ok()?, channel: channel.parse().ok()? };
        let file = Self::new(path.parent()?, channel, number.parse().ok()?);
        (file.path == path).then_some(file)
    }
}

/// The journal files of every channel, sorted.
pub(super) fn files(archive: &Archive) -> Result<Vec<JournalFile>, IoError> {
    let folder = archive.state_path(FOLDER);
    let entries: Vec<_> = match folder.read_dir() {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        entries => entries.and_then(Iterator::collect).at("list", &folder)?,
    };
    let mut files: Vec<_> =
        entries.iter().filter_map(|entry| JournalFile::at(&entry.path())).collect();
    files.sort();
    Ok(files)
}

/// A place in a channel's input: the number of a window, and a count of the rows given to it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub window: u64,
    pub row: usize,
}

/// Rows of one window, on their way into the journal.
pub(super) struct Rows {
    pub window: u64,
    pub label: Label,
    pub samples: Samples,
    /// The place after them, which is in the next window if theirs is closed.
    pub end: Position,
}

/// One channel's files of this run. Only for the holder of the channel's lock.
pub(super) struct Journal {
    archive: Archive,
    channel: ChannelId,
    files: BTreeMap<u64, JournalFile>,
    /// The file that grows, and its window. `None` after a failure has left its end in doubt.
    current: Option<(u64, DiskFile)>,
    position: Position,
    encoder: FrameEncoder,
}

impl Journal {
    pub fn new(archive: &Archive, channel: ChannelId) -> Self {
        let (files, position, encoder) = Default::default();
        Self { archive: archive.clone(), channel, files, current: None, position, encoder }
    }

    /// The rows before this are safe.
    pub fn position(&self) -> Position {
        self.position
    }

    /// Makes `rows` safe, and returns the path of their window's file.
    pub fn extend(&mut self, rows: &Rows) -> Result<PathBuf, IoError> {
        let path = self.path_for(rows.window);
        let current = self.current.take().filter(|(window, _)| *window == rows.window);
        // If this fails, the window's file is written anew.
        self.position = Position { window: rows.window, row: 0 };
        let disk = self.archive.disk();
        let mut frames = frames(&mut self.encoder, &rows.label, &rows.samples);
        let file = match current {
            Some((_, mut file)) => {
                frames.try_for_each(|frame| file.append(&frame))?;
                file.sync().map(|()| file)?
            }
            None => {
                self.archive.state_dir(FOLDER)?;
                let mut staged = disk.stage_beside(&path)?;
                frames.try_for_each(|frame| staged.append(&frame))?;
                staged.publish(&path)?;
                disk.append(&path)?
            }
        };
        (self.current, self.position) = (Some((rows.window, file)), rows.end);
        Ok(path)
    }

    fn path_for(&mut self, window: u64) -> PathBuf {
        if let Some(file) = self.files.get(&window) {
            return file.path.clone();
        }
        let folder = self.archive.state_path(FOLDER);
        let taken: BTreeSet<_> = self.files.values().map(|file| file.number).collect();
        let free = (0..u64::MAX)
            .filter(|number| !taken.contains(number))
            .map(|number| JournalFile::new(&folder, self.channel, number))
            .find(|file| !file.path.exists())
            .expect("no folder has that many files");
        self.files.entry(window).or_insert(free).path.clone()
    }

    /// Removes the files of windows that have been stored.
    pub fn remove_windows_before(&mut self, window: u64) -> Result<(), IoError> {
        self.current.take_if(|(current, _)| *current < window);
        while let Some(oldest) = self.files.first_entry().filter(|oldest| *oldest.key() < window) {
            self.archive.disk().remove(&oldest.get().path)?;
            oldest.remove();
        }
        Ok(())
    }
}

fn frames(
    encoder: &mut FrameEncoder,
    label: &Label,
    samples: &Samples,
) -> impl Iterator<Item = Vec<u8>> {
    samples.chunks(ROWS_PER_FRAME).map(|rows| {
        let mut frame = Vec::new();
        encoder.encode(label, &scans(&rows), &mut frame);
        frame
    })
}

fn scans(samples: &Samples) -> Vec<Scan> {
    let mut values = samples.values().iter();
    // Unequal values at one time make a run with no step, which a scan cannot hold.
    let stretches = samples.runs().flat_map(|run| {
        let (scans, count) = if run.step > 0 { (1, run.count) } else { (run.count, 1) };
        std::iter::repeat_n((run.first, run.step.max(1), count), scans)
    });
    let scan = |(first, interval, count)| Scan {
        first,
        interval,
        rate_hz: 1e9 / interval as f64,
        sequence: 0,
        values: values.by_ref().take(count).collect(),
    };
    stretches.map(scan).collect()
}
