//! Opening the files below a store's root without following links.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use crate::durable::{AtPath, Disk};
use crate::filestore::{FileStoreError, sidecar};

/// Without NONBLOCK, opening a FIFO would wait for a writer.
pub const READ_FLAGS: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);

pub struct StoreFolder {
    pub disk: Disk,
    pub root: PathBuf,
}

impl StoreFolder {
    pub fn new(disk: Disk, root: &Path) -> Self {
        Self { disk, root: root.to_owned() }
    }

    /// The path of `key`, if no folder on the way there is a link.
    pub fn path(&self, key: &str) -> Result<PathBuf, FileStoreError> {
        let mut folders = key.match_indices('/').map(|(end, _)| self.root.join(&key[..end]));
        match folders.find(|folder| folder.is_symlink()) {
            Some(link) => Err(FileStoreError::Link(link)),
            None => Ok(self.root.join(key)),
        }
    }
}

/// The regular file at `path` and its size, if anything is there.
pub fn open(path: &Path) -> Result<Option<(File, u64)>, FileStoreError> {
    let file = match rustix::fs::open(path, READ_FLAGS, Mode::empty()) {
        Err(Errno::NOENT | Errno::NOTDIR | Errno::NAMETOOLONG) => return Ok(None),
        Err(Errno::LOOP) => return Err(FileStoreError::Link(path.to_owned())),
        opened => File::from(opened.map_err(io::Error::from).at("open", path)?),
    };
    let metadata = file.metadata().at("read", path)?;
    if !metadata.is_file() {
        return Err(FileStoreError::NotAFile(path.to_owned()));
    }
    Ok(Some((file, metadata.len())))
}

pub fn read_sidecar(path: &Path) -> Result<Option<Vec<u8>>, FileStoreError> {
    let Some((mut file, size)) = open(path)? else { return Ok(None) };
    let mut json = vec![0; size.min(sidecar::MAX_BYTES as u64 + 1) as usize];
    file.read_exact(&mut json).at("read", path)?;
    Ok(Some(json))
}
