//! `sync --check`: reading a copy back.

use std::collections::BTreeSet;

use super::comparison::Evidence;
use super::error::is_of_server;
use super::proof::differences;
use super::receipts::Receipts;
use super::report::{CheckReport, SyncFinding, SyncFindingKind, unless_refused};
use super::{ArchiveCopy, SyncError};
use crate::archive::layout::{Folder, FolderKind};
use crate::archive::part::Fault;
use crate::archive::pruned::PrunedDay;
use crate::archive::read::Reader;
use crate::archive::{Archive, Selection};
use crate::durable::Lock;
use crate::model::{Progress, TimeRange};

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
    let mut report = CheckReport::of(receipts.copy_id);
    for (done, &(channel, day)) in (1..).zip(&pruned) {
        if let Some(record) = PrunedDay::read(archive, channel, day)? {
            check_pruned(&record, &copy.archive.folder(channel, day), &mut report.findings)?;
        }
        progress(done, total);
    }
    let pruned_days = pruned.iter().map(|(channel, day)| (channel.asset, day));
    report.pruned_days_checked = BTreeSet::from_iter(pruned_days).len() as u64;
    for (done, folder) in (pruned.len() as u64 + 1..).zip(&folders) {
        let checked = check_held(archive, copy, &receipts, folder, selection.range, &mut report);
        unless_refused(checked, &folder.path, &mut report.findings)?;
        progress(done, total);
    }
    if report.files_checked + report.pruned_days_checked == 0 {
        let detail = "it has nothing in that selection, so nothing was compared";
        report.findings.push(SyncFinding::new(SyncFindingKind::Empty, archive.root(), detail));
    }
    // A day can be both pruned and, after a late backlog, on the box.
    let mut seen = BTreeSet::new();
    report.findings.retain(|finding| seen.insert((finding.path.clone(), finding.detail.clone())));
    Ok(report)
}

fn check_held(
    archive: &Archive,
    copy: &ArchiveCopy,
    receipts: &Receipts,
    folder: &Folder,
    range: TimeRange,
    report: &mut CheckReport,
) -> Result<(), SyncError> {
    let (parts, problems) = folder.filed_parts();
    let unusable = problems.iter().map(|it| SyncFinding::of_part(SyncFindingKind::Unusable, it));
    report.findings.extend(unusable);
    let found = differences(archive, copy, folder, &parts, range, Evidence::ReadEverything)?;
    let has_problems = found.iter().any(|it| it.attention) || receipts.of(folder).has_problems();
    if folder.kind == FolderKind::Parts && has_problems {
        receipts.forget(folder);
    }
    report.findings.extend(found);
    report.files_checked += parts.iter().filter(|it| it.is_selected(range)).count() as u64;
    Ok(())
}

/// The box no longer has these samples, but has a record of them, wherever they went.
fn check_pruned(
    record: &PrunedDay,
    folder: &Folder,
    findings: &mut Vec<SyncFinding>,
) -> Result<(), SyncError> {
    let mut problems = Vec::new();
    let batches = Reader::new(folder.channel, std::slice::from_ref(folder), folder.day.range());
    let batches = batches.filter_map(|batch| batch.map_err(|problem| problems.push(problem)).ok());
    let missing = record.count_missing(batches.map(|batch| batch.samples));
    // The box's own overlaps are copied, and `verify` names them.
    for problem in problems.into_iter().filter(|it| !matches!(it.fault, Fault::Overlap(..))) {
        if is_of_server(&problem) {
            return Err(problem.into());
        }
        findings.push(SyncFinding::of_copied_part(&problem));
    }
    if missing > 0 {
        let detail = format!(
            "it lacks {missing} samples that the box has pruned, and cannot send again; `avdaq ls` \
             says which copy took them"
        );
        findings.push(SyncFinding::new(SyncFindingKind::Missing, &folder.path, detail));
    }
    Ok(())
}
