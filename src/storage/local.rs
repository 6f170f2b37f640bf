//! The file system of this machine.

use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::Path;

use bytes::Bytes;

use super::source::{FileStat, ListedFile, OpenFile, Storage};
use crate::durable::{AtPath, IoError, Lock};
use crate::model::SECOND;

#[derive(Debug)]
pub struct LocalStorage;

impl Storage for LocalStorage {
    fn list(&self, folder: &Path) -> Result<Vec<ListedFile>, IoError> {
        let entries = match fs::read_dir(folder) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Vec::new());
            }
            entries => entries.at("list", folder)?,
        };
        let listed = |entry: DirEntry| ListedFile { path: entry.path(), id: entry.ino() };
        entries.map(|entry| entry.map(listed).at("list", folder)).collect()
    }

    fn stat(&self, path: &Path) -> io::Result<Option<FileStat>> {
        let metadata = path.metadata()?;
        Ok(metadata.is_file().then(|| FileStat::of(&metadata)))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        let file = File::open(path)?;
        let stat = FileStat::of(&file.metadata()?);
        Ok(Box::new(LocalFile { file, stat }))
    }

    fn pause_swaps(&self, folder: &Path) -> Result<Option<Lock>, IoError> {
        Lock::folder_shared(folder).map(Some)
    }

    fn is_local(&self) -> bool {
        true
    }
}

/// Like [`LocalStorage`], but it reads a locked folder as it is. Its reader may miss rows in a swap.
#[derive(Debug)]
pub struct NeverWaiting;

impl Storage for NeverWaiting {
    fn list(&self, folder: &Path) -> Result<Vec<ListedFile>, IoError> {
        LocalStorage.list(folder)
    }

    fn stat(&self, path: &Path) -> io::Result<Option<FileStat>> {
        LocalStorage.stat(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        LocalStorage.open(path)
    }

    fn pause_swaps(&self, folder: &Path) -> Result<Option<Lock>, IoError> {
        Ok(Lock::try_folder_shared(folder).ok())
    }

    fn is_local(&self) -> bool {
        true
    }
}

impl FileStat {
    pub fn of(file: &Metadata) -> Self {
        let modified =
            i128::from(file.mtime()) * i128::from(SECOND) + i128::from(file.mtime_nsec());
        Self { bytes: file.len(), id: file.ino(), modified }
    }
}

struct LocalFile {
    file: File,
    stat: FileStat,
}

impl OpenFile for LocalFile {
    fn stat(&self) -> FileStat {
        self.stat
    }

    fn read(&mut self, range: Range<u64>) -> io::Result<Bytes> {
        let start = range.start.min(self.stat.bytes);
        let length = range.end.min(self.stat.bytes).saturating_sub(start);
        let mut bytes = Vec::with_capacity(length as usize);
        self.file.seek(SeekFrom::Start(start))?;
        (&self.file).take(length).read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }
}
