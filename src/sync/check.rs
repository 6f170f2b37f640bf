//! `sync --check`: reading a copy back.

use std::collections::BTreeSet;

use super::backlog::readable_folders;
use super::comparison::Evidence;
use super::error::is_of_server;
use super::logs::LogPair;
use super::proof::{differences, unsent_entries};
use super::receipts::Receipts;
use super::report::{CheckReport, SyncFinding, SyncFindingKind, drop_repeats, unless_refused};
use super::{ArchiveCopy, SyncError};
use crate::archive::corrections::Place;
use crate::archive::layout::{Folder, FolderKind};
use crate::archive::part::Fault;
use crate::archive::pruned::PrunedDay;
use crate::archive::read::Reader;
use crate::archive::{Archive, Selection};
use crate::durable::Lock;
use crate::model::{DAY, Progress, TimeRange};

/// The next `sync` looks again at each folder for which this finds a problem.
pub fn check(
    archive: &Archive,
    copy: &ArchiveCopy,
    selection: &Selection,
    progress: Progress<'_>,
) -> Result<CheckReport, SyncError> {
    let _no_other_run = Lock::acquire_folder(archive.root())?;
    let receipts = copy.receipts(archive)?;
    let mut report = CheckReport::of(receipts.copy_id);
    copy.logs.read_own()?;
    copy.logs.read_copied()?;
    report.findings.extend(copy.logs.get().unreadable().chain(unsent_entries(copy, selection)));
    // Another program's part can run past midnight.
    let wider = Selection { range: selection.range.widened(DAY, 0), ..selection.clone() };
    let mut folders = readable_folders(archive, &wider, &mut report.findings)?;
    folders
        .retain(|it| it.day.range().overlaps(selection.range) || it.has_rows_in(selection.range));
    let pruned = archive.pruned_days(selection)?;
    let total = (folders.len() + pruned.len()) as u64;
    for (done, &(channel, day)) in (1..).zip(&pruned) {
        check_pruned(archive, copy, &copy.archive.folder(channel, day), &mut report.findings)?;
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
    drop_repeats(&mut report.findings);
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
        receipts.distrust(folder);
    }
    report.findings.extend(found);
    report.files_checked += parts.iter().filter(|it| it.is_selected(range)).count() as u64;
    Ok(())
}

/// How many of the pruned rows are not where the copy's own moves have taken them either. `None` if
/// it has moved none of that day.
fn count_missing_after_moves(
    record: &PrunedDay,
    copy: &ArchiveCopy,
    folder: &Folder,
) -> Result<Option<usize>, SyncError> {
    let LogPair { own, copied, .. } = copy.logs.get();
    let places = Place::all_of(folder.channel, folder.day.range(), copied.moves_beyond(&own));
    if places.len() == 1 {
        return Ok(None);
    }
    let mut batches = Vec::new();
    for Place { channel, times, shift, .. } in places.into_iter().filter(|place| !place.is_left) {
        let readers = copy.archive.readers(&Selection::between(channel, times))?;
        batches.push(
            readers.into_iter().flatten().flatten().map(move |it| it.samples.shifted(-shift)),
        );
    }
    let missing = record.count_missing(batches.into_iter().flatten());
    Ok(copy.storage().check_server().map(|()| Some(missing))?)
}

/// The box no longer has these samples, but has a record of them, wherever they went.
fn check_pruned(
    archive: &Archive,
    copy: &ArchiveCopy,
    folder: &Folder,
    findings: &mut Vec<SyncFinding>,
) -> Result<(), SyncError> {
    let record = match PrunedDay::read(archive, folder.channel, folder.day) {
        Ok(record) => record.unwrap_or_default(),
        Err(error) => {
            let detail =
                format!("that day cannot be checked, since this is unreadable: {}", error.source);
            findings.push(SyncFinding::new(SyncFindingKind::Unusable, &error.path, detail));
            return Ok(());
        }
    };
    let mut problems = Vec::new();
    let batches = Reader::new(folder.channel, std::slice::from_ref(folder), folder.day.range());
    let batches = batches.filter_map(|batch| batch.map_err(|problem| problems.push(problem)).ok());
    let mut missing = record.count_missing(batches.map(|batch| batch.samples));
    if missing > 0
        && let Some(after_moves) = count_missing_after_moves(&record, copy, folder)?
    {
        missing = missing.min(after_moves);
    }
    // The box's own overlaps are copied, and may lie between what it has pruned and what it holds.
    let may_be_own = record.has_overlap() || archive.folder(folder.channel, folder.day).exists();
    for problem in problems {
        match problem.fault {
            _ if is_of_server(&problem) => return Err(problem.into()),
            Fault::Overlap(_) if may_be_own => {}
            Fault::Overlap(_) => {
                findings.push(SyncFinding::of_part(SyncFindingKind::Overlap, &problem));
            }
            _ => findings.push(SyncFinding::of_copied_part(&problem)),
        }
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
