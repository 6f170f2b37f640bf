//! Sending one day: its groups in the order of their times, so that within a limit all channels
//! get equally far.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::backlog::Backlog;
use super::group::{Group, days_of, groups};
use super::listing::CopyListing;
use super::logs::LogPair;
use super::meter::Meter;
use super::receipts::{FolderReceipts, name_of};
use super::report::{SyncFinding, SyncFindingKind, SyncReport};
use super::update::{GroupOutcome, OwnProblem, update};
use super::{ArchiveCopy, SyncError};
use crate::archive::copy_name::CopyName;
use crate::archive::corrections::Move;
use crate::archive::layout::Folder;
use crate::archive::part::{Fault, Part, PartError};
use crate::archive::read::FiledPart;
use crate::durable::parent;
use crate::model::{ChannelId, Day, TimeRange, now};
use crate::storage::Storage;

/// About the memory for all the groups that are sent at once.
const LANES_BYTES: u64 = 24 << 20;
const MOST_LANES: usize = 8;
/// After so many, the rest of a folder is left, since a refused upload costs as much as any.
const MOST_REFUSED_UPLOADS: usize = 8;

/// What is to be done for one folder on the box.
pub(super) struct Delivery {
    folder: Folder,
    parts: Vec<FiledPart>,
    /// The paths of the parts that get a receipt once all their groups are done.
    due: HashSet<PathBuf>,
    groups: Vec<(Group, OnceLock<GroupOutcome>)>,
    /// The parts with rows that both sides have corrected, or that the copy has moved and lacks.
    problems: Vec<OwnProblem>,
    refused_uploads: AtomicUsize,
    is_suspect: bool,
}

impl Delivery {
    pub fn of(backlog: &Backlog, range: TimeRange, findings: &mut Vec<SyncFinding>) -> Self {
        let (folder, (parts, problems)) = (backlog.folder.clone(), backlog.folder.filed_parts());
        if folder.day.range().overlaps(range) {
            findings.extend(problems.iter().map(|problem| unusable(&folder, problem)));
        }
        // One that has come since the backlog was taken has not been looked at.
        let looked_at: HashSet<_> =
            backlog.files.iter().map(|(path, size)| (path, *size)).collect();
        let is_due = |filed: &&FiledPart| {
            filed.is_selected(range) && looked_at.contains(&(&filed.part.path, filed.part.bytes))
        };
        let due = parts.iter().filter(is_due).map(|filed| filed.part.path.clone()).collect();
        let (groups, problems, refused_uploads) = Default::default();
        Self {
            folder,
            parts,
            due,
            groups,
            problems,
            refused_uploads,
            is_suspect: backlog.receipts.is_suspect,
        }
    }

    pub fn channel(&self) -> ChannelId {
        self.folder.channel
    }

    pub fn is_empty(&self) -> bool {
        self.due.is_empty()
    }

    /// The days of the copy's folders that it writes to.
    pub fn days(&self) -> BTreeSet<Day> {
        self.due_parts().flat_map(|part| days_of(part)).collect()
    }

    /// If that day `is_empty` wherever the due parts go, it is not listed.
    pub fn add_day(
        &mut self,
        copy: &ArchiveCopy,
        day: Day,
        is_empty: bool,
        meter: &Meter<'_>,
        report: &mut SyncReport,
    ) -> Result<(), SyncError> {
        let mut listing = CopyListing::default();
        if !is_empty {
            listing = CopyListing::of(copy, &self.folder, day)?;
        }
        report.findings.append(&mut listing.findings);
        let mut groups =
            groups(&copy.archive.folder(self.channel(), day), &self.parts, listing.files);
        groups.retain(|group| group.own.iter().any(|part| self.due.contains(&part.path)));
        let logs = copy.logs.get();
        logs.check_settled(&self.folder)?;
        let groups = logs.sift(groups, |moved| {
            let problem =
                |finding| OwnProblem { path: moved.part.path.clone(), finding, is_lasting: false };
            self.problems.extend(moved.conflict()?.map(problem));
            if !self.is_suspect && !copy.archive.is_local() && moved.seems_to_have_arrived()? {
                return Ok(());
            }
            let lacking = moved.lacking()?;
            if !lacking.is_empty() {
                let sizes = moved.restore(&lacking, meter)?;
                report.files_sent += sizes.len() as u64;
                report.bytes_sent += sizes.iter().sum::<u64>();
                self.problems.extend(moved.lack()?.map(problem));
            }
            Ok(())
        })?;
        self.groups.extend(groups.into_iter().map(|group| (group, OnceLock::new())));
        Ok(())
    }

    fn due_parts(&self) -> impl Iterator<Item = &Arc<Part>> {
        self.parts.iter().map(|filed| &filed.part).filter(|part| self.due.contains(&part.path))
    }

    /// Enters what has been done, which may be only some of it.
    pub fn account(
        mut self,
        logs: &LogPair,
        receipts: &mut FolderReceipts,
        report: &mut SyncReport,
    ) {
        let (mut problems, day) = (std::mem::take(&mut self.problems), self.folder.day);
        for (group, outcome) in std::mem::take(&mut self.groups) {
            let outcome = outcome.into_inner().unwrap_or_default();
            if !outcome.is_complete {
                group.own.iter().for_each(|part| _ = self.due.remove(&part.path));
            }
            report.files_sent += outcome.added.len() as u64;
            report.bytes_sent += outcome.added.iter().map(|(_, bytes)| bytes).sum::<u64>();
            report.files_replaced += outcome.removed.len() as u64;
            report.findings.extend(outcome.findings);
            let mut added = outcome.added.iter().filter_map(|(path, _)| CopyName::of(path));
            let mixed = added.find_map(|name| logs.move_onto(self.channel(), name.span));
            report.findings.extend(mixed.map(|moved| among_moved(&group.folder, moved)));
            problems.extend(outcome.problems);
            if group.folder.day == day {
                outcome.removed.iter().for_each(|path| _ = receipts.copied.remove(&name_of(path)));
                receipts.copied.extend(outcome.added.iter().map(|(it, size)| (name_of(it), *size)));
            }
        }
        for part in self.due_parts() {
            let problem = problems.iter().find(|problem| problem.path == part.path);
            let finding = problem.map(|problem| &problem.finding);
            if problem.is_none_or(|problem| problem.is_lasting) {
                receipts.insert(part, finding);
            }
            report.findings.extend(finding.cloned());
        }
    }

    /// A refusal concerns only this group, and is a finding.
    fn send(
        &self,
        index: usize,
        storage: &dyn Storage,
        meter: &Meter<'_>,
    ) -> Result<(), SyncError> {
        if self.refused_uploads.load(Ordering::Relaxed) >= MOST_REFUSED_UPLOADS {
            return Ok(());
        }
        let ((group, slot), mut outcome) = (&self.groups[index], GroupOutcome::default());
        // With no receipts, a limit would go on reading back the same parts in every run.
        let believes_names = meter.max_bytes().is_some() && !self.is_suspect;
        let mut updated = match believes_names && group.is_named_alike() {
            true => Ok(()),
            false => update(group, storage, meter, &mut outcome),
        };
        outcome.is_complete = updated.is_ok();
        if let Some(error) = updated.as_ref().err().filter(|error| error.is_refusal()) {
            let is_upload = matches!(error, SyncError::Upload(_));
            self.refused_uploads.fetch_add(is_upload.into(), Ordering::Relaxed);
            let path = &group.own[0].path;
            let path = if is_upload { parent(path) } else { path };
            outcome.findings.push(SyncFinding::refused(path, error));
            updated = Ok(());
        }
        slot.get_or_init(|| outcome);
        updated
    }
}

/// Stops at the first failure. `progress` gets the bytes of the parts that are done.
pub(super) fn deliver(
    deliveries: &[Delivery],
    storage: &dyn Storage,
    meter: &Meter<'_>,
    newest_first: bool,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<(), SyncError> {
    let mut order = Vec::new();
    for delivery in deliveries {
        let groups = delivery.groups.iter().enumerate();
        order.extend(groups.map(|(index, (group, _))| (group, delivery, index)));
    }
    order.sort_by_key(|(group, ..)| if newest_first { -group.span.end } else { group.span.start });
    let heaviest = order.iter().map(|(group, ..)| group.memory_bytes()).max().unwrap_or(0);
    // A folder has one temporary file for each box.
    let most_lanes = if meter.has_limits() || storage.is_local() { 1 } else { MOST_LANES };
    let lanes = ((LANES_BYTES / heaviest.max(1)) as usize).clamp(1, most_lanes);

    let (queue, done_bytes, failure) =
        (Mutex::new(order.iter()), AtomicU64::new(0), OnceLock::new());
    let next = || queue.lock().ok()?.next().filter(|_| failure.get().is_none());
    let lane = || {
        while let Some(&(group, delivery, index)) = next() {
            if let Err(error) = delivery.send(index, storage, meter) {
                failure.get_or_init(|| error);
            }
            let bytes = group.own.iter().map(|part| part.bytes).sum();
            progress(done_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes);
        }
    };
    std::thread::scope(|scope| {
        (1..lanes).for_each(|_| _ = scope.spawn(lane));
        lane();
    });
    failure.into_inner().map_or(Ok(()), Err)
}

fn among_moved(folder: &Folder, moved: &Move) -> SyncFinding {
    let detail = format!(
        "new samples were sent as they are, and lie among those that the copy's {} {} has moved \
         there; `avdaq verify` on the copy shows any overlap",
        moved.verb(),
        moved.id
    );
    SyncFinding::new(SyncFindingKind::Overlap, &folder.path, detail)
}

/// Today, a file with no footer may be one that another program is still writing.
fn unusable(folder: &Folder, problem: &PartError) -> SyncFinding {
    let may_be_open =
        matches!(problem.fault, Fault::Empty | Fault::NoFooter) && folder.day == Day::of(now());
    SyncFinding {
        attention: !may_be_open,
        ..SyncFinding::of_part(SyncFindingKind::Unusable, problem)
    }
}
