//! A copy in a folder, where upkeep may run too.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::SyncError;
use super::store::CopyStore;
use crate::archive::layout::Folder;
use crate::durable::{AtPath, Disk, IoError, Lock, Staged, parent};
use crate::model::Digest;
use crate::storage::{FileStat, LocalStorage, Storage};

pub(super) struct FolderStore {
    pub disk: Disk,
    pub root: PathBuf,
    /// Names this box's temporary file, so that its next run removes what a kill has left.
    pub sender: Digest,
}

impl FolderStore {
    fn stage(&self, path: &Path, content: &[u8]) -> Result<Staged, IoError> {
        self.disk.create_dirs(&self.root, parent(path))?;
        let temporary = path.with_file_name(format!(".avdaq-sync-{}", self.sender));
        let mut staged = self.disk.stage_beside(&temporary)?;
        staged.append(content)?;
        Ok(staged)
    }
}

impl CopyStore for FolderStore {
    fn read_record(&self, path: &Path) -> Result<Option<Vec<u8>>, IoError> {
        match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            content => content.map(Some).at("read", path),
        }
    }

    fn add(&self, path: &Path, content: Bytes) -> Result<(), IoError> {
        match self.stage(path, &content)?.publish_new(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            published => published,
        }
    }

    fn replace(&self, path: &Path, content: Bytes) -> Result<(), IoError> {
        self.stage(path, &content)?.publish(path)
    }

    fn remove(&self, path: &Path, stat: FileStat) -> Result<bool, IoError> {
        let _no_readers = Lock::folder_exclusive(parent(path))?;
        if !LocalStorage.stat(path).is_ok_and(|found| found == Some(stat)) {
            return Ok(false);
        }
        self.disk.remove(path)?;
        self.disk.sync_dir(parent(path)).map(|()| true)
    }

    fn make_durable(&self, folder: &Path) -> Result<(), IoError> {
        // This also syncs the folders above it.
        self.disk.create_dirs(&self.root, folder)?;
        self.disk.sync_dir(folder)
    }

    fn prepare_listing(&self, folder: &Folder, own: &Path) -> Result<(), SyncError> {
        if !folder.exists() {
            return Ok(());
        }
        if is_same_folder(&folder.path, own) {
            return Err(SyncError::Overlapping(folder.path.clone()));
        }
        let leads_into_own = |path: &PathBuf| {
            path.is_symlink()
                && path.canonicalize().is_ok_and(|it| is_same_folder(parent(&it), own))
        };
        if let Some(link) = folder.list()?.0.into_iter().map(|file| file.path).find(leads_into_own)
        {
            return Err(SyncError::Overlapping(link));
        }
        Ok(self.make_durable(&folder.path)?)
    }
}

/// By its inode, since links and mounts give a folder many paths.
fn is_same_folder(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    identity(a).is_some_and(|a| Some(a) == identity(b))
}

/// Whether one of two [`resolved`] folders is the other, or lies inside it.
pub(super) fn overlap(a: &Path, b: &Path) -> bool {
    let is_inside = |inner: &Path, outer| inner.ancestors().any(|it| is_same_folder(it, outer));
    is_inside(a, b) || is_inside(b, a)
}

/// The absolute path with no links and no `..` in it. It need not exist.
pub(super) fn resolved(path: &Path) -> Result<PathBuf, IoError> {
    let mut resolved = PathBuf::new();
    for step in std::path::absolute(path).at("find", path)?.iter() {
        if step == ".." {
            resolved.pop();
        } else {
            resolved.push(step);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    Ok(resolved)
}
