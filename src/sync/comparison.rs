//! Comparing the samples of a group, a few parts at a time. It changes nothing.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::SyncError;
use super::correction::{Correction, corrections_between};
use super::error::unless_transient;
use super::group::{CopiedFile, Group};
use super::report::{SyncFinding, SyncFindingKind};
use crate::archive::part::{Part, PartError};
use crate::archive::pruned::PrunedDay;
use crate::archive::read::overlaps::Overlap;
use crate::archive::read::{FiledPart, Sweep};
use crate::model::{ChannelId, Day, Digest, Nanos, Rfc3339, SECOND, Samples, TimeRange};
use crate::storage::MemoryFile;

/// A group can chain through a whole day, so only this many of its parts stay in memory.
const KEPT_PARTS: usize = 8;
const FEW_ROWS: usize = 30;
const SHORT_PART: Nanos = 6 * SECOND;

/// Whether a part need not be fetched if its server's digest shows what it holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Evidence {
    DigestWillDo,
    ReadEverything,
}

/// A file, and the rows that those very bytes decode to.
#[derive(Clone)]
pub(super) struct PartContent {
    pub bytes: Bytes,
    pub rows: Samples,
}

impl PartContent {
    pub fn of(part: &Part) -> Result<Self, PartError> {
        let bytes = part.content()?;
        let in_memory = Part::open_in(Arc::new(MemoryFile(bytes.clone())), &part.path)?;
        let mut sweep = Sweep::new(TimeRange::ALL);
        if let Some(problem) = sweep.add(&[FiledPart::new(Day::of(0), in_memory)]).pop() {
            return Err(problem);
        }
        let slices = sweep.map(|swept| swept.map(|(_, samples)| samples));
        Ok(Self { bytes, rows: Samples::concat(&slices.collect::<Result<Vec<_>, _>>()?) })
    }
}

/// A sound part of the copy, set beside the box's parts.
pub(super) struct CopiedPart {
    pub part: Part,
    pub is_as_sent: bool,
    /// Its rows, less those that the box has corrected since.
    pub current_rows: Samples,
    /// Those that the box does not hold.
    pub other_rows: Samples,
    /// For each part of the box with which it shares rows that either has corrected.
    pub corrections: Vec<(Arc<Part>, Correction)>,
}

impl CopiedPart {
    pub fn is_outdated(&self) -> bool {
        self.corrections.iter().any(|(_, correction)| *correction == Correction::OnBox)
    }

    /// Whether the box's parts can stand in its place with nothing lost.
    pub fn is_replaceable(&self) -> bool {
        let is_all_ours = self.corrections.iter().all(|(_, it)| *it == Correction::OnBox);
        // What upkeep in the copy has made stays, unless it must go.
        self.other_rows.is_empty() && is_all_ours && (self.is_as_sent || self.is_outdated())
    }
}

/// Another box's part in the copy, over one of this box's.
pub(super) struct Trespass {
    pub own: Arc<Part>,
    pub copied: Part,
    channel: ChannelId,
    span: TimeRange,
}

impl Trespass {
    pub fn finding(&self) -> SyncFinding {
        let Self { own, copied, channel, span } = self;
        let detail = format!(
            "it has another box's samples from {} to {}, over those of {}, so nothing of {channel} \
             is sent or pruned; give each box an asset number of its own, and move one of the two \
             recordings out of its archive",
            Rfc3339(span.start),
            Rfc3339(span.end - 1),
            own.path.display(),
        );
        SyncFinding::new(SyncFindingKind::Overlap, &copied.path, detail)
    }
}

/// Where two recordings run at once. A slow or short part cannot show as much as `verify` asks for,
/// though a run of them would, so there any sample within half a step of one of `own` counts.
fn overlap(own: &Samples, other: &Samples) -> Option<TimeRange> {
    let span = own.span()?;
    if own.len() >= FEW_ROWS && span.length() >= SHORT_PART {
        return Overlap::between(own, other).map(|overlap| overlap.span);
    }
    let reach = [own, other].iter().filter_map(|rows| rows.usual_step(None)).min().unwrap_or(0) / 2;
    let is_near = |&time: &Nanos| {
        !own.within(TimeRange::inclusive(time, time).widened(reach, reach)).is_empty()
    };
    let near: Vec<_> = other.within(span).times().filter(is_near).collect();
    Some(TimeRange::inclusive(*near.first()?, *near.last()?))
}

pub(super) struct GroupComparison<'a> {
    pub group: &'a Group,
    /// The group's own parts that decode.
    pub sound: Vec<Arc<Part>>,
    pub unusable: Vec<PartError>,
    evidence: Evidence,
    kept: VecDeque<(PathBuf, PartContent)>,
}

impl<'a> GroupComparison<'a> {
    pub fn new(group: &'a Group, evidence: Evidence) -> Result<Self, SyncError> {
        let (sound, unusable, kept) = Default::default();
        let mut comparison = Self { group, sound, unusable, evidence, kept };
        for part in &group.own {
            match unless_transient(comparison.content(part))? {
                Ok(_) => comparison.sound.push(Arc::clone(part)),
                Err(problem) => comparison.unusable.push(problem),
            }
        }
        Ok(comparison)
    }

    pub fn content(&mut self, part: &Part) -> Result<PartContent, PartError> {
        if let Some(content) = self.kept_content(&part.path) {
            return Ok(content);
        }
        let content = PartContent::of(part)?;
        if self.kept.len() == KEPT_PARTS {
            self.kept.pop_front();
        }
        self.kept.push_back((part.path.clone(), content.clone()));
        Ok(content)
    }

    fn kept_content(&self, path: &Path) -> Option<PartContent> {
        self.kept.iter().find(|(kept, _)| kept == path).map(|(_, content)| content.clone())
    }

    /// The rows that readers take from one of the sound parts, on the group's day.
    pub fn own_rows(&mut self, part: &Arc<Part>) -> Result<Samples, PartError> {
        let mut rows = self.content(part)?.rows.within(self.group.folder.day.range());
        let preferred = self.sound.iter().take_while(|other| !Arc::ptr_eq(other, part));
        let span = part.span.unwrap_or(TimeRange::ALL);
        for other in Vec::from_iter(preferred.filter(|other| other.overlaps(span)).cloned()) {
            rows = rows.without(&self.content(&other)?.rows);
        }
        Ok(rows)
    }

    fn sound_within(&self, span: TimeRange) -> Vec<Arc<Part>> {
        self.sound.iter().filter(|part| part.overlaps(span)).cloned().collect()
    }

    /// The inner error is what is wrong with that file.
    pub fn copied(
        &mut self,
        file: &CopiedFile,
    ) -> Result<Result<CopiedPart, PartError>, SyncError> {
        let read = self.group.folder.open(&file.file).and_then(|part| {
            let (rows, is_as_sent) = self.copied_rows(file, &part)?;
            Ok((part, rows, is_as_sent))
        });
        let (part, rows, is_as_sent) = match unless_transient(read)? {
            Ok(read) => read,
            Err(problem) => return Ok(Err(problem)),
        };
        let (mut other_rows, mut current_rows, mut corrections) = (rows.clone(), rows, Vec::new());
        for own in self.sound_within(file.span) {
            let own_rows = self.own_rows(&own)?;
            let unshared = own_rows.without(&other_rows);
            other_rows = other_rows.without(&own_rows);
            for (span, correction) in corrections_between(&own, &part, is_as_sent) {
                let own_rows = own_rows.within(span);
                if own_rows.len() == unshared.within(span).len() {
                    continue;
                }
                if correction == Correction::OnBox {
                    current_rows = current_rows.without(&own_rows);
                }
                corrections.push((Arc::clone(&own), correction));
            }
        }
        Ok(Ok(CopiedPart { part, is_as_sent, current_rows, other_rows, corrections }))
    }

    /// The first part in the copy with samples over the box's that the box neither holds nor has
    /// `pruned`.
    pub fn trespass(&mut self, pruned: Option<&PrunedDay>) -> Result<Option<Trespass>, SyncError> {
        for file in &self.group.copied {
            let Ok(CopiedPart { part: copied, other_rows, .. }) = self.copied(file)? else {
                continue;
            };
            let foreign = pruned.map_or(other_rows.clone(), |it| it.without_pruned(&other_rows));
            for own in foreign.span().map(|span| self.sound_within(span)).unwrap_or_default() {
                if let Some(span) = overlap(&self.own_rows(&own)?, &foreign) {
                    let channel = self.group.folder.channel;
                    return Ok(Some(Trespass { own, copied, channel, span }));
                }
            }
        }
        Ok(None)
    }

    /// With whether the part is still the one that its name stands for.
    fn copied_rows(
        &mut self,
        file: &CopiedFile,
        part: &Part,
    ) -> Result<(Samples, bool), PartError> {
        if let Some(name) = file.name
            && self.evidence == Evidence::DigestWillDo
            && part.stated_digest() == Some(name.bytes)
        {
            let mut slices = Vec::new();
            for own in self.sound_within(file.span) {
                slices.push(self.own_rows(&own)?.within(file.span));
            }
            slices.sort_by_key(Samples::span);
            let rows = Samples::concat(&slices);
            if Digest::of_rows(&rows) == name.rows {
                return Ok((rows, true));
            }
        }
        let PartContent { bytes, rows } = self.content(part)?;
        Ok((rows, file.name.is_some_and(|name| name.bytes == Digest::of_bytes(&bytes))))
    }
}

/// Whether the group is one part, and a file with the same bytes. Nothing is decoded for that.
pub(super) fn is_exact_copy(group: &Group, evidence: Evidence) -> bool {
    let ([own], [CopiedFile { file, bytes, .. }]) = (&group.own[..], &group.copied[..]) else {
        return false;
    };
    if *bytes != own.bytes || evidence == Evidence::ReadEverything {
        return false;
    }
    let Ok(content) = own.content() else { return false };
    match group.folder.storage().stated_digest(&file.path) {
        Some(stated) => stated == Digest::of_bytes(&content),
        None => group.folder.open(file).and_then(|it| it.content()).is_ok_and(|it| it == content),
    }
}
