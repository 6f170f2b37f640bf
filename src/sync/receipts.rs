//! What the box remembers of a copy, so that an idle run asks it nothing.
//!
//! Receipts only save time. A folder's are removed before its copy is changed, and written again
//! afterwards, so a run that was cut off leaves none, and the next one lists that folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::report::{SyncFinding, SyncFindingKind};
use crate::archive::Archive;
use crate::archive::layout::{Folder, state_name};
use crate::durable::{IoError, parent};
use crate::model::{Digest, Nanos, explain};
use crate::storage::FileStat;

/// Of the receipts, and of the mark and the claims in a copy.
pub(super) const VERSION: u32 = 1;
pub(super) const FOLDER: &str = "sync";

/// Those for one copy.
pub(super) struct Receipts {
    archive: Archive,
    pub copy_id: Digest,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FolderReceipts {
    version: u32,
    /// The copy's folder had no later sample, so a part that begins here can simply be added.
    pub sent_until: Nanos,
    /// By the name of the part on the box.
    parts: BTreeMap<String, PartReceipt>,
}

/// A part has been dealt with, as long as it stays the same file.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PartReceipt {
    #[serde(with = "StatFields")]
    file: FileStat,
    /// Why it was not sent whole. Each run names that again.
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<(SyncFindingKind, String)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "FileStat")]
struct StatFields {
    bytes: u64,
    id: u64,
    modified: i128,
}

impl Receipts {
    pub fn new(archive: &Archive, copy_id: Digest) -> Self {
        Self { archive: archive.clone(), copy_id }
    }

    /// Those that cannot be read are as good as none.
    pub fn of(&self, folder: &Folder) -> Option<FolderReceipts> {
        parse(&fs::read(self.path(folder)).ok()?)
    }

    pub fn save(&self, folder: &Folder, receipts: &FolderReceipts) -> Result<(), IoError> {
        save_if_room(&self.archive, &self.path(folder), &to_json(receipts))
    }

    /// Makes the next run compare `folder` with its copy.
    pub fn forget(&self, folder: &Folder) -> Result<(), IoError> {
        let (disk, path) = (self.archive.disk(), self.path(folder));
        if path.exists() {
            disk.remove(&path)?;
        }
        // A killed run may have removed them without syncing.
        if parent(&path).exists() { disk.sync_dir(parent(&path)) } else { Ok(()) }
    }

    fn path(&self, folder: &Folder) -> PathBuf {
        let name = format!("{}/{}/{}.json", self.copy_id, state_name(folder.channel), folder.day);
        self.archive.state_path(FOLDER).join(name)
    }
}

impl Default for FolderReceipts {
    fn default() -> Self {
        Self { version: VERSION, sent_until: 0, parts: BTreeMap::new() }
    }
}

impl FolderReceipts {
    /// The receipt of the part at `path`, if that is still the file `stat`.
    pub fn get(&self, path: &Path, stat: FileStat) -> Option<&PartReceipt> {
        self.parts.get(&*name_of(path)).filter(|receipt| receipt.file == stat)
    }

    pub fn insert(&mut self, path: &Path, file: FileStat, problem: Option<&SyncFinding>) {
        let problem = problem.map(|finding| (finding.kind, finding.detail.clone()));
        self.parts.insert(name_of(path).into_owned(), PartReceipt { file, problem });
    }

    pub fn has_problems(&self) -> bool {
        self.parts.values().any(|receipt| receipt.problem.is_some())
    }
}

impl PartReceipt {
    pub fn finding(&self, path: &Path) -> Option<SyncFinding> {
        self.problem.as_ref().map(|(kind, detail)| SyncFinding::new(*kind, path, detail))
    }
}

fn name_of(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// The file that says that `place` has been a copy of `archive`. It is not among the receipts,
/// since deleting those must do no harm.
pub(super) fn place_record(archive: &Archive, place: &Path) -> PathBuf {
    let digest = Digest::of_bytes(place.as_os_str().as_encoded_bytes());
    archive.state_path("copies").join(digest.to_string())
}

/// A box whose disk is full must still send its parts, or it could never free them.
pub(super) fn save_if_room(archive: &Archive, path: &Path, content: &[u8]) -> Result<(), IoError> {
    let disk = archive.disk();
    match disk.create_dirs(archive.root(), parent(path)).and_then(|()| disk.replace(path, content))
    {
        Err(error) if error.may_pass() => {
            tracing::warn!("{}; a later run will write it", explain(&error));
            Ok(())
        }
        saved => saved,
    }
}

/// `None` if it is damaged, or of another version.
pub(super) fn parse<T: DeserializeOwned>(json: &[u8]) -> Option<T> {
    #[derive(Deserialize)]
    struct VersionField {
        version: u32,
    }
    serde_json::from_slice::<VersionField>(json).ok().filter(|it| it.version == VERSION)?;
    serde_json::from_slice(json).ok()
}

pub(super) fn to_json(record: &impl Serialize) -> Bytes {
    serde_json::to_vec(record).expect("every key is a string").into()
}

#[test]
fn receipts_of_version_1_are_read() {
    let pattern = "tests/fixtures/copy-v1/parquet/.avdaq/sync/*/asset001-ch08/2020-01-02.json";
    let path = glob::glob(pattern).unwrap().next().unwrap().unwrap();
    let receipts: FolderReceipts = parse(&fs::read(path).unwrap()).unwrap();
    assert_eq!(receipts.sent_until, 1_577_923_319_000_000_001);
    assert!(receipts.parts["part-0001.parquet"].file.bytes > 0 && !receipts.has_problems());
}
