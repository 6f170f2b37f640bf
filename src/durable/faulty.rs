//! A disk for tests that fills up, stops dead, and forgets what was not synced.
//!
//! Changes land in a real folder, so readers need no seam. Beside it this keeps what a power cut
//! would leave, and [`FaultyDisk::cut_power`] rolls the folder back to that.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use super::{Disk, Step, parent};

/// The seeds that a crash test runs: `usual` of them, or `$AVDAQ_CRASH_RUNS`.
pub fn seeds(usual: u64) -> Range<u64> {
    0..std::env::var("AVDAQ_CRASH_RUNS").map_or(usual, |runs| runs.parse().unwrap())
}

/// A kind of sync that a test can take out, to show that it would notice.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SyncKind {
    File,
    Dir,
}

pub struct FaultyDisk {
    folder: tempfile::TempDir,
    faults: Arc<Faults>,
}

impl FaultyDisk {
    pub fn new(seed: u64) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let state = State { rng: fastrand::Rng::with_seed(seed), ..State::default() };
        Self { folder, faults: Arc::new(Faults(Mutex::new(state))) }
    }

    /// The folder that this disk watches over.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn disk(&self) -> Disk {
        Disk { faults: Some(Arc::clone(&self.faults)) }
    }

    /// How many steps have been asked of it, failed ones too.
    pub fn steps(&self) -> u64 {
        self.faults.state().steps
    }

    /// After `steps` more, every step fails: the process is as good as killed.
    pub fn stop_after(&self, steps: u64) {
        let mut state = self.faults.state();
        state.stopped_from = Some(state.steps + steps);
    }

    /// Whether the point set by [`Self::stop_after`] has been passed.
    pub fn is_stopped(&self) -> bool {
        self.faults.state().is_stopped()
    }

    /// After `steps` more, nothing can be created, written or synced for `lasting` steps.
    pub fn fill_after(&self, steps: u64, lasting: u64) {
        let mut state = self.faults.state();
        let from = state.steps + steps;
        state.full = from..from.saturating_add(lasting);
    }

    pub fn skip_syncs(&self, kind: SyncKind) {
        self.faults.state().skipped = Some(kind);
    }

    /// Lets steps succeed again, as for a new process. Nothing is forgotten, and nothing synced.
    pub fn restart(&self) {
        let mut state = self.faults.state();
        (state.stopped_from, state.full) = (None, 0..0);
    }

    /// Counts all that is in the folder as synced, also what a test wrote with `std::fs`.
    pub fn settle(&self) {
        let mut state = self.faults.state();
        (state.safe, state.unsynced, state.files) = Default::default();
        state.adopt(self.path());
    }

    /// Keeps what was synced and a random share of the rest, then restarts.
    pub fn cut_power(&self) {
        let survivors = self.faults.state().survivors();
        fs::remove_dir_all(self.path()).unwrap();
        fs::create_dir(self.path()).unwrap();
        for (path, content) in survivors.into_iter().filter(|(path, _)| parent(path).is_dir()) {
            match content {
                Some(content) => fs::write(path, content).unwrap(),
                None => fs::create_dir(path).unwrap(),
            }
        }
        self.settle();
        self.restart();
    }
}

pub(super) struct Faults(Mutex<State>);

impl Faults {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn perform<T>(&self, step: Step<'_>, run: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        let mut state = self.state();
        let full = state.full.contains(&state.steps);
        state.steps += 1;
        if state.is_stopped() {
            return Err(io::Error::other("the process was stopped"));
        }
        if full && !matches!(step, Step::Remove(_) | Step::Rename(..)) {
            if let Step::Write(path) = step {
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
struct State {
    rng: fastrand::Rng,
    steps: u64,
    stopped_from: Option<u64>,
    full: Range<u64>,
    skipped: Option<SyncKind>,
    safe: BTreeMap<PathBuf, Node>,
    unsynced: Vec<NameChange>,
    files: HashMap<u64, TrackedFile>,
}

impl State {
    fn is_stopped(&self) -> bool {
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

    fn note(&mut self, step: Step<'_>) {
        let (removed, added) = match step {
            Step::CreateDir(path) | Step::CreateFile(path) => (None, Some(path)),
            Step::Rename(from, to) => (Some(from), Some(to)),
            Step::Remove(path) => (Some(path), None),
            Step::SyncFile(_, file) if self.skipped != Some(SyncKind::File) => {
                return self.sync_content(file.metadata().unwrap().ino());
            }
            Step::SyncDir(folder) if self.skipped != Some(SyncKind::Dir) => {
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
    fn survivors(&mut self) -> Vec<(PathBuf, Option<Vec<u8>>)> {
        let mut rng = self.rng.fork();
        self.make_safe(|_| rng.bool());
        let mut content = |file: &TrackedFile| {
            let (mut content, synced) = (file.content(), file.synced.len());
            content.truncate(rng.usize(synced..=content.len()));
            // The length can reach the disk without the data.
            if rng.bool() {
                let (from, length) = (rng.usize(synced..=content.len()), rng.usize(1..4096));
                content[from..].iter_mut().take(length).for_each(|byte| *byte = 0);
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

#[test]
fn a_power_cut_keeps_what_was_synced_and_sometimes_loses_the_rest() {
    let mut lost = 0;
    for seed in 0..50 {
        let faulty = FaultyDisk::new(seed);
        let (disk, folder) = (faulty.disk(), faulty.path().join("a/b"));
        disk.create_dirs(faulty.path(), &folder).unwrap();
        disk.replace(&folder.join("synced"), b"whole").unwrap();
        disk.create_new(&folder.join("unsynced")).unwrap().append(b"whole").unwrap();
        faulty.cut_power();
        assert_eq!(fs::read(folder.join("synced")).unwrap(), b"whole");
        lost += usize::from(!fs::read(folder.join("unsynced")).is_ok_and(|read| read == b"whole"));
    }
    assert!((30..50).contains(&lost), "{lost} of 50 unsynced files were lost");
}
