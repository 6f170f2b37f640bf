//! Advisory locks. The kernel drops them with their process, so none outlives a crash.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::error::{AtPath, Busy, IoError};

/// The cause inside the error of [`Lock::acquire`] when another process has the lock.
#[derive(Debug, thiserror::Error)]
#[error("another avdaq holds it; wait for that one to end, or stop it")]
pub struct Held;

impl Held {
    /// Whether `error` is a refused lock.
    pub fn caused(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|cause| cause.is::<Self>())
    }
}

type TryLock = fn(&File) -> Result<(), TryLockError>;

/// Released when dropped.
#[derive(Debug)]
#[must_use]
pub struct Lock(File);

impl Lock {
    /// A swap of files is over in this time, so a longer wait for a folder is logged.
    pub const BRIEF_WAIT: Duration = Duration::from_secs(2);

    /// Takes the lock file at `path` for this process alone, without waiting.
    pub fn acquire(path: &Path) -> Result<Self, IoError> {
        Self::file(path, File::try_lock)
    }

    /// Like [`Self::acquire`], but any number of processes can hold it this way at once.
    pub fn acquire_shared(path: &Path) -> Result<Self, IoError> {
        Self::file(path, File::try_lock_shared)
    }

    fn file(path: &Path, try_lock: TryLock) -> Result<Self, IoError> {
        let mut options = OpenOptions::new();
        options.read(true).write(true).create(true).truncate(false);
        let file = options.open(path).at("lock", path)?;
        let locked = match try_lock(&file) {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(io::Error::new(ErrorKind::WouldBlock, Held)),
            Err(TryLockError::Error(error)) => Err(error),
        };
        locked.at("lock", path)
    }

    /// Like [`Self::acquire`], but a lock that is held elsewhere is no error.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>, IoError> {
        match Self::acquire(path) {
            Err(error) if Held::caused(&error.source) => Ok(None),
            acquired => acquired.map(Some),
        }
    }

    /// Leaves a number for the next holder. A hint only: it is not synced, and may not be written.
    pub fn leave_hint(&self, hint: u64) {
        let _ = self.0.write_all_at(&hint.to_le_bytes(), 0);
    }

    pub fn hint(&self) -> Option<u64> {
        let mut hint = [0; 8];
        self.0.read_exact_at(&mut hint, 0).ok()?;
        Some(u64::from_le_bytes(hint))
    }

    /// Waits for a swap of files in `folder` to end, and holds off others. Needs no write access.
    pub fn folder_shared(folder: &Path) -> Result<Self, IoError> {
        Self::folder(folder, File::try_lock_shared, File::lock_shared)
    }

    /// Like [`Self::folder_shared`], but [busy](IoError::is_busy) where that would wait.
    pub fn try_folder_shared(folder: &Path) -> Result<Self, IoError> {
        let refuse = |_: &File| Err(io::Error::new(ErrorKind::WouldBlock, Busy));
        Self::folder_or_else(folder, File::try_lock_shared, refuse)
    }

    /// Waits until no one lists or changes `folder`, and holds off anyone who would.
    pub fn folder_exclusive(folder: &Path) -> Result<Self, IoError> {
        Self::folder(folder, File::try_lock, File::lock)
    }

    /// Like [`Self::acquire`], on a folder. It creates nothing, so it works on a full disk.
    pub fn acquire_folder(folder: &Path) -> Result<Self, IoError> {
        let refuse = |_: &File| Err(io::Error::new(ErrorKind::WouldBlock, Held));
        Self::folder_or_else(folder, File::try_lock, refuse)
    }

    fn folder(
        folder: &Path,
        try_lock: TryLock,
        lock: fn(&File) -> io::Result<()>,
    ) -> Result<Self, IoError> {
        Self::folder_or_else(folder, try_lock, |file| logging_if_long(folder, || lock(file)))
    }

    fn folder_or_else(
        folder: &Path,
        try_lock: TryLock,
        if_locked: impl FnOnce(&File) -> io::Result<()>,
    ) -> Result<Self, IoError> {
        let file = File::open(folder).at("lock", folder)?;
        let locked = match try_lock(&file) {
            Ok(()) => Ok(()),
            Err(TryLockError::WouldBlock) => if_locked(&file),
            Err(TryLockError::Error(error)) => Err(error),
        };
        locked.at("lock", folder)?;
        Ok(Self(file))
    }
}

fn logging_if_long<T>(folder: &Path, wait: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_waiting, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            if ended.recv_timeout(Lock::BRIEF_WAIT) == Err(RecvTimeoutError::Timeout) {
                tracing::warn!("waiting for {}: {Busy}", folder.display());
            }
        });
        wait()
    })
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that was just forked shares the descriptor.
        let _ = self.0.unlock();
    }
}
