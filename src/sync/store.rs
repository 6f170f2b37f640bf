//! What `sync` and `prune` ask of a copy, beyond reading it like any other archive.

use std::path::Path;

use bytes::Bytes;

use super::SyncError;
use crate::archive::Archive;
use crate::archive::layout::Folder;
use crate::durable::IoError;
use crate::storage::{FileStat, Storage};

/// A file that is written appears whole or not at all, and then outlives a power cut.
pub(super) trait CopyStore: Storage {
    /// One of the copy's own small files, if it is there.
    fn read_record(&self, path: &Path) -> Result<Option<Vec<u8>>, IoError>;

    /// Writes such a file, unless another box has.
    fn add_record(&self, path: &Path, content: Bytes) -> Result<(), IoError>;

    /// Writes a part. One of the same name has the same samples, so either may stay.
    fn add_part(&self, path: &Path, content: Bytes) -> Result<(), IoError>;

    fn replace(&self, path: &Path, content: Bytes) -> Result<(), IoError>;

    /// Returns `false`, and leaves the file, if it is no longer as `stat` says.
    fn remove(&self, path: &Path, stat: FileStat) -> Result<bool, IoError>;

    /// Whether a part of that size is still there, at far less cost than a listing.
    fn still_has(&self, path: &Path, bytes: u64) -> Result<bool, IoError>;

    /// The names in `folder` that sort after `name`. `None` if a whole listing costs no more.
    fn names_after(&self, folder: &Path, name: &str) -> Result<Option<Vec<String>>, IoError>;

    /// Makes what is in `folder` outlive a power cut, which a killed run may not have done.
    fn make_durable(&self, folder: &Path) -> Result<(), IoError>;

    /// Makes sure that what is listed in `folder` from now on is there at present, will outlive a
    /// power cut, and is not in the box's own folder `own` by another path.
    fn prepare_listing(&self, folder: &Folder, own: &Path) -> Result<(), SyncError>;

    /// The bytes that have gone to the copy and come from it so far.
    fn traffic(&self) -> u64;

    /// About the most that one request costs beyond its content.
    fn request_bytes(&self) -> u64;

    /// How many parts are best sent at once.
    fn lanes(&self) -> usize;

    /// How many steps of the copy's path lead to the mount point of its disk: 1 for `/`, and 3 for
    /// `/mnt/usb`. It falls when that disk is not mounted. A bucket has 0.
    fn mount_depth(&self) -> usize;

    fn shares_disk_with(&self, own: &Archive) -> bool;
}
