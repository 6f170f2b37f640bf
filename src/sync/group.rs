//! Which parts on the box and in the copy have to be looked at together. No rows are read.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use super::receipts::name_of;
use crate::archive::copy_name::CopyName;
use crate::archive::layout::{File, Folder};
use crate::archive::part::{Lineage, Part};
use crate::archive::read::FiledPart;
use crate::model::{Day, Digest, Samples, TimeRange};

const FOOTER_BYTES: u64 = 4 << 10;

/// Parts of one channel that overlap one another on one day, and no others.
#[derive(Clone)]
pub(super) struct Group {
    /// In the copy. A part that runs past midnight is in a group of each day.
    pub folder: Folder,
    /// Readers prefer the earlier ones.
    pub own: Vec<Arc<Part>>,
    pub copied: Vec<CopiedFile>,
    pub span: TimeRange,
    /// The rows that the copy has moved, by the box's part. They are no longer its business.
    pub moved_away: HashMap<PathBuf, Samples>,
    /// The moves that the copy has made of its own.
    pub moves_in_copy: BTreeSet<Digest>,
}

impl Group {
    /// About what it takes to compare it. Where a digest vouches for a file, only the footer is read.
    pub fn download_bytes(&self) -> u64 {
        let storage = self.folder.storage();
        let bytes = |it: &CopiedFile| match it.name.zip(storage.stated_digest(&it.file.path)) {
            Some((name, stated)) if name.bytes == stated => it.bytes.min(FOOTER_BYTES),
            _ => it.bytes,
        };
        self.copied.iter().map(bytes).sum()
    }

    /// Each of the box's parts with the file of its size and times, if the copy has just those.
    pub fn pairs(&self) -> Option<impl Iterator<Item = (&Part, &CopiedFile)>> {
        let mut own: Vec<&Part> = self.own.iter().map(|part| &**part).collect();
        let mut copied: Vec<_> = self.copied.iter().collect();
        own.sort_by_key(|part| (part.span, part.bytes));
        copied.sort_by_key(|file| (file.span, file.bytes));
        let extents = copied.iter().map(|file| (Some(file.span), file.bytes));
        extents
            .eq(own.iter().map(|part| (part.span, part.bytes)))
            .then(|| own.into_iter().zip(copied))
    }

    /// Whether the copy's files are named for the box's very parts. That is no proof of sound
    /// content, but it shows with no download that they were sent.
    pub fn is_named_alike(&self) -> bool {
        let is_named_for = |(own, file): (&Part, &CopiedFile)| {
            let digest = own.content().ok().map(|content| Digest::of_bytes(&content));
            file.name.is_some_and(|name| Some(name.bytes) == digest)
        };
        self.pairs().is_some_and(|mut pairs| pairs.all(is_named_for))
    }

    /// About what it takes to hold its parts, both as files and decoded.
    pub fn memory_bytes(&self) -> u64 {
        let own = self.own.iter().map(|part| 4 * part.rows as u64 + 8 * part.bytes);
        own.chain(self.copied.iter().map(|file| 12 * file.bytes)).sum()
    }
}

#[derive(Clone)]
pub(super) struct CopiedFile {
    pub file: File,
    pub name: Option<CopyName>,
    pub span: TimeRange,
    pub bytes: u64,
}

impl CopiedFile {
    pub fn name_and_size(&self) -> (String, u64) {
        (name_of(&self.file.path), self.bytes)
    }
}

/// The days that `part` may have rows of.
pub(super) fn days_of(part: &Part) -> impl Iterator<Item = Day> + use<> {
    let span = part.span;
    let next = move |day: &Day| {
        span.filter(|span| span.end > day.range().end).map(|_| Day::of(day.range().end))
    };
    std::iter::successors(span.map(|span| Day::of(span.start)), next)
}

/// The groups in the copy's `folder` that have a part of the box, oldest first.
pub(super) fn groups(folder: &Folder, own: &[FiledPart], copied: Vec<CopiedFile>) -> Vec<Group> {
    let day = folder.day.range();
    let mut own: Vec<_> = own.iter().filter(|filed| filed.part.overlaps(day)).collect();
    own.sort_by_key(|filed| filed.rank());
    let own_spans = own.iter().map(|filed| filed.span().intersect(day));
    let mut spans: Vec<_> = own_spans.chain(copied.iter().map(|file| file.span)).collect();
    spans.sort_unstable();

    let mut groups: Vec<Group> = Vec::new();
    for span in spans {
        match groups.last_mut().filter(|last| last.span.overlaps(span)) {
            Some(last) => last.span = last.span.union(span),
            None => {
                let (own, copied, moved_away, moves_in_copy) = Default::default();
                groups.push(Group {
                    folder: folder.clone(),
                    own,
                    copied,
                    span,
                    moved_away,
                    moves_in_copy,
                });
            }
        }
    }
    let index_of = |groups: &[Group], time| groups.partition_point(|group| group.span.end <= time);
    for filed in own {
        let index = index_of(&groups, filed.span().intersect(day).start);
        groups[index].own.push(Arc::clone(&filed.part));
    }
    for file in copied {
        let index = index_of(&groups, file.span.start);
        groups[index].copied.push(file);
    }
    groups.retain(|group| !group.own.is_empty());
    groups.iter_mut().for_each(|group| put_corrections_first(&mut group.own));
    groups
}

/// Moves each of `parts`, which are by rank, ahead of those that it has corrected.
fn put_corrections_first(parts: &mut [Arc<Part>]) {
    let mut lineages: Vec<_> = parts.iter().map(|part| Lineage::of(part)).collect();
    if !lineages.iter().any(Lineage::is_corrected) {
        return;
    }
    for place in 0..parts.len() {
        let span = parts[place].span.unwrap_or(TimeRange::ALL);
        let rivals = (place..parts.len()).filter(|&index| parts[index].overlaps(span));
        let rivals: Vec<_> = rivals.map(|index| (index, &lineages[index])).collect();
        let (winner, _) = rivals[Lineage::winner(&rivals, |(_, lineage)| lineage)];
        parts[place..=winner].rotate_right(1);
        lineages[place..=winner].rotate_right(1);
    }
}
