//! I/O errors that name their path.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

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

/// The cause inside an [`IoError`] when a folder is locked and the call does not wait.
#[derive(Debug, thiserror::Error)]
#[error("another program has locked it")]
pub(super) struct Busy;
