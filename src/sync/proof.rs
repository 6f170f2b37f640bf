//! Asking a copy afresh whether it holds the samples of some parts. No receipt is believed.

use std::collections::BTreeSet;

use super::comparison::{Evidence, GroupComparison, is_exact_copy};
use super::correction::Correction;
use super::group::{CopyListing, days_of, groups};
use super::report::{SyncFinding, SyncFindingKind};
use super::update::CONFLICT;
use super::{ArchiveCopy, SyncError};
use crate::archive::Archive;
use crate::archive::layout::Folder;
use crate::archive::read::FiledPart;
use crate::model::TimeRange;

/// All that is not as it should be. `parts` are those of `folder`, and `range` selects among them.
pub(super) fn differences(
    archive: &Archive,
    copy: &ArchiveCopy,
    folder: &Folder,
    parts: &[FiledPart],
    range: TimeRange,
    evidence: Evidence,
) -> Result<Vec<SyncFinding>, SyncError> {
    let mut findings = Vec::new();
    for day in parts.iter().flat_map(|filed| days_of(&filed.part)).collect::<BTreeSet<_>>() {
        let mut listing = CopyListing::of(copy, folder, day)?;
        findings.append(&mut listing.findings);
        for group in groups(&copy.archive.folder(folder.channel, day), parts, listing.files) {
            let is_selected = group.own.iter().any(|part| part.overlaps(range));
            if is_selected && !is_exact_copy(&group, evidence) {
                let mut comparison = GroupComparison::new(&group, evidence)?;
                if compare(&mut comparison, &mut findings)? {
                    findings.extend(comparison.foreign_overlap(archive)?.map(|it| it.finding()));
                }
            }
        }
    }
    Ok(findings)
}

/// Returns whether the copy has rows there that the box does not hold.
fn compare(
    comparison: &mut GroupComparison<'_>,
    findings: &mut Vec<SyncFinding>,
) -> Result<bool, SyncError> {
    let (group, mut has_other_rows) = (comparison.group, false);
    let unusable = comparison.unusable.iter();
    findings.extend(unusable.map(|it| SyncFinding::of_part(SyncFindingKind::Unusable, it)));
    let mut damaged = BTreeSet::new();
    for own in comparison.sound.clone() {
        let (mut lacking, mut correction) = (comparison.own_rows(&own)?, None);
        for file in group.copied.iter().filter(|file| own.overlaps(file.span)) {
            match comparison.copied(file)? {
                Ok(copied) => {
                    has_other_rows |= !copied.other_rows.is_empty();
                    lacking = lacking.without(&copied.current_rows);
                    let of_own =
                        copied.corrections.iter().filter(|(part, _)| part.path == own.path);
                    correction = of_own.map(|&(_, it)| it).chain(correction).max();
                }
                Err(problem) if damaged.insert(problem.path.clone()) => {
                    findings.push(SyncFinding::of_copied_part(&problem));
                }
                Err(_) => {}
            }
        }
        let (kind, detail) = match (correction, lacking.len()) {
            (Some(Correction::OnBox), _) => {
                (SyncFindingKind::Different, "its corrected calibration has not been sent".into())
            }
            (_, rows @ 1..) => {
                (SyncFindingKind::Missing, format!("the copy lacks {rows} of its samples"))
            }
            (Some(Correction::OnBoth), 0) => (SyncFindingKind::Conflict, CONFLICT.into()),
            (Some(Correction::InCopy), 0) => (
                SyncFindingKind::Corrected,
                "its calibration has been corrected in the copy".into(),
            ),
            (None, 0) => continue,
        };
        findings.push(SyncFinding::new(kind, &own.path, detail));
    }
    Ok(has_other_rows)
}
