//! Keeping one channel's journal up to date.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::file::JournalFile;
use crate::archive::Archive;
use crate::archive::frames::FrameEncoder;
use crate::archive::open_windows::JOURNAL_FOLDER;
use crate::durable::{DiskFile, IoError};
use crate::model::{ChannelId, Label, Samples};

/// A place in a channel's input: the number of a window, and a count of the rows given to it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct JournalPosition {
    pub window: u64,
    pub row: usize,
}

/// Rows of one window, on their way into the journal.
pub struct JournalRows {
    pub window: u64,
    pub label: Label,
    pub samples: Samples,
    /// The place after them, which is in the next window if theirs is closed.
    pub end: JournalPosition,
}

/// One channel's files of this run. Only for the holder of the channel's lock.
pub struct ChannelJournal {
    archive: Archive,
    channel: ChannelId,
    files: BTreeMap<u64, JournalFile>,
    /// The file that grows, and its window. `None` after a failure has left its end in doubt.
    current: Option<(u64, DiskFile)>,
    position: JournalPosition,
    encoder: FrameEncoder,
}

impl ChannelJournal {
    pub fn new(archive: &Archive, channel: ChannelId) -> Self {
        Self {
            archive: archive.clone(),
            channel,
            files: BTreeMap::new(),
            current: None,
            position: JournalPosition::default(),
            encoder: FrameEncoder::default(),
        }
    }

    /// The rows before this are safe.
    pub fn position(&self) -> JournalPosition {
        self.position
    }

    /// Makes `rows` safe, and returns the path of their window's file.
    pub fn extend(&mut self, rows: &JournalRows) -> Result<PathBuf, IoError> {
        let path = self.path_for(rows.window);
        let current = self.current.take().filter(|(window, _)| *window == rows.window);
        // If this fails, the window's file is written anew.
        self.position = JournalPosition { window: rows.window, row: 0 };
        let disk = self.archive.disk();
        let frames = self.encoder.frames_of(&rows.label, &rows.samples);
        let file = match current {
            Some((_, mut file)) => {
                for frame in frames {
                    file.append(&frame)?;
                }
                file.sync()?;
                file
            }
            None => {
                self.archive.state_dir(JOURNAL_FOLDER)?;
                let mut staged = disk.stage_beside(&path)?;
                for frame in frames {
                    staged.append(&frame)?;
                }
                staged.publish(&path)?;
                disk.append(&path)?
            }
        };
        self.current = Some((rows.window, file));
        self.position = rows.end;
        Ok(path)
    }

    fn path_for(&mut self, window: u64) -> PathBuf {
        if let Some(file) = self.files.get(&window) {
            return file.path.clone();
        }
        let folder = self.archive.state_path(JOURNAL_FOLDER);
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
