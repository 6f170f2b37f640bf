//! The changes that are made to a copy. It is read like any other archive.

use std::path::Path;

use bytes::Bytes;

use super::SyncError;
use crate::archive::layout::Folder;
use crate::durable::IoError;
use crate::model::Digest;
use crate::storage::FileStat;

/// A file that is written appears whole or not at all, and then outlives a power cut.
pub(super) trait CopyStore {
    /// One of the copy's own small files, if it is there.
    fn read_record(&self, path: &Path) -> Result<Option<Vec<u8>>, IoError>;

    /// That of a file's bytes, if it can be had without reading the file.
    fn stated_digest(&self, _path: &Path) -> Option<Digest> {
        None
    }

    /// Writes a file, unless there is one of that name.
    fn add(&self, path: &Path, content: Bytes) -> Result<(), IoError>;

    fn replace(&self, path: &Path, content: Bytes) -> Result<(), IoError>;

    /// Returns `false`, and leaves the file, if it is no longer as `stat` says.
    fn remove(&self, path: &Path, stat: FileStat) -> Result<bool, IoError>;

    /// Makes what is in `folder` outlive a power cut, which a killed run may not have done.
    fn make_durable(&self, folder: &Path) -> Result<(), IoError>;

    /// Makes sure that what is listed in `folder` from now on is there at present, will outlive a
    /// power cut, and is not in the box's own folder `own` by another path.
    fn prepare_listing(&self, folder: &Folder, own: &Path) -> Result<(), SyncError>;
}
