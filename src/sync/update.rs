//! Bringing one group in the copy up to date: new parts go in first, and only then do old ones go.
//!
//! Usually the box's parts are sent as they are. Where the copy keeps some of their rows, or has
//! others beside them, parts are written anew with just the rows that are needed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::SyncError;
use super::comparison::{Evidence, GroupComparison, is_exact_copy};
use super::correction::Correction;
use super::group::Group;
use super::report::{SyncFinding, SyncFindingKind};
use super::uploader::Uploader;
use crate::archive::copy_name::CopyName;
use crate::archive::part::{
    self, ARROW_SCHEMA_KEY, Description, Effort, Fault, MAX_ROWS, Part, PartError,
};
use crate::model::{Digest, Samples};
use crate::storage::FileStat;

pub(super) const CONFLICT: &str = "its calibration was changed both here and in the copy, where \
    that change stands; give both the same one with `avdaq recalibrate`";

/// Why an update was not finished. What it has done so far is safe, and the next one goes on.
pub(super) enum Interruption {
    /// The next part would pass the limit of bytes.
    Limit,
    Failed(SyncError),
}

impl<E: Into<SyncError>> From<E> for Interruption {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// What keeps one of the box's parts from being sent whole.
pub(super) struct OwnProblem {
    pub path: PathBuf,
    pub finding: SyncFinding,
    /// Whether it is sure to stay until the part changes. A conflict or a failed read is not.
    pub is_lasting: bool,
}

pub(super) fn update(
    group: &Group,
    uploader: &mut Uploader<'_>,
) -> Result<Vec<OwnProblem>, Interruption> {
    if is_exact_copy(group, Evidence::DigestWillDo) {
        return Ok(Vec::new());
    }
    let comparison = GroupComparison::new(group, Evidence::DigestWillDo)?;
    let unusable = |problem: &PartError| OwnProblem {
        path: problem.path.clone(),
        finding: SyncFinding::of_part(SyncFindingKind::Unusable, problem),
        is_lasting: !matches!(problem.fault, Fault::Io(_)),
    };
    let mut update = GroupUpdate {
        problems: comparison.unusable.iter().map(unusable).collect(),
        comparison,
        uploader,
        as_sent: BTreeSet::new(),
        damaged: Vec::new(),
        obsolete: Vec::new(),
        wanted: BTreeSet::new(),
        refusal: None,
    };
    let outdated = update.survey_copy()?;
    for index in outdated {
        update.send_current_rows_of_copied(index)?;
    }
    for own in update.comparison.sound.clone() {
        update.send_lacking_rows(&own)?;
    }
    if let Some((kind, detail)) = update.refusal.take() {
        for own in update.comparison.sound.clone() {
            update.add_problem(&own, kind, &detail);
        }
    } else {
        update.remove_obsolete()?;
    }
    Ok(update.problems)
}

struct GroupUpdate<'a, 'b> {
    comparison: GroupComparison<'a>,
    uploader: &'a mut Uploader<'b>,
    problems: Vec<OwnProblem>,
    /// The files in the copy whose names say what they hold.
    as_sent: BTreeSet<PathBuf>,
    damaged: Vec<PartError>,
    /// Those that go, unless they turn out to be wanted.
    obsolete: Vec<(PathBuf, FileStat)>,
    wanted: BTreeSet<PathBuf>,
    /// Why a part cannot be sent. After that, nothing of this group is sent or removed.
    refusal: Option<(SyncFindingKind, String)>,
}

impl GroupUpdate<'_, '_> {
    /// Returns the places in the group of the parts that must go, but have rows that must stay.
    fn survey_copy(&mut self) -> Result<Vec<usize>, Interruption> {
        let mut to_rewrite = Vec::new();
        for (index, file) in self.comparison.group.copied.iter().enumerate() {
            let copied = match self.comparison.copied(file)? {
                Ok(copied) => copied,
                Err(problem) => {
                    self.damaged.push(problem);
                    continue;
                }
            };
            let path = &copied.part.path;
            self.as_sent.extend(copied.is_as_sent.then(|| path.clone()));
            if copied.is_replaceable() || copied.is_outdated() {
                self.obsolete.push((path.clone(), copied.part.stat()));
            }
            if copied.is_outdated() && !copied.is_replaceable() {
                to_rewrite.push(index);
            }
            for (own, _) in copied.corrections.iter().filter(|(_, it)| *it == Correction::OnBoth) {
                self.add_problem(own, SyncFindingKind::Conflict, CONFLICT);
            }
        }
        Ok(to_rewrite)
    }

    fn send_current_rows_of_copied(&mut self, index: usize) -> Result<(), Interruption> {
        let copied = self.comparison.copied(&self.comparison.group.copied[index])??;
        for rows in copied.current_rows.chunks(MAX_ROWS) {
            self.send(&copied.part, encode(&copied.part, &rows), &rows)?;
        }
        Ok(())
    }

    fn send_lacking_rows(&mut self, own: &Arc<Part>) -> Result<(), Interruption> {
        let mut rows = self.comparison.own_rows(own)?;
        for file in self.comparison.group.copied.iter().filter(|file| own.overlaps(file.span)) {
            if self.damaged.iter().any(|problem| problem.path == file.file.path) {
                continue;
            }
            let copied = self.comparison.copied(file)??;
            if !copied.is_replaceable() {
                rows = rows.without(&copied.current_rows);
            }
        }
        if rows.len() == own.rows {
            let content = self.comparison.content(own)?.bytes;
            return self.send(own, content, &rows);
        }
        rows.chunks(MAX_ROWS).try_for_each(|rows| self.send(own, encode(own, &rows), &rows))
    }

    /// `content` holds `rows`, which come from `source`.
    fn send(&mut self, source: &Part, content: Bytes, rows: &Samples) -> Result<(), Interruption> {
        let Some(span) = rows.span() else { return Ok(()) };
        let name =
            CopyName { span, rows: Digest::of_rows(rows), bytes: Digest::of_bytes(&content) };
        let path = self.comparison.group.folder.path.join(name.to_string());
        if self.refusal.is_some()
            || !self.wanted.insert(path.clone())
            || self.as_sent.contains(&path)
        {
            return Ok(());
        }
        let is_damaged = self.is_damaged(&path);
        if !is_damaged && self.comparison.group.copied.iter().any(|it| it.file.path == path) {
            let detail = format!(
                "another program has rewritten its copy {}; move that away",
                path.display()
            );
            self.refusal = Some((SyncFindingKind::Conflict, detail));
            return Ok(());
        }
        if self.uploader.limits.max_bytes.is_some_and(|most| content.len() as u64 > most) {
            let detail = format!("its {} bytes are more than a run may send", content.len());
            self.refusal = Some((SyncFindingKind::TooLarge, detail));
            return Ok(());
        }
        if !self.uploader.has_room_for(content.len() as u64) {
            return Err(Interruption::Limit);
        }
        if is_damaged {
            self.name_lost_correction(&path, source);
        }
        Ok(self.uploader.upload(&path, content, is_damaged)?)
    }

    /// The footer of a damaged part may show that it had been corrected in the copy.
    fn name_lost_correction(&mut self, path: &Path, source: &Part) {
        let Group { folder, copied, .. } = self.comparison.group;
        let file = copied.iter().find(|it| it.file.path == path);
        let Some(damaged) = file.and_then(|it| folder.open(&it.file).ok()) else { return };
        if damaged.calibration != source.calibration {
            let detail = format!(
                "it was damaged, and is sent again with the box's calibration; correct it to {} \
                 again with `avdaq recalibrate`",
                damaged.calibration
            );
            let finding = SyncFinding::new(SyncFindingKind::Damaged, path, detail);
            self.uploader.report.findings.push(finding);
        }
    }

    /// A file that avdaq does not support, or may not read, can be someone's work.
    fn is_damaged(&self, path: &Path) -> bool {
        let shows_damage =
            |fault: &Fault| !fault.is_unsupported() && !matches!(fault, Fault::Io(_));
        self.damaged.iter().any(|problem| problem.path == path && shows_damage(&problem.fault))
    }

    fn remove_obsolete(&mut self) -> Result<(), Interruption> {
        for (path, stat) in self.obsolete.iter().filter(|(path, _)| !self.wanted.contains(path)) {
            if !self.uploader.store.remove(path, *stat)? {
                return Err(Fault::Changed.at(path).into());
            }
            self.uploader.report.files_replaced += 1;
        }
        let left = self.damaged.iter().filter(|problem| !self.wanted.contains(&problem.path));
        let findings = left.map(|problem| SyncFinding::of_part(SyncFindingKind::Damaged, problem));
        self.uploader.report.findings.extend(findings);
        Ok(())
    }

    fn add_problem(&mut self, own: &Part, kind: SyncFindingKind, detail: &str) {
        if self.problems.iter().all(|problem| problem.path != own.path) {
            let finding = SyncFinding::new(kind, &own.path, detail);
            self.problems.push(OwnProblem { path: own.path.clone(), finding, is_lasting: false });
        }
    }
}

/// A part with some of the rows of `source`, and all that it says of them.
fn encode(source: &Part, rows: &Samples) -> Bytes {
    let mut metadata = source.other_metadata.clone();
    metadata.retain(|(key, _)| key != ARROW_SCHEMA_KEY);
    let description = Description {
        calibration: &source.calibration,
        window: source.summary().and_then(|summary| summary.window),
        other_metadata: &metadata,
        effort: Effort::Standard,
    };
    part::encode(rows, description).into()
}
