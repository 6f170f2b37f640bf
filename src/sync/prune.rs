//! `prune`: deleting whole days whose samples a copy is shown to hold.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::comparison::{Evidence, PartContent};
use super::error::{has_changed, unless_transient};
use super::proof::differences;
use super::receipts::Receipts;
use super::report::{SyncFinding, SyncFindingKind};
use super::{ArchiveCopy, SyncError};
use crate::archive::layout::{FileKind, Folder, FolderKind};
use crate::archive::pruned::PrunedDay;
use crate::archive::read::FiledPart;
use crate::archive::{Archive, Selection, index};
use crate::durable::{Disk, IoError, Lock, parent};
use crate::model::{Asset, Day, Nanos, Progress, TimeRange, now};
use crate::storage::DiskSpace;

#[derive(Debug, Clone, Copy)]
pub enum PruneGoal {
    /// Every day that ended at least this long ago.
    OlderThan(Duration),
    FreeBytes(u64),
    /// From 0 to 1.
    FreeShare(f64),
}

pub struct PruneJob<'a> {
    pub archive: &'a Archive,
    /// Without one, days go unproven.
    pub copy: Option<&'a ArchiveCopy>,
    /// Its range is not used.
    pub selection: &'a Selection,
    pub goal: PruneGoal,
    pub dry_run: bool,
    pub progress: Progress<'a>,
}

#[derive(Debug, Default)]
pub struct PruneReport {
    /// Those that were due, oldest first.
    pub days: Vec<PrunedDayReport>,
    /// How much less is free than was asked for.
    pub bytes_short: u64,
}

#[derive(Debug, Serialize)]
pub struct PrunedDayReport {
    pub asset: Asset,
    pub day: Day,
    pub deleted: bool,
    pub files: u64,
    pub bytes: u64,
    /// Why it stays.
    #[serde(skip)]
    pub findings: Vec<SyncFinding>,
}

/// A folder whose parts may go, as long as they stay as they are.
struct ProvenFolder<'a> {
    folder: &'a Folder,
    parts: Vec<FiledPart>,
    record: PrunedDay,
}

impl PruneJob<'_> {
    pub fn run(&self) -> Result<PruneReport, SyncError> {
        let _no_other_run = Lock::acquire_folder(self.archive.root())?;
        let receipts = self.copy.map(|copy| copy.receipts(self.archive)).transpose()?;
        let days = self.candidates()?;
        let mut report = PruneReport::default();
        for (done, (&(day, asset), folders)) in (1..).zip(&days) {
            if self.bytes_short(&report)? == Some(0) {
                break;
            }
            let mut outcome = PrunedDayReport {
                asset,
                day,
                deleted: false,
                files: 0,
                bytes: 0,
                findings: Vec::new(),
            };
            match self.prune_day(folders, receipts.as_ref(), &mut outcome) {
                Err(SyncError::Part(error)) if has_changed(&error) => {
                    outcome.findings.push(SyncFinding::of_part(SyncFindingKind::Changed, &error));
                }
                pruned => pruned?,
            }
            report.days.push(outcome);
            (self.progress)(done, days.len() as u64);
        }
        report.bytes_short = self.bytes_short(&report)?.unwrap_or(0);
        Ok(report)
    }

    fn candidates(&self) -> Result<BTreeMap<(Day, Asset), Vec<Folder>>, IoError> {
        let age = match self.goal {
            PruneGoal::OlderThan(age) => age.as_nanos().try_into().unwrap_or(Nanos::MAX),
            PruneGoal::FreeBytes(_) | PruneGoal::FreeShare(_) => 0,
        };
        let range = TimeRange { start: 0, end: Day::of((now() - age).max(0)).range().start };
        let mut days = BTreeMap::<_, Vec<_>>::new();
        for folder in self.archive.folders(&Selection { range, ..self.selection.clone() })? {
            // One with only files of other programs has been pruned already.
            let files = folder.list()?.0;
            if files.is_empty() || files.iter().any(|file| file.kind != FileKind::Other) {
                days.entry((folder.day, folder.channel.asset)).or_default().push(folder);
            }
        }
        Ok(days)
    }

    /// `None` if the goal is not one of free space.
    fn bytes_short(&self, report: &PruneReport) -> Result<Option<u64>, IoError> {
        let space = DiskSpace::at(self.archive.root())?;
        let wanted = match self.goal {
            PruneGoal::OlderThan(_) => return Ok(None),
            PruneGoal::FreeBytes(bytes) => bytes,
            PruneGoal::FreeShare(share) => (space.total_bytes as f64 * share) as u64,
        };
        let pretended = report.days.iter().filter(|day| day.deleted && self.dry_run);
        let free = space.free_bytes + pretended.map(|day| day.bytes).sum::<u64>();
        Ok(Some(wanted.saturating_sub(free)))
    }

    fn prune_day(
        &self,
        folders: &[Folder],
        receipts: Option<&Receipts>,
        outcome: &mut PrunedDayReport,
    ) -> Result<(), SyncError> {
        let mut listed = Vec::new();
        for folder in folders {
            let parts = accounted_parts(folder, &mut outcome.findings)?;
            outcome.files += parts.len() as u64;
            outcome.bytes += parts.iter().map(|filed| filed.part.bytes).sum::<u64>();
            if let Some((copy, receipts)) = self.copy.zip(receipts) {
                let unproven = unproven(copy, folder, &parts)?;
                let is_unsent = |it: &SyncFinding| {
                    matches!(it.kind, SyncFindingKind::Missing | SyncFindingKind::Different)
                };
                if unproven.iter().any(is_unsent) && !self.dry_run {
                    receipts.forget(folder)?;
                }
                outcome.findings.extend(unproven);
            }
            listed.push((folder, parts));
        }
        let mut proven = Vec::new();
        for (folder, parts) in listed {
            if outcome.findings.is_empty() {
                let record = self.record_of(folder, &parts, receipts, &mut outcome.findings)?;
                proven.push(ProvenFolder { folder, parts, record });
            }
        }
        if outcome.findings.is_empty() && !self.dry_run {
            self.delete(&proven, receipts, &mut outcome.findings)?;
        }
        outcome.deleted = outcome.findings.is_empty();
        Ok(())
    }

    /// This decodes every row, so it also finds damage that the footers do not show.
    fn record_of(
        &self,
        folder: &Folder,
        parts: &[FiledPart],
        receipts: Option<&Receipts>,
        findings: &mut Vec<SyncFinding>,
    ) -> Result<PrunedDay, SyncError> {
        let earlier = PrunedDay::read_or_warn(self.archive, folder.channel, folder.day);
        let mut record = earlier.unwrap_or_default();
        let copy = receipts.map(|it| it.copy_id).zip(self.copy.map(ArchiveCopy::place));
        for filed in parts {
            match unless_transient(PartContent::of(&filed.part))? {
                Ok(content) => record.add(&content.rows, copy),
                Err(problem) => {
                    findings.push(SyncFinding::of_part(SyncFindingKind::Unusable, &problem));
                }
            }
        }
        Ok(record)
    }

    fn delete(
        &self,
        proven: &[ProvenFolder<'_>],
        receipts: Option<&Receipts>,
        findings: &mut Vec<SyncFinding>,
    ) -> Result<(), IoError> {
        let locks = proven.iter().map(|proven| Lock::folder_exclusive(&proven.folder.path));
        let _no_writers = locks.collect::<Result<Vec<_>, _>>()?;
        for proven in proven {
            if !proven.is_unchanged()? {
                let detail = "it has changed since it was proven; the next run tries again";
                findings.push(SyncFinding::new(
                    SyncFindingKind::Changed,
                    &proven.folder.path,
                    detail,
                ));
                return Ok(());
            }
        }
        for proven in proven {
            receipts.map(|receipts| receipts.forget(proven.folder)).transpose()?;
            proven.delete(self.archive)?;
        }
        Ok(())
    }
}

impl ProvenFolder<'_> {
    fn is_unchanged(&self) -> Result<bool, IoError> {
        let listing = self.folder.list()?;
        let may_hold_rows = |kind| !matches!(kind, FileKind::Other | FileKind::RecompressTmp);
        let files = listing.0.iter().filter(|file| may_hold_rows(file.kind));
        Ok(files.count() == self.parts.len() && self.parts.iter().all(|it| it.part.is_unchanged()))
    }

    /// The record comes first, so that no replay can slip in. On a full disk, parts make room for it.
    fn delete(&self, archive: &Archive) -> Result<(), IoError> {
        let (disk, Folder { channel, day, path, .. }) = (archive.disk(), self.folder);
        let mut parts = self.parts.iter().map(|filed| &filed.part.path);
        while !self.parts.is_empty()
            && let Err(error) = self.record.save(archive, *channel, *day)
        {
            match parts.next().filter(|_| error.may_pass()) {
                Some(part) => disk.remove(part)?,
                None if error.may_pass() => {
                    let cause = crate::model::explain(&error);
                    tracing::warn!("{cause}; `gaps` will take {channel} for missing on {day}");
                    break;
                }
                None => return Err(error),
            }
        }
        let listing = self.folder.list()?;
        let leftovers = listing.of_kind(FileKind::RecompressTmp).map(|file| &file.path);
        parts.chain(leftovers).try_for_each(|file| disk.remove(file))?;
        index::remove(self.folder);
        // Whether these outlive a power cut does not matter: the next run would delete them again.
        remove_if_empty(disk, path)?;
        remove_if_empty(disk, parent(path))
    }
}

fn remove_if_empty(disk: &Disk, folder: &Path) -> Result<(), IoError> {
    match disk.remove_dir(folder) {
        Err(error)
            if matches!(error.kind(), ErrorKind::DirectoryNotEmpty | ErrorKind::NotADirectory) =>
        {
            Ok(())
        }
        removed => removed,
    }
}

/// The folder's parts. Whatever else may hold rows is named in `findings`.
fn accounted_parts(
    folder: &Folder,
    findings: &mut Vec<SyncFinding>,
) -> Result<Vec<FiledPart>, IoError> {
    let mut name = |path: &Path, detail: &str| {
        findings.push(SyncFinding::new(SyncFindingKind::Unusable, path, detail));
    };
    if folder.kind != FolderKind::Parts {
        name(&folder.path, "an interrupted dedupe left it; try `avdaq dedupe`");
        return Ok(Vec::new());
    }
    for file in folder.list()?.0 {
        match file.kind {
            FileKind::InProgress => {
                name(&file.path, "its window has not been stored; see `avdaq verify`");
            }
            FileKind::Quarantined => {
                let detail = "it is in quarantine; try `avdaq quarantine-repair --delete`, and \
                              move it out of the archive if that keeps it";
                name(&file.path, detail);
            }
            FileKind::Part | FileKind::RecompressTmp | FileKind::Other => {}
        }
    }
    let (parts, problems) = folder.filed_parts();
    for filed in parts.iter().filter(|filed| filed.is_misplaced()) {
        name(&filed.part.path, "it has rows of another day; try `avdaq dedupe`");
    }
    findings.extend(problems.iter().map(|it| SyncFinding::of_part(SyncFindingKind::Unusable, it)));
    Ok(parts)
}

/// A damaged file in the copy holds nothing back once its samples have been sent again.
fn unproven(
    copy: &ArchiveCopy,
    folder: &Folder,
    parts: &[FiledPart],
) -> Result<Vec<SyncFinding>, SyncError> {
    let mut findings = differences(copy, folder, parts, TimeRange::ALL, Evidence::DigestWillDo)?;
    findings.retain(|finding| finding.attention);
    if findings.iter().all(|finding| finding.kind == SyncFindingKind::Damaged) {
        findings.clear();
    }
    Ok(findings)
}
