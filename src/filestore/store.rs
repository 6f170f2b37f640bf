//! Opening a store.

use std::collections::HashMap;

use super::local::StoreFolder;
use super::name::CandidateUris;
use super::{FileStoreError, Name};
use crate::durable::Disk;
use crate::model::Location;
use crate::model::{Day, S3Access};
#[cfg(feature = "s3")]
use crate::storage::s3::S3Client;

pub struct Store {
    pub(super) backend: Backend,
    /// Where each name's numbering got to, so that many puts of one name take linear time.
    pub(super) numbering: HashMap<(Day, Name), CandidateUris>,
}

/// A store is no `Storage` of parts. It streams blobs of any size under names that must be free,
/// follows no link, and lists thousands of sidecars at once. A disk and S3 share none of those steps.
pub(super) enum Backend {
    Folder(StoreFolder),
    #[cfg(feature = "s3")]
    S3(Box<S3Client>),
}

impl Store {
    /// Changes nothing and asks no server: only a put creates a store.
    #[cfg_attr(not(feature = "s3"), expect(unused_variables, reason = "a folder needs no keys"))]
    pub fn open(location: &Location, access: &S3Access) -> Result<Self, FileStoreError> {
        match location {
            Location::Folder(root) if root.metadata().is_ok_and(|found| !found.is_dir()) => {
                Err(FileStoreError::RootIsNoFolder(root.clone()))
            }
            Location::Folder(root) => {
                Ok(Self::on(Backend::Folder(StoreFolder::new(Disk::default(), root))))
            }
            #[cfg(feature = "s3")]
            Location::S3(bucket) => {
                Ok(Self::on(Backend::S3(S3Client::new(bucket, access)?.into())))
            }
            #[cfg(not(feature = "s3"))]
            Location::S3(bucket) => Err(FileStoreError::S3 {
                place: bucket.to_string(),
                cause: "this avdaq was built without the `s3` feature; use a build that has it, \
                        or a folder as the backend"
                    .into(),
            }),
        }
    }

    pub(super) fn on(backend: Backend) -> Self {
        Self { backend, numbering: HashMap::new() }
    }
}
