//! A copy in an S3 bucket.

use std::path::Path;

use bytes::Bytes;

use super::SyncError;
use super::store::CopyStore;
use crate::archive::layout::Folder;
use crate::durable::{AtPath, IoError};
use crate::model::Digest;
use crate::storage::s3::BucketFiles;
use crate::storage::{FileStat, Storage};

impl CopyStore for BucketFiles {
    fn read_record(&self, path: &Path) -> Result<Option<Vec<u8>>, IoError> {
        self.read_small(path).at("read", path)
    }

    fn stated_digest(&self, path: &Path) -> Option<Digest> {
        Storage::stated_digest(self, path)
    }

    fn add(&self, path: &Path, content: Bytes) -> Result<(), IoError> {
        self.put_new(path, content).at("write", path)
    }

    fn replace(&self, path: &Path, content: Bytes) -> Result<(), IoError> {
        self.put_over(path, content).at("write", path)
    }

    /// No upkeep runs on a bucket, so only this box changes its parts.
    fn remove(&self, path: &Path, _: FileStat) -> Result<bool, IoError> {
        self.delete(path).at("remove", path).map(|()| true)
    }

    /// An object is durable before it can be seen.
    fn make_durable(&self, _: &Path) -> Result<(), IoError> {
        Ok(())
    }

    fn prepare_listing(&self, folder: &Folder, _: &Path) -> Result<(), SyncError> {
        self.forget_listing(&folder.path);
        Ok(())
    }
}
