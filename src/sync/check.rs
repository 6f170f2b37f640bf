//! `sync --check`: reading a copy back.

use super::comparison::Evidence;
use super::proof::differences;
use super::report::{CheckReport, SyncFinding, SyncFindingKind};
use super::{ArchiveCopy, SyncError};
use crate::archive::layout::{Folder, FolderKind};
use crate::archive::pruned::PrunedDay;
use crate::archive::read::Reader;
use crate::archive::{Archive, Selection};
use crate::durable::Lock;
use crate::model::Progress;

/// The next `sync` looks again at each folder for which this finds a problem.
pub fn check(
    archive: &Archive,
    copy: &ArchiveCopy,
    selection: &Selection,
    progress: Progress<'_>,
) -> Result<CheckReport, SyncError> {
    let _no_other_run = Lock::acquire_folder(archive.root())?;
    let receipts = copy.receipts(archive)?;
    let (folders, pruned) = (archive.stored_folders(selection)?, archive.pruned_days(selection)?);
    let total = (folders.len() + pruned.len()) as u64;
    let mut report = CheckReport::default();
    for (done, &(channel, day)) in (1..).zip(&pruned) {
        let record = PrunedDay::read(archive, channel, day)?;
        if let Some(record) = record.and_then(|record| record.held_by(receipts.copy_id)) {
            check_pruned(&record, &copy.archive.folder(channel, day), &mut report.findings);
        }
        progress(done, total);
    }
    for (done, folder) in (pruned.len() as u64 + 1..).zip(&folders) {
        let (parts, problems) = folder.filed_parts();
        let unusable =
            problems.iter().map(|it| SyncFinding::of_part(SyncFindingKind::Unusable, it));
        report.findings.extend(unusable);
        let found = differences(copy, folder, &parts, selection.range, Evidence::ReadEverything)?;
        let had_problems = || receipts.of(folder).is_some_and(|it| it.has_problems());
        if folder.kind == FolderKind::Parts
            && (found.iter().any(|it| it.attention) || had_problems())
        {
            receipts.forget(folder)?;
        }
        report.findings.extend(found);
        report.files_checked +=
            parts.iter().filter(|it| it.is_selected(selection.range)).count() as u64;
        progress(done, total);
    }
    // A day can be both pruned and, after a late backlog, on the box.
    let mut seen = std::collections::BTreeSet::new();
    report.findings.retain(|finding| seen.insert((finding.path.clone(), finding.detail.clone())));
    Ok(report)
}

/// The box no longer has these samples, but knows their times.
fn check_pruned(record: &PrunedDay, folder: &Folder, findings: &mut Vec<SyncFinding>) {
    let mut problems = Vec::new();
    let batches = Reader::new(folder.channel, std::slice::from_ref(folder), folder.day.range());
    let batches = batches.filter_map(|batch| batch.map_err(|problem| problems.push(problem)).ok());
    let missing = record.count_missing(batches.map(|batch| batch.samples));
    findings.extend(problems.iter().map(|it| SyncFinding::of_part(SyncFindingKind::Damaged, it)));
    if missing > 0 {
        let detail =
            format!("it lacks {missing} samples that the box has pruned, and cannot send again");
        findings.push(SyncFinding::new(SyncFindingKind::Missing, &folder.path, detail));
    }
}
