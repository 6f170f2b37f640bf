//! Creating folders, renaming, removing and syncing.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use rustix::io::Errno;

use super::error::{AtPath, IoError};
use super::step::{DiskStep, parent};

/// Makes changes to the file system. Code that only reads uses `std::fs`.
#[derive(Clone, Default)]
pub struct Disk {
    #[cfg(test)]
    pub(super) faults: Option<std::sync::Arc<super::faults::Faults>>,
}

impl Disk {
    pub(super) fn perform<T>(
        &self,
        step: DiskStep<'_>,
        run: impl FnOnce() -> io::Result<T>,
    ) -> Result<T, IoError> {
        let (action, path) = match step {
            DiskStep::CreateDir(path) | DiskStep::CreateFile(path) => ("create", path),
            DiskStep::Write(path) => ("write", path),
            DiskStep::SyncFile(path, _) | DiskStep::SyncDir(path) => ("sync", path),
            DiskStep::Rename(_, to) => ("rename a file to", to),
            DiskStep::Remove(path) => ("remove", path),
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
        let is_above_base = exists && !folder.starts_with(base);
        if is_above_base || folder.file_name().is_none() {
            return Ok(());
        }
        let parent = parent(folder);
        self.create_dirs(base, parent)?;
        if !exists {
            self.perform(DiskStep::CreateDir(folder), || match fs::create_dir(folder) {
                Err(_) if folder.is_dir() => Ok(()),
                created => created,
            })?;
        }
        match self.sync_dir(parent) {
            // If we may not list the parent, we did not create `folder`, so it needs no sync.
            Err(error) if exists && error.kind() == ErrorKind::PermissionDenied => Ok(()),
            synced => synced,
        }
    }

    /// Renames over whatever is at `to`. Safe once the folder is synced.
    pub fn rename(&self, from: &Path, to: &Path) -> Result<(), IoError> {
        self.perform(DiskStep::Rename(from, to), || fs::rename(from, to))
    }

    /// Renames, or fails with `AlreadyExists` if `to` is taken. Safe once the folder is synced.
    pub fn rename_new(&self, from: &Path, to: &Path) -> Result<(), IoError> {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        self.perform(DiskStep::Rename(from, to), || {
            match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
                Err(Errno::INVAL) => rename_new_without_flag(from, to),
                renamed => Ok(renamed?),
            }
        })
    }

    /// Removes a file, if it is there. Safe once the folder is synced.
    pub fn remove(&self, path: &Path) -> Result<(), IoError> {
        self.perform(DiskStep::Remove(path), || unless_gone(fs::remove_file(path)))
    }

    /// Removes an empty folder, if it is there. Safe once its parent is synced.
    pub fn remove_dir(&self, folder: &Path) -> Result<(), IoError> {
        self.perform(DiskStep::Remove(folder), || unless_gone(fs::remove_dir(folder)))
    }

    /// Like [`Self::remove_dir`], but a folder that has files or is another user's stays.
    pub fn remove_dir_if_empty(&self, folder: &Path) -> Result<(), IoError> {
        use ErrorKind::{DirectoryNotEmpty, NotADirectory, PermissionDenied};
        match self.remove_dir(folder) {
            Err(it)
                if matches!(it.kind(), DirectoryNotEmpty | NotADirectory | PermissionDenied) =>
            {
                Ok(())
            }
            removed => removed,
        }
    }

    /// Makes every creation, rename and removal in `folder` outlive a power cut.
    pub fn sync_dir(&self, folder: &Path) -> Result<(), IoError> {
        self.perform(DiskStep::SyncDir(folder), || File::open(folder)?.sync_all())
    }

    /// Makes the content of a file that someone else wrote outlive a power cut.
    pub fn sync_file(&self, path: &Path) -> Result<(), IoError> {
        let file = File::open(path).at("open", path)?;
        self.perform(DiskStep::SyncFile(path, &file), || file.sync_data())
    }
}

/// NFS lacks `RENAME_NOREPLACE`, but refuses to link over a name. exfat-fuse has no links either.
fn rename_new_without_flag(from: &Path, to: &Path) -> io::Result<()> {
    match rustix::fs::link(from, to) {
        Err(Errno::PERM | Errno::NOTSUP | Errno::NOSYS) => look_and_rename(from, to),
        linked => linked.map_err(io::Error::from).and_then(|()| fs::remove_file(from)),
    }
}

/// A lock keeps other avdaqs from taking `to` in between. It is on `/`, which they all share, since
/// the caller may hold the folder's own, and a lock file would stay behind on the user's disk.
fn look_and_rename(from: &Path, to: &Path) -> io::Result<()> {
    let turn = File::open("/")?;
    turn.lock()?;
    if to.try_exists()? {
        return Err(Errno::EXIST.into());
    }
    fs::rename(from, to)
}

fn unless_gone(removed: io::Result<()>) -> io::Result<()> {
    match removed {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_links_only_one_rival_gets_a_name() {
        let folder = tempfile::tempdir().unwrap();
        for round in 0..50 {
            let to = folder.path().join(format!("name{round}"));
            let start = std::sync::Barrier::new(4);
            let race = |rival: u8| {
                let from = folder.path().join(format!("rival{rival}"));
                fs::write(&from, [rival]).unwrap();
                start.wait();
                look_and_rename(&from, &to).map(|()| rival).map_err(|error| error.kind())
            };
            let outcomes = std::thread::scope(|scope| {
                [0, 1, 2, 3]
                    .map(|rival| scope.spawn(move || race(rival)))
                    .map(|it| it.join().unwrap())
            });
            let winners: Vec<u8> = outcomes.into_iter().flatten().collect();
            assert_eq!(winners, fs::read(&to).unwrap());
            assert!(outcomes.contains(&Err(ErrorKind::AlreadyExists)));
        }
    }
}
