//! `sync`: sending what a copy lacks, day by day and oldest first.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::claim::claim;
use super::error::has_changed;
use super::group::{CopyListing, Group, days_of, groups};
use super::receipts::{FolderReceipts, Receipts};
use super::report::{SyncFinding, SyncFindingKind, SyncReport};
use super::unsent::{LastRun, UnsentParts};
use super::update::{Interruption, OwnProblem, update};
use super::uploader::{Limits, Uploader};
use super::{ArchiveCopy, SyncError};
use crate::archive::layout::{FileKind, Folder, FolderKind};
use crate::archive::part::{Fault, Part, PartError};
use crate::archive::read::FiledPart;
use crate::archive::{Archive, Selection};
use crate::durable::{IoError, Lock};
use crate::model::{ChannelId, Day, Nanos, Progress, TimeRange, now};

/// How often a day is planned anew because upkeep has changed it.
const ATTEMPTS: usize = 4;

pub struct SyncJob<'a> {
    pub archive: &'a Archive,
    pub copy: &'a ArchiveCopy,
    pub selection: &'a Selection,
    pub limits: Limits,
    /// In bytes.
    pub progress: Progress<'a>,
}

impl SyncJob<'_> {
    pub fn run(&self) -> Result<SyncReport, SyncError> {
        let _no_other_run = Lock::acquire_folder(self.archive.root())?;
        let receipts = self.copy.mark(self.archive)?;
        let mut report = SyncReport::default();
        let days = self.unsent_days(&receipts, &mut report.findings)?;
        self.note_completeness(&receipts, days.keys().next().copied())?;
        let mut run = SyncRun {
            job: self,
            total_bytes: days.values().flatten().map(UnsentParts::bytes).sum(),
            done_bytes: 0,
            uploader: Uploader { store: &*self.copy.store, limits: self.limits, report },
            receipts: &receipts,
            may_send: BTreeMap::new(),
        };
        for unsent in days.values() {
            if !run.send_day(unsent)? {
                run.uploader.report.bytes_left = run.total_bytes.saturating_sub(run.done_bytes);
                break;
            }
        }
        let is_unsent = |before: &UnsentParts| {
            let after = UnsentParts::of(&before.folder, receipts.of(&before.folder).as_ref());
            !after.is_ok_and(|after| after.files.is_empty())
        };
        let first_unsent = days.iter().find(|(_, folders)| folders.iter().any(is_unsent));
        self.note_completeness(&receipts, first_unsent.map(|(&day, _)| day))?;
        Ok(run.uploader.report)
    }

    /// Names in `findings` what is known to be wrong.
    fn unsent_days(
        &self,
        receipts: &Receipts,
        findings: &mut Vec<SyncFinding>,
    ) -> Result<BTreeMap<Day, Vec<UnsentParts>>, IoError> {
        let (folders, leftovers): (Vec<_>, Vec<_>) =
            (self.archive.stored_folders(self.selection)?)
                .into_iter()
                .partition(|folder| folder.kind == FolderKind::Parts);
        let problems = leftovers.iter().flat_map(Folder::parts).filter_map(Result::err);
        findings.extend(problems.map(|it| SyncFinding::of_part(SyncFindingKind::Unusable, &it)));

        let survey = |folder: &Folder| UnsentParts::of(folder, receipts.of(folder).as_ref());
        let mut days = BTreeMap::<_, Vec<_>>::new();
        for mut unsent in folders.par_iter().map(survey).collect::<Result<Vec<_>, _>>()? {
            findings.append(&mut unsent.findings);
            if !unsent.files.is_empty() {
                days.entry(unsent.folder.day).or_default().push(unsent);
            }
        }
        Ok(days)
    }

    fn note_completeness(
        &self,
        receipts: &Receipts,
        first_unsent: Option<Day>,
    ) -> Result<(), IoError> {
        let mut day = Day::of(now());
        if *self.selection != Selection::ALL {
            day = LastRun::complete_before(self.archive, receipts.copy_id);
        }
        LastRun::save(self.archive, receipts.copy_id, first_unsent.map_or(day, |it| it.min(day)))
    }
}

struct SyncRun<'a> {
    job: &'a SyncJob<'a>,
    receipts: &'a Receipts,
    uploader: Uploader<'a>,
    /// For the channels whose claims have been looked at.
    may_send: BTreeMap<ChannelId, bool>,
    total_bytes: u64,
    done_bytes: u64,
}

/// What is to be done for one folder on the box.
struct FolderPlan {
    folder: Folder,
    receipts: FolderReceipts,
    groups: Vec<Group>,
    /// The parts that get a receipt once all their groups are done.
    parts: Vec<Arc<Part>>,
    problems: Vec<OwnProblem>,
}

impl FolderPlan {
    /// `own` is all the parts of the box's folder, and `listing` what `copy_folder` has.
    fn add_day(&mut self, copy_folder: &Folder, own: &[FiledPart], listing: CopyListing) {
        let copied_until = listing.files.iter().map(|file| file.span.end).max();
        let due: HashSet<_> = self.parts.iter().map(|part| &part.path).collect();
        let mut groups = groups(copy_folder, own, listing.files);
        groups.retain(|group| group.own.iter().any(|part| due.contains(&part.path)));
        if copy_folder.day == self.folder.day {
            let ends = groups.iter().map(|group| group.span.end).chain(copied_until);
            self.receipts.sent_until = ends.fold(self.receipts.sent_until, Nanos::max);
        }
        self.groups.extend(groups);
    }
}

impl SyncRun<'_> {
    /// Returns `false` if the limit of bytes has been reached.
    fn send_day(&mut self, folders: &[UnsentParts]) -> Result<bool, SyncError> {
        let (findings, done_bytes) = (self.uploader.report.findings.len(), self.done_bytes);
        let mut attempts = 0;
        loop {
            let error = match self.try_day(folders) {
                Ok(()) => return Ok(true),
                Err(Interruption::Limit) => return Ok(false),
                Err(Interruption::Failed(SyncError::Part(error))) if has_changed(&error) => error,
                Err(Interruption::Failed(error)) => return Err(error),
            };
            attempts += 1;
            if attempts == ATTEMPTS {
                self.add_finding(SyncFinding::of_part(SyncFindingKind::Changed, &error));
                return Ok(true);
            }
            self.uploader.report.findings.truncate(findings);
            self.may_send.clear();
            self.done_bytes = done_bytes;
        }
    }

    fn try_day(&mut self, folders: &[UnsentParts]) -> Result<(), Interruption> {
        let mut plans = Vec::new();
        for unsent in folders {
            plans.extend(self.plan(&unsent.folder)?);
        }
        // By time, so that all channels get equally far within a limit.
        let mut order = Vec::new();
        for (plan_index, plan) in plans.iter().enumerate() {
            let groups = plan.groups.iter().enumerate();
            order.extend(groups.map(|(index, group)| (group.span.start, plan_index, index)));
        }
        order.sort_unstable();
        for plan in plans.iter().filter(|plan| !plan.groups.is_empty()) {
            self.forget_receipts(plan)?;
        }
        for (_, plan_index, index) in order {
            let FolderPlan { groups, problems, .. } = &mut plans[plan_index];
            problems.extend(update(&groups[index], &mut self.uploader)?);
            self.done_bytes += groups[index].own.iter().map(|part| part.bytes).sum::<u64>();
            (self.job.progress)(self.done_bytes.min(self.total_bytes), self.total_bytes);
        }
        Ok(plans.into_iter().try_for_each(|plan| self.write_receipts(plan))?)
    }

    /// `None` if nothing is to be sent, or nothing may be.
    fn plan(&mut self, folder: &Folder) -> Result<Option<FolderPlan>, SyncError> {
        let earlier = self.receipts.of(folder);
        let (parts, problems) = folder.filed_parts();
        let has_receipt = |part: &Part| {
            earlier.as_ref().is_some_and(|it| it.get(&part.path, part.stat()).is_some())
        };
        let is_due = |filed: &&FiledPart| {
            !has_receipt(&filed.part) && filed.is_selected(self.job.selection.range)
        };
        let due: Vec<_> =
            parts.iter().filter(is_due).map(|filed| Arc::clone(&filed.part)).collect();
        for problem in &problems {
            self.add_finding(unusable(folder, problem));
        }
        if due.is_empty() || !self.may_send(folder.channel)? {
            return Ok(None);
        }
        let only_adds = earlier.as_ref().is_some_and(|earlier| {
            let after = TimeRange { start: earlier.sent_until, ..TimeRange::ALL };
            let after = after.intersect(folder.day.range());
            due.iter().filter_map(|part| part.span).all(|span| after.covers(span))
        });

        let days = due.iter().flat_map(|part| days_of(part)).chain([folder.day]);
        let days: BTreeSet<_> = days.collect();
        let (receipts, folder) = (earlier.unwrap_or_default(), folder.clone());
        let mut plan =
            FolderPlan { folder, receipts, groups: Vec::new(), parts: due, problems: Vec::new() };
        for day in days {
            let mut listing = CopyListing::default();
            if !only_adds {
                listing = CopyListing::of(self.job.copy, &plan.folder, day)?;
            }
            self.uploader.report.findings.append(&mut listing.findings);
            plan.add_day(&self.job.copy.archive.folder(plan.folder.channel, day), &parts, listing);
        }
        Ok(Some(plan))
    }

    fn may_send(&mut self, channel: ChannelId) -> Result<bool, SyncError> {
        if let Some(&may_send) = self.may_send.get(&channel) {
            return Ok(may_send);
        }
        let SyncJob { archive, copy, .. } = self.job;
        let sensor = newest_part(archive, channel)?.map(|part| part.sensor).unwrap_or_default();
        let refusal = claim(archive, copy, channel, &sensor)?;
        self.may_send.insert(channel, refusal.is_none());
        Ok(refusal.map(|finding| self.add_finding(finding)).is_none())
    }

    /// Those of each day that the plan writes to, which will no longer say what the copy has.
    fn forget_receipts(&self, plan: &FolderPlan) -> Result<(), IoError> {
        let days = plan.groups.iter().map(|group| group.folder.day).chain([plan.folder.day]);
        let folder_of = |day| self.job.archive.folder(plan.folder.channel, day);
        BTreeSet::from_iter(days)
            .into_iter()
            .try_for_each(|day| self.receipts.forget(&folder_of(day)))
    }

    fn write_receipts(&mut self, mut plan: FolderPlan) -> Result<(), IoError> {
        for part in &plan.parts {
            let problem = plan.problems.iter().find(|problem| problem.path == part.path);
            let finding = problem.map(|problem| &problem.finding);
            if problem.is_none_or(|problem| problem.is_lasting) {
                plan.receipts.insert(&part.path, part.stat(), finding);
            }
            self.uploader.report.findings.extend(finding.cloned());
        }
        self.receipts.save(&plan.folder, &plan.receipts)
    }

    fn add_finding(&mut self, finding: SyncFinding) {
        self.uploader.report.findings.push(finding);
    }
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

fn newest_part(archive: &Archive, channel: ChannelId) -> Result<Option<Part>, IoError> {
    for day in archive.days(channel.asset)?.into_iter().rev() {
        let folder = archive.folder(channel, day);
        let listing = folder.list()?;
        if let Some(part) =
            listing.of_kind(FileKind::Part).rev().find_map(|it| folder.open(it).ok())
        {
            return Ok(Some(part));
        }
    }
    Ok(None)
}
