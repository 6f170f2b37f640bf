//! Exchanging old parts for new ones, so that every state in between exports the same.
//!
//! One part for one is a rename. Otherwise the new parts come in under numbers higher than all
//! others, so readers still prefer the old ones. Those then go, the least preferred first, so that a
//! hidden copy never comes to light. Last, the new parts move down into the numbers that came free.

use std::collections::{BTreeSet, HashSet};
use std::io::ErrorKind;

use super::scratch::NewPart;
use super::swap_record::{self, SwapEntry, SwapRecord};
use crate::archive::Archive;
use crate::archive::layout::{FileKind, Folder, Listing, part_number};
use crate::archive::part::Part;
use crate::archive::read::FiledPart;
use crate::durable::{Disk, IoError, Lock};
use crate::model::ChannelId;
use crate::upkeep::merging::setups_differ;
use crate::upkeep::run::JobError;

pub(super) fn swap(
    archive: &Archive,
    channel: ChannelId,
    new: &mut [NewPart],
    old: &[FiledPart],
    known: &[FiledPart],
) -> Result<(), JobError> {
    let days = new.iter().map(|new| new.folder.day).chain(old.iter().map(|old| old.day));
    let days = days.collect::<BTreeSet<_>>().into_iter();
    let folders: Vec<_> = days.map(|day| archive.folder(channel, day)).collect();
    let locks = folders.iter().map(|folder| Lock::folder_exclusive(&folder.path));
    let _no_readers = locks.collect::<Result<Vec<_>, _>>()?;
    if !old.iter().all(|old| old.part.is_unchanged()) {
        return Err(JobError::Stale);
    }
    if let Some(original) = old.first() {
        new.iter().for_each(|new| new.copy_owner_and_mode(&original.part.path));
    }

    let disk = archive.disk();
    if let ([new], [old], [folder]) = (&mut *new, old, &folders[..]) {
        disk.rename(&new.path, &old.part.path)?;
        new.moved_to(old.part.path.clone());
        return Ok(disk.sync_dir(&folder.path)?);
    }
    let mut numbers = vec![0; new.len()];
    for folder in &folders {
        let listing = folder.list()?;
        if has_new_copy(&listing, old, known) {
            return Err(JobError::Stale);
        }
        // avena-rs takes no lock, and may have chosen the next number a moment ago.
        let here = new.iter().zip(&mut numbers).filter(|(new, _)| new.folder == *folder);
        here.zip(listing.next_number() + 1..).for_each(|((_, number), free)| *number = free);
        // A killed run may have made the folder without syncing its parents.
        disk.create_dirs(archive.root(), &folder.path)?;
    }

    let record = record_of(channel, new, &numbers, old)?;
    let recorded = record.record(archive)?;
    let moved = move_in(disk, new, &numbers);
    let finished = record.settle(archive)?;
    disk.remove(&recorded)?;
    match moved {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
        _ if !finished => Err(JobError::Stale),
        _ => Ok(folders.iter().try_for_each(|folder| move_down(disk, folder, new, old))?),
    }
}

/// Whether a part has come that loses to the old ones, but would beat the new.
fn has_new_copy(listing: &Listing, old: &[FiledPart], known: &[FiledPart]) -> bool {
    let known: HashSet<_> = known.iter().map(|filed| &filed.part.path).collect();
    let newcomers = listing.of_kind(FileKind::Part).filter(|file| !known.contains(&file.path));
    // Our own archiver stores no copies.
    let mut foreign =
        newcomers.flat_map(|file| Part::open(&file.path)).filter(|part| part.summary().is_none());
    foreign.any(|part| {
        let has_other_calibration =
            |old: &FiledPart| part.overlaps(old.span()) && part.calibration != old.part.calibration;
        let day = old.iter().find(|old| has_other_calibration(old)).map(|old| old.day);
        day.is_some_and(|day| FiledPart { day, part: part.into() }.check().is_ok())
    })
}

fn record_of(
    channel: ChannelId,
    new: &[NewPart],
    numbers: &[u64],
    old: &[FiledPart],
) -> Result<SwapRecord, IoError> {
    let arriving = |(new, &number): (&NewPart, _)| {
        SwapEntry::new(new.folder.day, &new.folder.part(number), &new.path)
    };
    let leaving = |old: &FiledPart| SwapEntry::new(old.day, &old.part.path, &old.part.path);
    let mut losers_first = old.to_vec();
    losers_first.sort_by_key(|old| std::cmp::Reverse(old.rank()));
    let rounds = losers_first.chunk_by(|a, b| a.part.calibration == b.part.calibration);
    Ok(SwapRecord {
        version: swap_record::VERSION,
        channel,
        new: new.iter().zip(numbers).map(arriving).collect::<Result<_, _>>()?,
        old: rounds.map(|round| round.iter().map(leaving).collect()).collect::<Result<_, _>>()?,
    })
}

/// The highest goes first, so that avena-rs chooses no number between them from then on.
fn move_in(disk: &Disk, new: &mut [NewPart], numbers: &[u64]) -> Result<(), IoError> {
    new.iter_mut().zip(numbers).rev().try_for_each(|(new, &number)| {
        let path = new.folder.part(number);
        disk.rename_new(&new.path, &path).map(|()| new.moved_to(path))
    })
}

/// Takes the numbers that the old parts had, except any that an in-progress file will replace.
fn move_down(
    disk: &Disk,
    folder: &Folder,
    new: &[NewPart],
    old: &[FiledPart],
) -> Result<(), IoError> {
    let here = old.iter().filter(|old| old.day == folder.day);
    let mut freed: BTreeSet<_> = here.filter_map(|old| part_number(&old.part.path)).collect();
    for number in folder.list()?.0.iter().filter_map(|file| file.number) {
        freed.remove(&number);
    }
    let order_matters = setups_differ(old);
    for (new, number) in new.iter().filter(|new| new.folder == *folder).zip(freed) {
        disk.rename_new(&new.path, &folder.part(number))?;
        if order_matters {
            disk.sync_dir(&folder.path)?;
        }
    }
    disk.sync_dir(&folder.path)
}
