//! A copy in a folder, where upkeep may run too.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use rustix::fs::{Advice, fadvise};

use super::SyncError;
use super::store::CopyStore;
use crate::archive::Archive;
use crate::archive::layout::Folder;
use crate::durable::{AtPath, Disk, IoError, Lock, Staged, parent};
use crate::model::Digest;
use crate::storage::{FileStat, ListedFile, LocalStorage, OpenFile, Storage};

pub(super) struct FolderStore {
    disk: Disk,
    root: PathBuf,
    /// Names this box's temporary file, so that its next run removes what a kill has left.
    sender: Digest,
    /// The bytes of parts that have been read or written.
    traffic: Arc<AtomicU64>,
}

impl FolderStore {
    pub fn new(disk: Disk, root: PathBuf, sender: Digest) -> Self {
        Self { disk, root, sender, traffic: Arc::default() }
    }

    fn stage(&self, path: &Path, content: &[u8]) -> Result<Staged, IoError> {
        self.disk.create_dirs(&self.root, parent(path))?;
        let temporary = path.with_file_name(format!(".avdaq-sync-{}", self.sender));
        let mut staged = self.disk.stage_beside(&temporary)?;
        if path.extension().is_some_and(|ending| ending == "parquet") {
            self.traffic.fetch_add(content.len() as u64, Ordering::Relaxed);
        }
        staged.append(content)?;
        Ok(staged)
    }
}

impl fmt::Debug for FolderStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FolderStore").field(&self.root).finish()
    }
}

impl Storage for FolderStore {
    fn list(&self, folder: &Path) -> Result<Vec<ListedFile>, IoError> {
        LocalStorage.list(folder)
    }

    fn stat(&self, path: &Path) -> io::Result<Option<FileStat>> {
        LocalStorage.stat(path)
    }

    /// What is read comes from the disk. The page cache would vouch for a stick that drops writes.
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        let file = File::open(path)?;
        // Only pages that have been written out are dropped. A read-only disk has no others.
        let _ = file.sync_data();
        fadvise(&file, 0, None, Advice::DontNeed)?;
        Ok(Box::new(CountedFile { file: LocalStorage.open(path)?, traffic: self.traffic.clone() }))
    }

    fn pause_swaps(&self, folder: &Path) -> Result<Option<Lock>, IoError> {
        LocalStorage.pause_swaps(folder)
    }

    fn is_local(&self) -> bool {
        true
    }
}

struct CountedFile {
    file: Box<dyn OpenFile>,
    traffic: Arc<AtomicU64>,
}

impl OpenFile for CountedFile {
    fn stat(&self) -> FileStat {
        self.file.stat()
    }

    fn read(&mut self, range: Range<u64>) -> io::Result<Bytes> {
        let bytes = self.file.read(range)?;
        self.traffic.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        Ok(bytes)
    }
}

impl CopyStore for FolderStore {
    fn read_record(&self, path: &Path) -> Result<Option<Vec<u8>>, IoError> {
        match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            content => content.map(Some).at("read", path),
        }
    }

    fn add_record(&self, path: &Path, content: Bytes) -> Result<(), IoError> {
        self.add_part(path, content)
    }

    fn add_part(&self, path: &Path, content: Bytes) -> Result<(), IoError> {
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

    fn still_has(&self, path: &Path, bytes: u64) -> Result<bool, IoError> {
        Ok(path.metadata().is_ok_and(|found| found.len() == bytes))
    }

    fn names_after(&self, _: &Path, _: &str) -> Result<Option<Vec<String>>, IoError> {
        Ok(None)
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
        let paths: Vec<_> = folder.list()?.0.into_iter().map(|file| file.path).collect();
        let has_namesake =
            |path: &PathBuf| path.file_name().is_some_and(|it| own.join(it).exists());
        if is_same_folder(&folder.path, own)
            || paths.iter().any(has_namesake) && is_view_of(&folder.path, own)
        {
            return Err(SyncError::Overlapping(folder.path.clone()));
        }
        let leads_into_own = |path: &PathBuf| {
            path.is_symlink()
                && path.canonicalize().is_ok_and(|it| is_same_folder(parent(&it), own))
        };
        if let Some(link) = paths.into_iter().find(leads_into_own) {
            return Err(SyncError::Overlapping(link));
        }
        Ok(self.make_durable(&folder.path)?)
    }

    fn traffic(&self) -> u64 {
        self.traffic.load(Ordering::Relaxed)
    }

    fn request_bytes(&self) -> u64 {
        0
    }

    /// A folder has one temporary file for each box.
    fn lanes(&self) -> usize {
        1
    }

    fn mount_depth(&self) -> usize {
        let disk = disk_of(&self.root);
        let mount_point = self.root.ancestors().take_while(|it| disk_of(it) == disk).last();
        mount_point.map_or(0, |path| path.iter().count())
    }

    fn shares_disk_with(&self, own: &Archive) -> bool {
        disk_of(&self.root) == disk_of(own.root())
    }
}

/// The file system that `path` is on, or would be created on.
fn disk_of(path: &Path) -> Option<u64> {
    path.ancestors().find_map(|it| it.metadata().ok()).map(|found| found.dev())
}

/// An overlay or a network mount shows a folder under inodes of its own, but shows a new file too.
/// Where no file can be created, none can be deleted either.
fn is_view_of(folder: &Path, own: &Path) -> bool {
    let probe = tempfile::Builder::new().prefix(".avdaq-probe-").tempfile_in(own);
    probe.is_ok_and(|probe| probe.path().file_name().is_some_and(|it| folder.join(it).exists()))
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
