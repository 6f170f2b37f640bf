//! The faults of a test disk, and its record of what a power cut would leave.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::step::{DiskStep, parent};

/// A kind of sync that a test can take out, to show that it would notice.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SyncKind {
    File,
    Dir,
}

pub(super) struct Faults(Mutex<FaultState>);

impl Faults {
    pub fn new(seed: u64) -> Self {
        Self(Mutex::new(FaultState {
            rng: fastrand::Rng::with_seed(seed),
            ..FaultState::default()
        }))
    }

    pub fn state(&self) -> MutexGuard<'_, FaultState> {
        self.0.lock().unwrap()
    }

    pub fn perform<T>(
        &self,
        step: DiskStep<'_>,
        run: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<T> {
        let mut state = self.state();
        let full = state.full.contains(&state.steps);
        state.steps += 1;
        if state.is_stopped() {
            return Err(io::Error::other("the process was stopped"));
        }
        let changed = match step {
            DiskStep::CreateDir(path) | DiskStep::CreateFile(path) => Some(path),
            DiskStep::Rename(_, path) | DiskStep::Remove(path) => Some(path),
            _ => None,
        };
        if changed.is_some_and(|path| state.refused.as_deref() == Some(parent(path))) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        if full && !matches!(step, DiskStep::Remove(_) | DiskStep::Rename(..)) {
            if let DiskStep::Write(path) = step {
                state.tear(path, run)?;
            }
            return Err(ErrorKind::StorageFull.into());
        }
        let outcome = run()?;
        state.note(step);
        Ok(outcome)
    }
}

#[derive(Clone, Copy)]
enum Node {
    Dir,
    File { inode: u64 },
}

/// A change of names that happens whole or not at all.
struct NameChange {
    removed: Option<PathBuf>,
    added: Option<(PathBuf, Node)>,
}

struct TrackedFile {
    /// Held open, so that the inode is not reused and its content outlasts its name.
    handle: File,
    synced: Vec<u8>,
}

impl TrackedFile {
    fn content(&self) -> Vec<u8> {
        let mut content = vec![0; self.handle.metadata().unwrap().len() as usize];
        self.handle.read_exact_at(&mut content, 0).unwrap();
        content
    }
}

#[derive(Default)]
pub(super) struct FaultState {
    rng: fastrand::Rng,
    pub steps: u64,
    pub stopped_from: Option<u64>,
    pub full: Range<u64>,
    pub skipped: Option<SyncKind>,
    pub refused: Option<PathBuf>,
    safe: BTreeMap<PathBuf, Node>,
    unsynced: Vec<NameChange>,
    files: HashMap<u64, TrackedFile>,
}

impl FaultState {
    pub fn is_stopped(&self) -> bool {
        self.stopped_from.is_some_and(|from| self.steps > from)
    }

    fn node(&mut self, path: &Path) -> Node {
        let metadata = fs::metadata(path).unwrap();
        if metadata.is_dir() {
            return Node::Dir;
        }
        let track = || TrackedFile { handle: File::open(path).unwrap(), synced: Vec::new() };
        self.files.entry(metadata.ino()).or_insert_with(track);
        Node::File { inode: metadata.ino() }
    }

    /// Counts all that is in `folder` as synced, and forgets everything else.
    pub fn settle(&mut self, folder: &Path) {
        self.safe.clear();
        self.unsynced.clear();
        self.files.clear();
        self.adopt(folder);
    }

    fn adopt(&mut self, folder: &Path) {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let node = self.node(&path);
            match node {
                Node::Dir => self.adopt(&path),
                Node::File { inode } => self.sync_content(inode),
            }
            self.safe.insert(path, node);
        }
    }

    fn sync_content(&mut self, inode: u64) {
        if let Some(file) = self.files.get_mut(&inode) {
            file.synced = file.content();
        }
    }

    fn note(&mut self, step: DiskStep<'_>) {
        let (removed, added) = match step {
            DiskStep::CreateDir(path) | DiskStep::CreateFile(path) => (None, Some(path)),
            DiskStep::Rename(from, to) => (Some(from), Some(to)),
            DiskStep::Remove(path) => (Some(path), None),
            DiskStep::SyncFile(_, file) if self.skipped != Some(SyncKind::File) => {
                return self.sync_content(file.metadata().unwrap().ino());
            }
            DiskStep::SyncDir(folder) if self.skipped != Some(SyncKind::Dir) => {
                return self.make_safe(|change| {
                    let named = change.added.as_ref().map(|(path, _)| path);
                    named.or(change.removed.as_ref()).is_some_and(|path| parent(path) == folder)
                });
            }
            _ => return,
        };
        let added = added.map(|path| (path.to_owned(), self.node(path)));
        self.unsynced.push(NameChange { removed: removed.map(Path::to_owned), added });
    }

    fn make_safe(&mut self, mut chosen: impl FnMut(&NameChange) -> bool) {
        for change in self.unsynced.extract_if(.., |change| chosen(change)) {
            if let Some(path) = change.removed {
                self.safe.remove(&path);
            }
            self.safe.extend(change.added);
        }
    }

    /// Lets a write happen only in part, as the last one before a disk is full does.
    fn tear<T>(&mut self, path: &Path, write: impl FnOnce() -> io::Result<T>) -> io::Result<()> {
        let file = File::options().write(true).open(path)?;
        let before = file.metadata()?.len();
        write()?;
        file.set_len(self.rng.u64(before..=file.metadata()?.len()))
    }

    /// Each path that outlives a power cut, parents first, with its content if it is a file.
    pub fn survivors(&mut self) -> Vec<(PathBuf, Option<Vec<u8>>)> {
        let mut rng = self.rng.fork();
        self.make_safe(|_| rng.bool());
        let mut content = |file: &TrackedFile| {
            let mut content = file.content();
            let synced = file.synced.len();
            content.truncate(rng.usize(synced..=content.len()));
            // The length can reach the disk without the data.
            if rng.bool() {
                let from = rng.usize(synced..=content.len());
                let end = content.len().min(from + rng.usize(1..4096));
                content[from..end].fill(0);
            }
            content
        };
        let survivor = |(path, node): (&PathBuf, &Node)| match node {
            Node::Dir => (path.clone(), None),
            Node::File { inode } => (path.clone(), Some(content(&self.files[inode]))),
        };
        self.safe.iter().map(survivor).collect()
    }
}
