//! Files that are being written.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Disk, IoError, Step, parent};

/// A file that grows at its end. Writes are not buffered.
///
/// After a failed [`sync`](Self::sync) the kernel may have dropped what was written while
/// a second sync reports success, so give the file up and write its content anew.
pub struct DiskFile {
    disk: Disk,
    file: File,
    path: PathBuf,
}

impl DiskFile {
    pub(super) fn new(disk: Disk, file: File, path: &Path) -> Self {
        Self { disk, file, path: path.to_owned() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<(), IoError> {
        self.disk.perform(Step::Write(&self.path), || (&self.file).write_all(bytes))
    }

    pub fn sync(&self) -> Result<(), IoError> {
        self.disk.perform(Step::SyncFile(&self.path, &self.file), || self.file.sync_data())
    }
}

/// A temporary file that is either published whole or removed when dropped.
pub struct Staged {
    file: DiskFile,
    synced: bool,
    published: bool,
}

impl Staged {
    pub(super) fn new(file: DiskFile) -> Self {
        Self { file, synced: false, published: false }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<(), IoError> {
        self.synced = false;
        self.file.append(bytes)
    }

    /// Syncs the content ahead of publishing, which then need not wait for it.
    pub fn sync(&mut self) -> Result<(), IoError> {
        if !self.synced {
            self.file.sync()?;
            self.synced = true;
        }
        Ok(())
    }

    /// Puts the file at `path` for good, over whatever is there.
    pub fn publish(mut self, path: &Path) -> Result<(), IoError> {
        self.publish_by(Disk::rename, path)
    }

    /// Puts the file at `path` for good. After `AlreadyExists`, another name can be tried.
    pub fn publish_new(&mut self, path: &Path) -> Result<(), IoError> {
        self.publish_by(Disk::rename_new, path)
    }

    fn publish_by(
        &mut self,
        rename: fn(&Disk, &Path, &Path) -> Result<(), IoError>,
        path: &Path,
    ) -> Result<(), IoError> {
        self.sync()?;
        rename(&self.file.disk, &self.file.path, path)?;
        self.published = true;
        self.file.disk.sync_dir(parent(path))
    }
}

impl Write for Staged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes).map_err(|error| error.source)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if !self.published {
            // If this fails too, the file is a leftover like the ones that a crash makes.
            let _ = self.file.disk.remove(&self.file.path);
        }
    }
}
