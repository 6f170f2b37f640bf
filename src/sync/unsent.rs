//! The parts that have no receipt. It asks no server.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::receipts::{self, FolderReceipts, Receipts, VERSION};
use super::report::SyncFinding;
use crate::archive::layout::{File, FileKind, Folder, FolderKind};
use crate::archive::{Archive, Selection};
use crate::durable::{AtPath, IoError};
use crate::model::{Day, Digest, Nanos, SECOND, TimeRange, now};

/// A backlog or a correction is usually of these last days.
const RECENT: Nanos = 7 * 86_400 * SECOND;

/// One folder on the box, as its receipts see it.
pub(super) struct UnsentParts {
    pub folder: Folder,
    /// Each with its size.
    pub files: Vec<(File, u64)>,
    /// What keeps parts that have a receipt from being sent.
    pub findings: Vec<SyncFinding>,
    bytes_with_findings: u64,
}

impl UnsentParts {
    pub fn of(folder: &Folder, receipts: Option<&FolderReceipts>) -> Result<Self, IoError> {
        let (files, findings) = (Vec::new(), Vec::new());
        let mut unsent = Self { folder: folder.clone(), files, findings, bytes_with_findings: 0 };
        for file in folder.list()?.0.into_iter().filter(|file| file.kind == FileKind::Part) {
            let stat = match folder.storage().stat(&file.path) {
                // Upkeep may just have replaced it, or it is a link that leads nowhere.
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                stat => stat.at("look at", &file.path)?,
            };
            let bytes = stat.map_or(0, |stat| stat.bytes);
            match receipts.zip(stat).and_then(|(receipts, stat)| receipts.get(&file.path, stat)) {
                None => unsent.files.push((file, bytes)),
                Some(receipt) => {
                    if let Some(finding) = receipt.finding(&file.path) {
                        unsent.findings.push(finding);
                        unsent.bytes_with_findings += bytes;
                    }
                }
            }
        }
        Ok(unsent)
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|(_, bytes)| bytes).sum()
    }
}

/// Lets `status` count what is unsent without looking at the whole archive.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LastRun {
    version: u32,
    copy_id: Digest,
    /// All earlier days had been sent.
    complete_before: Day,
}

impl LastRun {
    fn path(archive: &Archive) -> PathBuf {
        archive.state_path(receipts::FOLDER).join("last.json")
    }

    fn read(archive: &Archive) -> Option<Self> {
        receipts::parse(&fs::read(Self::path(archive)).ok()?)
    }

    /// What the last run to this copy had completed, if it was the last run of all.
    pub fn complete_before(archive: &Archive, copy_id: Digest) -> Day {
        let last = Self::read(archive).filter(|last| last.copy_id == copy_id);
        last.map_or(Day::of(0), |last| last.complete_before)
    }

    pub fn save(archive: &Archive, copy_id: Digest, complete_before: Day) -> Result<(), IoError> {
        let run = Self { version: VERSION, copy_id, complete_before };
        if Self::read(archive).as_ref() == Some(&run) {
            return Ok(());
        }
        receipts::save_if_room(archive, &Self::path(archive), &receipts::to_json(&run))
    }
}

/// The bytes that the latest copy lacks, if there has been one. A change to a day that is older than
/// a week counts only after the next `sync` has seen it.
pub fn unsent_bytes(archive: &Archive) -> Result<Option<u64>, IoError> {
    let Some(last) = LastRun::read(archive) else { return Ok(None) };
    let receipts = Receipts::new(archive, last.copy_id);
    let start = last.complete_before.range().start.min(now() - RECENT);
    let selection = Selection { range: TimeRange { start, ..TimeRange::ALL }, ..Selection::ALL };
    let mut bytes = 0;
    for folder in archive.folders(&selection)?.iter().filter(|it| it.kind == FolderKind::Parts) {
        let unsent = UnsentParts::of(folder, receipts.of(folder).as_ref())?;
        bytes += unsent.bytes() + unsent.bytes_with_findings;
    }
    Ok(Some(bytes))
}
