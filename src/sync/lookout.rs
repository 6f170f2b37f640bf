//! Looking at a folder of the copy before anything is sent to it: for another box's samples over
//! ours, and for parts that have gone. It changes only the receipts in memory.

use std::collections::BTreeMap;
use std::path::Path;

use super::backlog::Backlog;
use super::comparison::{Evidence, GroupComparison};
use super::foreign::ForeignOverlap;
use super::group::{CopiedFile, Group, days_of, groups};
use super::listing::CopyListing;
use super::mark::is_a_copy;
use super::meter::Meter;
use super::receipts::{DailyCheck, FolderReceipts, KnownOverlap, Receipts, name_of};
use super::report::{SyncFinding, SyncFindingKind};
use super::{ArchiveCopy, SyncError};
use crate::archive::copy_name::CopyName;
use crate::archive::layout::Folder;
use crate::archive::read::FiledPart;
use crate::archive::{Archive, Selection};
use crate::model::{Day, TimeRange};

pub(super) struct Lookout<'a> {
    pub archive: &'a Archive,
    pub copy: &'a ArchiveCopy,
    pub receipts: &'a Receipts,
    pub meter: &'a Meter<'a>,
    pub check: DailyCheck,
    /// Whether the user vouches that the copy has only this box's samples at its times.
    pub is_same_box: bool,
}

#[derive(Debug, Clone)]
pub(super) enum Sight {
    /// The copy has nothing at the times of the parts that are due, so those can simply be added.
    Empty,
    /// The copy has samples at those times, and the two must be compared.
    Occupied,
    /// Nothing of this channel may be sent or pruned.
    Overlap(SyncFinding),
}

impl Lookout<'_> {
    pub fn look(
        &self,
        backlog: &mut Backlog,
        findings: &mut Vec<SyncFinding>,
    ) -> Result<Sight, SyncError> {
        self.meter.reserve(0)?;
        let Backlog { folder, receipts, state, .. } = backlog;
        self.copy.logs.get().check_settled(folder)?;
        let (parts, _) = folder.filed_parts();
        receipts.overlap.take_if(|_| self.is_same_box);
        if let Some(finding) = self.known_overlap(receipts, &parts)? {
            return Ok(Sight::Overlap(finding));
        }
        let sight = match self.is_empty_after_known_parts(folder, receipts, &parts)? {
            true => Sight::Empty,
            false => self.list(folder, receipts, &parts, findings)?,
        };
        receipts.cleared = (!matches!(sight, Sight::Overlap(_))).then_some(*state);
        receipts.listed_up_to = receipts.copied.keys().last().cloned();
        Ok(sight)
    }

    fn known_overlap(
        &self,
        receipts: &mut FolderReceipts,
        parts: &[FiledPart],
    ) -> Result<Option<SyncFinding>, SyncError> {
        let is_here = |known: &KnownOverlap| parts.iter().any(|it| it.part.stat() == known.own);
        if let Some(known) = receipts.overlap.as_ref().filter(|known| is_here(known)) {
            let path = self.copy.place().join(&known.copied);
            if self.copy.storage().size(&path)? == Some(known.copied_bytes) {
                return Ok(Some(SyncFinding::new(SyncFindingKind::Overlap, &path, &known.detail)));
            }
        }
        receipts.overlap = None;
        Ok(None)
    }

    /// The usual case, in which new parts follow the old ones. A day's listing would cost a modem a
    /// third of a part, so the server is asked only for what comes after the last look's names.
    fn is_empty_after_known_parts(
        &self,
        folder: &Folder,
        receipts: &FolderReceipts,
        parts: &[FiledPart],
    ) -> Result<bool, SyncError> {
        // A folder is cheap to list, and upkeep may have run on it.
        if self.copy.archive.is_local() {
            return Ok(false);
        }
        let mut free = folder.day.range();
        for name in receipts.copied.keys() {
            let Some(name) = CopyName::of(Path::new(name)) else { return Ok(false) };
            free.start = free.start.max(name.span.end);
        }
        let mut due = parts.iter().filter(|filed| receipts.is_due(&filed.part));
        if receipts.check != self.check || !due.all(|filed| free.covers(filed.span())) {
            return Ok(false);
        }
        let last_name = receipts.listed_up_to.as_deref().unwrap_or("0");
        let path = self.copy.archive.folder(folder.channel, folder.day).path;
        let names = self.copy.storage().names_after(&path, last_name)?;
        Ok(names.iter().all(|name| receipts.copied.contains_key(name)))
    }

    fn list(
        &self,
        folder: &Folder,
        receipts: &mut FolderReceipts,
        parts: &[FiledPart],
        findings: &mut Vec<SyncFinding>,
    ) -> Result<Sight, SyncError> {
        let files = CopyListing::of(self.copy, folder, folder.day)?.files;
        let present: BTreeMap<_, _> = files.iter().map(CopiedFile::name_and_size).collect();
        let copy_folder = self.copy.archive.folder(folder.channel, folder.day);
        let mut groups_of_all_days = groups(&copy_folder, parts, files.clone());
        if present != receipts.copied || !self.copy.logs.get().has_read_copy {
            self.copy.logs.read_copied()?;
        }
        let logs = self.copy.logs.get();
        logs.check_settled(folder)?;
        let is_emptied = |group: &&Group| {
            group.copied.is_empty() && group.own.iter().any(|part| receipts.has_arrived(part))
        };
        let emptied = groups_of_all_days.iter().filter(is_emptied).cloned();
        let emptied = logs.sift(emptied.collect(), |_| Ok(()))?;
        findings.extend(withdraw_if_changed(receipts, &present, &emptied));
        findings.extend(self.turn_of_another_box(folder, receipts, &files, &groups_of_all_days)?);

        let due = parts.iter().filter(|filed| receipts.is_due(&filed.part));
        let mut other_days: Vec<_> = due.flat_map(|filed| days_of(&filed.part)).collect();
        other_days.retain(|&day| day != folder.day);
        other_days.dedup();
        let mut sight = if other_days.is_empty() { Sight::Empty } else { Sight::Occupied };
        for day in other_days {
            let files = CopyListing::of(self.copy, folder, day)?.files;
            let copy_folder = self.copy.archive.folder(folder.channel, day);
            groups_of_all_days.extend(groups(&copy_folder, parts, files));
        }
        for group in groups_of_all_days.into_iter().filter(|group| !group.copied.is_empty()) {
            if group.own.iter().any(|part| receipts.is_due(part)) {
                sight = Sight::Occupied;
            } else if group.copied.iter().all(|file| is_known(receipts, file)) {
                continue;
            }
            let seen = Vec::from_iter(group.copied.iter().map(CopiedFile::name_and_size));
            for group in logs.sift(vec![group], |_| Ok(()))? {
                if let Some(overlap) = self.foreign_overlap_in(&group)? {
                    return Ok(Sight::Overlap(self.remember(overlap, receipts)));
                }
            }
            // A run that reaches its limit need not read these again.
            receipts.copied.extend(seen);
        }
        (receipts.copied, receipts.check) = (present, self.check);
        Ok(sight)
    }

    fn foreign_overlap_in(&self, group: &Group) -> Result<Option<ForeignOverlap>, SyncError> {
        if self.is_same_box || group.is_named_alike() {
            return Ok(None);
        }
        self.meter.reserve(group.download_bytes())?;
        GroupComparison::new(group, Evidence::DigestWillDo)?.foreign_overlap(self.archive)
    }

    fn remember(&self, overlap: ForeignOverlap, receipts: &mut FolderReceipts) -> SyncFinding {
        let finding = overlap.finding();
        let path = &overlap.copied.path;
        receipts.overlap = Some(KnownOverlap {
            own: overlap.own.stat(),
            copied: path.strip_prefix(self.copy.place()).unwrap_or(path).display().to_string(),
            copied_bytes: overlap.copied.bytes,
            detail: finding.detail.clone(),
        });
        finding
    }

    /// Samples that have come into one of this box's pauses since it last looked. They are over
    /// none of its own, but two boxes that take turns in one channel must not go unnoticed.
    fn turn_of_another_box(
        &self,
        folder: &Folder,
        receipts: &FolderReceipts,
        files: &[CopiedFile],
        groups: &[Group],
    ) -> Result<Option<SyncFinding>, SyncError> {
        let Folder { channel, day, .. } = *folder;
        let arrivals = self.copy.logs.get().arrivals(channel);
        let is_moved = |file: &CopiedFile| arrivals.iter().any(|times| times.overlaps(file.span));
        let is_new = |file: &&CopiedFile| !is_known(receipts, file) && !is_moved(file);
        // Disks that take turns in bringing one box's days are as it should be.
        if is_a_copy(self.archive) || !self.receipts.exist_for(channel) {
            return Ok(None);
        }
        let pruned = self.archive.pruned_days(&Selection::of(channel))?;
        let has_pruned = pruned.contains(&(channel, day));
        let own_days =
            pruned.into_iter().map(|(_, day)| day).chain(self.archive.days(channel.asset)?);
        let previous = own_days.filter(|&own| own < day).max();

        let first = groups.first().map_or(day.range().end, |group| group.span.start);
        let is_in_a_pause = |file: &&CopiedFile| {
            let index = groups.partition_point(|group| group.span.end <= file.span.start);
            let is_ours = groups.get(index).is_some_and(|group| group.span.overlaps(file.span));
            !is_ours && !has_pruned && (previous.is_some() || file.span.start > first)
        };
        let mut found = files.iter().filter(is_new).find(is_in_a_pause).cloned();
        let is_first_look = receipts.check == DailyCheck::default();
        if let Some(previous) = previous.filter(|&it| is_first_look && it != day.previous()) {
            let idle = TimeRange { start: previous.range().end, end: day.range().start };
            let is_idle = |day: &Day| idle.covers(day.range());
            for day in self.copy.archive.days(channel.asset)?.into_iter().filter(is_idle) {
                let files = CopyListing::of(self.copy, folder, day)?.files;
                found = found.or(files.into_iter().rfind(|file| !is_moved(file)));
            }
        }
        let detail = format!(
            "another box has sent {channel} for a time in which this one recorded nothing; unless \
             it stood in for this one, give each box an asset number of its own"
        );
        Ok(found.map(|it| SyncFinding::new(SyncFindingKind::Shared, &it.file.path, detail)))
    }
}

/// Upkeep in the copy changes its files too, so only a part that has nothing left there is named.
fn withdraw_if_changed(
    receipts: &mut FolderReceipts,
    present: &BTreeMap<String, u64>,
    emptied: &[Group],
) -> Option<SyncFinding> {
    let lost = emptied
        .iter()
        .flat_map(|group| &group.own)
        .filter(|part| receipts.has_arrived(part))
        .count();
    let known = receipts.copied.len();
    receipts.copied.retain(|name, bytes| present.get(name) == Some(bytes));
    if lost > 0 || receipts.copied.len() < known {
        receipts.withdraw();
    }
    let detail = format!("it has lost {lost} of the parts that were sent, which are sent again");
    let folder = &emptied.first().filter(|_| lost > 0)?.folder;
    Some(SyncFinding::new(SyncFindingKind::Missing, &folder.path, detail))
}

fn is_known(receipts: &FolderReceipts, file: &CopiedFile) -> bool {
    receipts.copied.get(&name_of(&file.file.path)) == Some(&file.bytes)
}
