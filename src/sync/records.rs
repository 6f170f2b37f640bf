//! The small JSON files of `sync`, on the box and in a copy.

use std::fs;
use std::path::Path;
use std::sync::Once;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::archive::Archive;
use crate::durable::{IoError, parent};
use crate::model::explain;

/// The box's folder for those that only save time.
pub(super) const FOLDER: &str = "sync";

pub(super) trait Record: Serialize + DeserializeOwned {
    /// The latest. What an earlier version lacks has a default.
    const VERSION: u32;

    /// `None` if it is damaged, or of a later version.
    fn parse(json: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct VersionField {
            version: u32,
        }
        let VersionField { version } = serde_json::from_slice(json).ok()?;
        serde_json::from_slice(json).ok().filter(|_| (1..=Self::VERSION).contains(&version))
    }

    fn to_json(&self) -> Bytes {
        let versioned = VersionedRecord { version: Self::VERSION, record: self };
        serde_json::to_vec(&versioned).expect("every key is a string").into()
    }

    /// One on the box. If it cannot be read, that is as good as none.
    fn read(path: &Path) -> Option<Self> {
        Self::parse(&fs::read(path).ok()?)
    }

    /// A box whose disk is full or read-only must still send its parts, so a failure only warns.
    fn save(&self, archive: &Archive, path: &Path) {
        let (disk, json) = (archive.disk(), self.to_json());
        if fs::read(path).is_ok_and(|saved| saved == json) {
            return;
        }
        let created = disk.create_dirs(archive.root(), parent(path));
        warn_if_unsaved(created.and_then(|()| disk.replace(path, &json)));
    }
}

#[derive(Serialize)]
struct VersionedRecord<'a, T> {
    version: u32,
    #[serde(flatten)]
    record: &'a T,
}

/// Once, since the next thousand have the same cause.
pub(super) fn warn_if_unsaved(saved: Result<(), IoError>) {
    static WARNED: Once = Once::new();
    if let Err(error) = saved {
        let cause = explain(&error);
        WARNED
            .call_once(|| tracing::warn!("{cause}; without such records, later runs take longer"));
    }
}
