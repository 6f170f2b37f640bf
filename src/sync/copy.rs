//! Opening a copy, and the mark that tells it from an empty mount point.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::SyncError;
use super::folder_store::{self, FolderStore};
use super::receipts::{self, Receipts, VERSION, to_json};
use super::store::CopyStore;
use crate::archive::Archive;
use crate::durable::{Disk, parent};
use crate::model::{BucketAccess, BucketUrl, Digest, Location};
use crate::storage::LocalStorage;

const MARK: &str = "copy.json";

/// The place that an archive is copied to.
pub struct ArchiveCopy {
    pub(super) archive: Archive,
    pub(super) store: Box<dyn CopyStore>,
    /// Stands for this machine and its archive's folder. It needs no record, so it outlives theirs.
    pub(super) sender: Digest,
}

#[derive(Serialize, Deserialize)]
struct Mark {
    version: u32,
    /// Tells two disks apart that take turns at one mount point.
    id: Digest,
}

impl ArchiveCopy {
    /// Changes nothing, and asks no server.
    pub fn of(own: &Archive, place: &Location, access: &BucketAccess) -> Result<Self, SyncError> {
        match place {
            Location::Folder(root) => Self::in_folder(own, root, Disk::default()),
            Location::S3(bucket) => Self::in_bucket(own, bucket, access),
        }
    }

    pub(super) fn in_folder(own: &Archive, root: &Path, disk: Disk) -> Result<Self, SyncError> {
        let root = folder_store::resolved(root)?;
        if folder_store::overlap(&root, &folder_store::resolved(own.root())?) {
            return Err(SyncError::Overlapping(root));
        }
        let sender = sender_of(own)?;
        Ok(Self {
            archive: Archive::in_storage(std::sync::Arc::new(LocalStorage), &root, disk.clone()),
            store: Box::new(FolderStore { disk, root, sender }),
            sender,
        })
    }

    #[cfg(feature = "s3")]
    fn in_bucket(own: &Archive, url: &BucketUrl, access: &BucketAccess) -> Result<Self, SyncError> {
        let files = crate::storage::s3::BucketFiles::new(url, access)?;
        let storage = std::sync::Arc::new(files.clone());
        let archive = Archive::in_storage(storage, files.root(), Disk::default());
        Ok(Self { archive, store: Box::new(files), sender: sender_of(own)? })
    }

    #[cfg(not(feature = "s3"))]
    fn in_bucket(_: &Archive, url: &BucketUrl, _: &BucketAccess) -> Result<Self, SyncError> {
        Err(crate::archive::without_s3(url).into())
    }

    /// Without any keys.
    pub fn place(&self) -> &Path {
        self.archive.root()
    }

    /// The box's receipts for this copy, which must have been marked.
    pub(super) fn receipts(&self, own: &Archive) -> Result<Receipts, SyncError> {
        let mark = self.read_record::<Mark>(&self.mark_path())?;
        let mark = mark.ok_or_else(|| SyncError::NeverMarked(self.place().to_owned()))?;
        Ok(Receipts::new(own, mark.id))
    }

    /// Like [`Self::receipts`], but marks a place that this box has never sent to.
    pub(super) fn mark(&self, own: &Archive) -> Result<Receipts, SyncError> {
        let record = receipts::place_record(own, self.place());
        let receipts = match self.receipts(own) {
            Err(SyncError::NeverMarked(copy)) if record.exists() => {
                return Err(SyncError::MarkIsGone { copy, record });
            }
            Err(SyncError::NeverMarked(_)) => {
                let id = Digest::of_bytes(uuid::Uuid::new_v4().as_bytes());
                self.store.add(&self.mark_path(), to_json(&Mark { version: VERSION, id }))?;
                tracing::info!("began a new copy in {}", self.place().display());
                // Another box may have been quicker.
                self.receipts(own)?
            }
            marked => marked?,
        };
        if !record.exists() {
            // A record that outlived the mark would stop every later run.
            self.store.make_durable(parent(&self.mark_path()))?;
            receipts::save_if_room(own, &record, self.place().as_os_str().as_encoded_bytes())?;
        }
        Ok(receipts)
    }

    pub(super) fn read_record<T: DeserializeOwned>(
        &self,
        path: &Path,
    ) -> Result<Option<T>, SyncError> {
        let parse = |json: Vec<u8>| {
            receipts::parse(&json).ok_or_else(|| SyncError::UnknownFormat(path.to_owned()))
        };
        self.store.read_record(path)?.map(parse).transpose()
    }

    fn mark_path(&self) -> PathBuf {
        self.archive.state_path(MARK)
    }
}

fn sender_of(own: &Archive) -> Result<Digest, SyncError> {
    let mut identity = fs::read("/etc/machine-id").unwrap_or_default();
    identity.extend(folder_store::resolved(own.root())?.as_os_str().as_encoded_bytes());
    Ok(Digest::of_bytes(&identity))
}
