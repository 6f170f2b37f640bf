//! The log as files. S3 has no lock and no append, so each entry is a file of its own.
//!
//! Its name is a number, which orders it in this archive, and its id. A move also gets an empty
//! file once all its parts have been changed.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::entry::{Entry, Move};
use crate::archive::{Archive, Selection};
use crate::durable::{AtPath, IoError, Lock};
use crate::model::Digest;
use crate::storage::Existing;

const FOLDER: &str = "corrections";
const FINISHED_ENDING: &str = ".done";
const MAX_FILE_BYTES: u64 = 16 << 20;

/// The error is a sentence about the file.
type ReadEntry = Result<Arc<Entry>, String>;

/// An archive's log as it was last read. It is cheap to clone.
#[derive(Debug, Clone)]
pub struct CorrectionLog {
    pub(super) archive: Archive,
    files: Arc<BTreeMap<(u32, Digest), ReadEntry>>,
    finished: Arc<BTreeSet<Digest>>,
}

impl CorrectionLog {
    /// It is empty until it is refreshed.
    pub fn unread(archive: &Archive) -> Self {
        Self { archive: archive.clone(), files: Arc::default(), finished: Arc::default() }
    }

    pub fn read(archive: &Archive) -> Result<Self, IoError> {
        let mut log = Self::unread(archive);
        log.refresh().map(|()| log)
    }

    /// Lists the log again, and reads the entries that are new.
    pub fn refresh(&mut self) -> Result<(), IoError> {
        let (storage, folder) = (self.archive.storage(), self.folder());
        storage.forget_listing(&folder);
        let (mut files, mut finished) = (BTreeMap::new(), BTreeSet::new());
        for file in storage.list(&folder)? {
            let name = file.path.file_name().unwrap_or_default().to_string_lossy();
            finished.extend(
                name.strip_suffix(FINISHED_ENDING).and_then(|id| id.parse::<Digest>().ok()),
            );
            let Some(key) = key_of(&name) else { continue };
            let entry = match self.files.get(&key) {
                Some(Ok(known)) => Ok(Arc::clone(known)),
                _ => self.read_entry(&file.path).map(Arc::new),
            };
            files.insert(key, entry);
        }
        storage.check_server()?;
        // Two disks can bring one entry to a copy at the same moment.
        let mut ids = BTreeSet::new();
        files.retain(|&(_, id), entry| entry.is_err() || ids.insert(id));
        (self.files, self.finished) = (Arc::new(files), Arc::new(finished));
        Ok(())
    }

    fn read_entry(&self, path: &Path) -> Result<Entry, String> {
        Entry::parse(&self.read_file(path).map_err(|error| error.source.to_string())?)
    }

    pub(super) fn read_file(&self, path: &Path) -> Result<Bytes, IoError> {
        let file = self.archive.storage().open(path);
        file.and_then(|mut file| file.read(0..MAX_FILE_BYTES)).at("read", path)
    }

    pub fn archive(&self) -> &Archive {
        &self.archive
    }

    pub fn folder(&self) -> PathBuf {
        self.archive.state_path(FOLDER)
    }

    fn path(&self, (number, id): (u32, Digest)) -> PathBuf {
        self.folder().join(format!("{number:06}-{id}.json"))
    }

    /// In the order in which they came to this archive.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.files.values().flatten().map(|entry| &**entry)
    }

    /// An error for each entry that is damaged, or of a later avdaq.
    pub fn unreadable(&self) -> impl Iterator<Item = IoError> {
        self.files.iter().filter_map(|(&key, entry)| {
            let source = io::Error::new(io::ErrorKind::InvalidData, entry.clone().err()?);
            Some(IoError { action: "read", path: self.path(key), source })
        })
    }

    pub fn get(&self, id: Digest) -> Option<&Entry> {
        self.entries().find(|entry| entry.id() == id)
    }

    pub fn moves(&self) -> impl DoubleEndedIterator<Item = &Move> {
        self.entries().filter_map(|entry| match entry {
            Entry::Move(moved) => Some(moved),
            _ => None,
        })
    }

    pub fn move_ids(&self) -> BTreeSet<Digest> {
        self.moves().map(|moved| moved.id).collect()
    }

    /// The moves that `other` lacks.
    pub fn moves_beyond(&self, other: &Self) -> impl Iterator<Item = &Move> + use<'_> {
        let known = other.move_ids();
        self.moves().filter(move |moved| !known.contains(&moved.id))
    }

    pub fn unfinished(&self) -> impl Iterator<Item = &Move> {
        self.moves().filter(|moved| !self.finished.contains(&moved.id))
    }

    pub fn unfinished_in(&self, selection: &Selection) -> impl Iterator<Item = &Move> {
        self.unfinished().filter(|moved| moved.touches(selection))
    }

    /// Whether it has that entry, and all that the entry says has been done.
    pub fn is_finished(&self, id: Digest) -> bool {
        self.get(id).is_some_and(|it| !matches!(it, Entry::Move(_)) || self.finished.contains(&id))
    }

    /// Adds `entry` after all that has been read.
    pub fn append(&mut self, entry: &Entry) -> Result<(), IoError> {
        let last = self.files.keys().next_back().map_or(0, |&(number, _)| number);
        let key = (last.saturating_add(1), entry.id());
        self.write(&self.path(key), entry.to_json().into())?;
        Arc::make_mut(&mut self.files).insert(key, Ok(Arc::new(entry.clone())));
        Ok(())
    }

    /// Like [`Self::append`]. But if another move of those channels has come since the log was read,
    /// it takes its own back and returns `false`. Of two that begin at once, one thus sees the other.
    pub fn begin(&mut self, moved: &Move) -> Result<bool, IoError> {
        self.append(&Entry::Move(moved.clone()))?;
        let before = self.clone();
        self.refresh()?;
        if !self.moves_beyond(&before).any(|other| other.shares_a_channel_with(moved)) {
            return Ok(true);
        }
        let storage = self.archive.storage();
        for path in self.files.keys().filter(|key| key.1 == moved.id).map(|&key| self.path(key)) {
            if let Some(stat) = storage.stat(&path).at("look at", &path)? {
                storage.remove(&path, stat)?;
            }
        }
        self.refresh().map(|()| false)
    }

    pub fn finish(&mut self, moved: &Move) -> Result<(), IoError> {
        self.write(&self.folder().join(format!("{}{FINISHED_ENDING}", moved.id)), Bytes::new())?;
        Arc::make_mut(&mut self.finished).insert(moved.id);
        Ok(())
    }

    /// A killed run may not have synced its entry, so call this before anything rests on one.
    pub fn make_durable(&self) -> Result<(), IoError> {
        if self.files.is_empty() {
            Ok(())
        } else {
            self.archive.storage().make_durable(&self.folder())
        }
    }

    pub(super) fn write(&self, path: &Path, content: Bytes) -> Result<(), IoError> {
        // A folder has one temporary file, so its writers take turns.
        let turn = self
            .archive
            .is_local()
            .then(|| Lock::folder_exclusive(&self.archive.state_dir(FOLDER)?));
        let _turn = turn.transpose()?;
        self.archive.storage().write(path, content, Existing::Replace)
    }
}

fn key_of(name: &str) -> Option<(u32, Digest)> {
    let (number, id) = name.strip_suffix(".json")?.split_once('-')?;
    Some((number.parse().ok()?, id.parse().ok()?))
}
