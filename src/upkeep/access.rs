//! The right to change an archive, and what every command that has it does first and last.

use std::collections::BTreeSet;

use super::moves::{self, Mover};
use super::report::{Finding, FindingKind};
use super::rewrite::{self, swap_record};
use super::run::{JobError, UpkeepRun};
use super::walk::{report_unless_fatal, walk};
use crate::archive::Selection;
use crate::archive::index::{self, FreshParts};
use crate::archive::layout::{Folder, FolderKind};
use crate::durable::{IoError, Lock};

/// A dry run has it without any lock, and so has a run on S3, where there is none.
pub(super) struct WriteAccess {
    _lock: Option<Lock>,
}

impl WriteAccess {
    /// Unless it is a dry run, takes the archive's upkeep lock and finishes what was interrupted.
    pub fn acquire(run: &UpkeepRun<'_>) -> Result<Self, IoError> {
        let access = Self::leaving_moves(run)?;
        let log = run.log();
        for moved in log.unfinished() {
            if run.options.dry_run {
                run.report.add(moves::unfinished(run.archive, moved));
            } else {
                Mover::new(run, moved).finish()?;
            }
        }
        Ok(access)
    }

    /// Like [`Self::acquire`], but an unfinished move stays so.
    pub fn leaving_moves(run: &UpkeepRun<'_>) -> Result<Self, IoError> {
        let mut lock = None;
        if run.changes_local_files() {
            lock = Some(Lock::acquire(&run.archive.state_dir(swap_record::FOLDER)?.join("lock"))?);
            for path in swap_record::unfinished(run.archive)? {
                report_unless_fatal(run, swap_record::recover(run.archive, &path))?;
            }
        }
        run.change_log(|log| log.refresh())?;
        Ok(Self { _lock: lock })
    }

    /// Like [`walk`], for a command that writes. It keeps out of other programs' way, and
    /// leaves each finished day with an index.
    pub fn walk(
        &self,
        run: &UpkeepRun<'_>,
        folders: &[Folder],
        visit: impl Fn(&Folder) -> Result<(), JobError> + Sync,
    ) -> Result<(), IoError> {
        let log = run.log();
        walk(run, folders, |folder| {
            // Merging would mix old rows with new ones.
            let day = Selection::between(folder.channel, folder.day.range());
            if log.unfinished_in(&day).next().is_some() {
                let detail = "it is left as it is until its correction is finished";
                run.report.add(Finding::note(FindingKind::Busy, &folder.path, detail));
                return Ok(());
            }
            run.check_no_other_writer(&run.archive.folder(folder.channel, folder.day))?;
            let is_changed = run.changes_local_files() && folder.kind == FolderKind::Parts;
            if is_changed {
                rewrite::remove_scratch_files(run, folder)?;
            }
            visit(folder)?;
            if is_changed {
                run.afterwork.index(folder);
            }
            Ok(())
        })?;
        if run.changes_local_files() {
            update_changed_indexes(run);
            index::remove_orphans(run.archive.root());
        }
        Ok(())
    }
}

/// Rows can go to a folder that has had its turn, or that was not there at the start.
fn update_changed_indexes(run: &UpkeepRun<'_>) {
    let changed = run.report.update(|report| BTreeSet::from_iter(report.changes.keys().cloned()));
    let folders = run.archive.folders(run.options.selection).unwrap_or_default();
    let is_indexed = |folder: &&Folder| folder.kind == FolderKind::Parts && folder.is_finished();
    for folder in folders.iter().filter(is_indexed).filter(|it| changed.contains(&it.path)) {
        index::update(folder, &FreshParts::default());
    }
}
