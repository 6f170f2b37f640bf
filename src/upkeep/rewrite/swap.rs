//! Exchanging old parts for new ones, so that every state in between exports the same.
//!
//! One part for one is a rename. Otherwise the new parts come in under numbers higher than all
//! others, where they lose to the old ones. The old ones then go, losers first, so that no losing
//! copy is ever the best one left. Last, the new parts move down into the numbers that came free.

use std::collections::{BTreeSet, HashSet};
use std::io::ErrorKind;

use super::journal::{self, Entry, Journal};
use super::scratch::NewPart;
use crate::archive::Archive;
use crate::archive::layout::{FileKind, Folder, Listing, part_number};
use crate::archive::part::Part;
use crate::durable::{Disk, IoError, Lock};
use crate::model::ChannelId;
use crate::upkeep::member::{Member, are_rivals};
use crate::upkeep::run::Setback;

pub(super) fn swap(
    archive: &Archive,
    channel: ChannelId,
    new: &mut [NewPart],
    old: &[Member],
    known: &[Member],
) -> Result<(), Setback> {
    let days = new.iter().map(|new| new.folder.day).chain(old.iter().map(|old| old.day));
    let days = days.collect::<BTreeSet<_>>().into_iter();
    let folders: Vec<_> = days.map(|day| archive.folder(channel, day)).collect();
    let locks = folders.iter().map(|folder| Lock::folder_exclusive(&folder.path));
    let _no_readers = locks.collect::<Result<Vec<_>, _>>()?;
    if !old.iter().all(|old| old.part.is_unchanged()) {
        return Err(Setback::Stale);
    }
    if let Some(original) = old.first() {
        new.iter().for_each(|new| new.take_after(&original.part.path));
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
        if has_new_rival(&listing, old, known) {
            return Err(Setback::Stale);
        }
        // avena-rs takes no lock, and may have chosen the next number a moment ago.
        let here = new.iter().zip(&mut numbers).filter(|(new, _)| new.folder == *folder);
        here.zip(listing.next_number() + 1..).for_each(|((_, number), free)| *number = free);
        // A killed run may have made the folder without syncing its parents.
        disk.create_dirs(archive.root(), &folder.path)?;
    }

    let journal = journal_of(channel, new, &numbers, old)?;
    let recorded = journal.record(archive)?;
    let moved = move_in(disk, new, &numbers);
    let finished = journal.settle(archive)?;
    disk.remove(&recorded)?;
    match moved {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
        _ if !finished => Err(Setback::Stale),
        _ => Ok(folders.iter().try_for_each(|folder| move_down(disk, folder, new, old))?),
    }
}

/// Whether a part has come that loses to the old ones, but would beat the new.
fn has_new_rival(listing: &Listing, old: &[Member], known: &[Member]) -> bool {
    let known: HashSet<_> = known.iter().map(|member| &member.part.path).collect();
    let newcomers = listing.of_kind(FileKind::Part).filter(|file| !known.contains(&file.path));
    // Our own archiver stores no copies.
    let mut foreign =
        newcomers.flat_map(|file| Part::open(&file.path)).filter(|part| part.summary().is_none());
    foreign.any(|part| {
        let is_rival =
            |old: &Member| part.overlaps(old.span()) && part.calibration != old.part.calibration;
        let day = old.iter().find(|old| is_rival(old)).map(|old| old.day);
        day.is_some_and(|day| Member { day, part: part.into() }.check().is_ok())
    })
}

fn journal_of(
    channel: ChannelId,
    new: &[NewPart],
    numbers: &[u64],
    old: &[Member],
) -> Result<Journal, IoError> {
    let arriving = |(new, &number): (&NewPart, _)| {
        Entry::new(new.folder.day, &new.folder.part(number), &new.path)
    };
    let leaving = |old: &Member| Entry::new(old.day, &old.part.path, &old.part.path);
    let mut losers_first = old.to_vec();
    losers_first.sort_by_key(|old| std::cmp::Reverse(old.rank()));
    let rounds = losers_first.chunk_by(|a, b| a.part.calibration == b.part.calibration);
    Ok(Journal {
        version: journal::VERSION,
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
fn move_down(disk: &Disk, folder: &Folder, new: &[NewPart], old: &[Member]) -> Result<(), IoError> {
    let here = old.iter().filter(|old| old.day == folder.day);
    let mut freed: BTreeSet<_> = here.filter_map(|old| part_number(&old.part.path)).collect();
    for number in folder.list()?.0.iter().filter_map(|file| file.number) {
        freed.remove(&number);
    }
    let order_matters = are_rivals(old);
    for (new, number) in new.iter().filter(|new| new.folder == *folder).zip(freed) {
        disk.rename_new(&new.path, &folder.part(number))?;
        if order_matters {
            disk.sync_dir(&folder.path)?;
        }
    }
    disk.sync_dir(&folder.path)
}
