//! A disk for tests that fills up, stops dead, and forgets what was not synced.
//!
//! Changes land in a real folder, which readers read as usual. The disk also records what a power
//! cut would leave, and [`FaultyDisk::cut_power`] rolls the folder back to that.

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::faults::Faults;
pub use super::faults::SyncKind;
use super::{Disk, parent};

/// The seeds that a crash test runs: `usual` of them, or `$AVDAQ_CRASH_RUNS`.
pub fn seeds(usual: u64) -> Range<u64> {
    0..std::env::var("AVDAQ_CRASH_RUNS").map_or(usual, |runs| runs.parse().unwrap())
}

pub struct FaultyDisk {
    folder: tempfile::TempDir,
    faults: Arc<Faults>,
}

impl FaultyDisk {
    pub fn new(seed: u64) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), faults: Arc::new(Faults::new(seed)) }
    }

    /// The folder that holds this disk's files.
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

    /// Until the restart, no name in `folder` can be changed, as if it were another user's.
    pub fn refuse(&self, folder: &Path) {
        self.faults.state().refused = Some(folder.to_owned());
    }

    pub fn skip_syncs(&self, kind: SyncKind) {
        self.faults.state().skipped = Some(kind);
    }

    /// Lets steps succeed again, as for a new process. Nothing is forgotten, and nothing synced.
    pub fn restart(&self) {
        let mut state = self.faults.state();
        state.stopped_from = None;
        state.full = 0..0;
        state.refused = None;
    }

    /// Counts all that is in the folder as synced, also what a test wrote with `std::fs`.
    pub fn settle(&self) {
        self.faults.state().settle(self.path());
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
