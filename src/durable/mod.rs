//! The only code that syncs, renames, deletes or locks.
//!
//! There is one way to change the disk: write a temporary file, sync it, rename it, sync the
//! folder, and only then tell anyone or delete what it replaces. Every change goes through a
//! [`Disk`], so that tests can put a disk in its place that fills up or loses power.

#[cfg(test)]
pub(crate) mod faulty;
mod file;
mod lock;

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

pub use file::{DiskFile, Staged};
use lock::Busy;
pub use lock::{Held, Lock};

/// A failed operation on a file or folder.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}", path.display())]
pub struct IoError {
    pub action: &'static str,
    pub path: PathBuf,
    pub source: io::Error,
}

impl IoError {
    pub fn kind(&self) -> ErrorKind {
        self.source.kind()
    }

    /// Whether a folder was locked, and the call was one that does not wait.
    pub fn is_busy(&self) -> bool {
        self.source.get_ref().is_some_and(|cause| cause.is::<Busy>())
    }

    /// Whether trying again later could work, as when the disk is full.
    pub fn may_pass(&self) -> bool {
        use ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        matches!(self.kind(), StorageFull | QuotaExceeded | FileTooLarge)
            || rustix::io::Errno::from_io_error(&self.source) == Some(rustix::io::Errno::IO)
    }
}

/// Names the path in an I/O error: `fs::read(path).at("read", path)?`.
pub trait AtPath<T> {
    fn at(self, action: &'static str, path: &Path) -> Result<T, IoError>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, action: &'static str, path: &Path) -> Result<T, IoError> {
        self.map_err(|source| IoError { action, path: path.to_owned(), source })
    }
}

/// One primitive change.
#[derive(Clone, Copy)]
#[cfg_attr(not(test), expect(dead_code, reason = "only the faulty disk reads every field"))]
enum Step<'a> {
    CreateDir(&'a Path),
    CreateFile(&'a Path),
    Write(&'a Path),
    SyncFile(&'a Path, &'a File),
    SyncDir(&'a Path),
    Rename(&'a Path, &'a Path),
    Remove(&'a Path),
}

/// The file system, for those who change it. Reading needs no ceremony: use `std::fs`.
#[derive(Clone, Default)]
pub struct Disk {
    #[cfg(test)]
    faults: Option<std::sync::Arc<faulty::Faults>>,
}

impl Disk {
    fn perform<T>(
        &self,
        step: Step<'_>,
        run: impl FnOnce() -> io::Result<T>,
    ) -> Result<T, IoError> {
        let (action, path) = match step {
            Step::CreateDir(path) | Step::CreateFile(path) => ("create", path),
            Step::Write(path) => ("write", path),
            Step::SyncFile(path, _) | Step::SyncDir(path) => ("sync", path),
            Step::Rename(_, to) => ("rename a file to", to),
            Step::Remove(path) => ("remove", path),
        };
        #[cfg(test)]
        if let Some(faults) = &self.faults {
            return faults.perform(step, run).at(action, path);
        }
        run().at(action, path)
    }

    /// Makes sure that `folder` exists and will outlive a power cut.
    ///
    /// Folders from `base` down are synced even if they exist, since a killed run may have
    /// created them without syncing.
    pub fn create_dirs(&self, base: &Path, folder: &Path) -> Result<(), IoError> {
        let exists = folder.is_dir();
        if exists && !folder.starts_with(base) || folder.file_name().is_none() {
            return Ok(());
        }
        let parent = parent(folder);
        self.create_dirs(base, parent)?;
        if !exists {
            self.perform(Step::CreateDir(folder), || match fs::create_dir(folder) {
                Err(_) if folder.is_dir() => Ok(()),
                created => created,
            })?;
        }
        match self.sync_dir(parent) {
            // A parent that we may not even list is not one that we made `folder` in.
            Err(error) if exists && error.kind() == ErrorKind::PermissionDenied => Ok(()),
            synced => synced,
        }
    }

    /// Creates a file that must not exist yet. Its name is safe once the folder is synced.
    pub fn create_new(&self, path: &Path) -> Result<DiskFile, IoError> {
        self.open(path, OpenOptions::new().append(true).create_new(true))
    }

    /// Opens a file to add to its end, creating it if need be.
    pub fn append(&self, path: &Path) -> Result<DiskFile, IoError> {
        self.open(path, OpenOptions::new().append(true).create(true))
    }

    fn open(&self, path: &Path, options: &OpenOptions) -> Result<DiskFile, IoError> {
        let file = self.perform(Step::CreateFile(path), || options.open(path))?;
        Ok(DiskFile::new(self.clone(), file, path))
    }

    /// Creates a temporary file, which must not exist yet, to be published under another name.
    pub fn stage(&self, temporary: &Path) -> Result<Staged, IoError> {
        self.create_new(temporary).map(Staged::new)
    }

    /// Stages `<path>.tmp`, over what a crash may have left there. For the holder of a lock.
    pub fn stage_beside(&self, path: &Path) -> Result<Staged, IoError> {
        let temporary = path.with_added_extension("tmp");
        self.remove(&temporary)?;
        self.stage(&temporary)
    }

    /// Gives `path` this content, whole and for good, or leaves it as it was.
    pub fn replace(&self, path: &Path, content: &[u8]) -> Result<(), IoError> {
        let mut staged = self.stage_beside(path)?;
        staged.append(content)?;
        staged.publish(path)
    }

    /// Renames over whatever is at `to`. Safe once the folder is synced.
    pub fn rename(&self, from: &Path, to: &Path) -> Result<(), IoError> {
        self.perform(Step::Rename(from, to), || fs::rename(from, to))
    }

    /// Renames, or fails with `AlreadyExists` if `to` is taken. Safe once the folder is synced.
    pub fn rename_new(&self, from: &Path, to: &Path) -> Result<(), IoError> {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        self.perform(Step::Rename(from, to), || {
            match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
                // NFS lacks the flag, but refuses to link over a name.
                Err(rustix::io::Errno::INVAL) => {
                    fs::hard_link(from, to).and_then(|()| fs::remove_file(from))
                }
                renamed => Ok(renamed?),
            }
        })
    }

    /// Removes a file, if it is there. Safe once the folder is synced.
    pub fn remove(&self, path: &Path) -> Result<(), IoError> {
        self.perform(Step::Remove(path), || unless_gone(fs::remove_file(path)))
    }

    /// Removes an empty folder, if it is there. Safe once its parent is synced.
    pub fn remove_dir(&self, folder: &Path) -> Result<(), IoError> {
        self.perform(Step::Remove(folder), || unless_gone(fs::remove_dir(folder)))
    }

    /// Makes every creation, rename and removal in `folder` outlive a power cut.
    pub fn sync_dir(&self, folder: &Path) -> Result<(), IoError> {
        self.perform(Step::SyncDir(folder), || File::open(folder)?.sync_all())
    }

    /// Makes the content of a file that someone else wrote outlive a power cut.
    pub fn sync_file(&self, path: &Path) -> Result<(), IoError> {
        let file = File::open(path).at("open", path)?;
        self.perform(Step::SyncFile(path, &file), || file.sync_data())
    }
}

/// The folder that holds `path`.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn unless_gone(removed: io::Result<()>) -> io::Result<()> {
    removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
