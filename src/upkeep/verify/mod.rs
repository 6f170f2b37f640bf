//! Reading everything, and listing what is wrong with the command that fixes it.

mod calibrations;
mod footers;
mod rows;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use footers::CalibrationHistory;

use super::archived_rows::ArchivedRows;
use super::damaged_files;
use super::moves;
use super::other_writer::OtherWriter;
use super::report::{Finding, FindingKind, UpkeepReport, shell_word};
use super::rewrite::{self, swap_record};
use super::run::{JobError, UpkeepOptions, UpkeepRun, locked};
use super::salvage::Salvage;
use super::walk::walk;
use crate::archive::corrections::CorrectionLog;
use crate::archive::layout::{FileKind, Folder, FolderKind};
use crate::archive::part::{Fault, PartError};
use crate::archive::read::FiledPart;
use crate::archive::{Archive, Selection};
use crate::durable::IoError;

/// Verifying changes nothing and takes no upkeep lock, whatever `options` say.
pub fn verify(archive: &Archive, options: UpkeepOptions<'_>) -> Result<UpkeepReport, IoError> {
    let run = UpkeepRun::new(archive, UpkeepOptions { dry_run: true, ..options });
    check_log(&run)?;
    let folders = run.folders()?;
    let history = Mutex::new(CalibrationHistory::default());
    let has_rows = AtomicBool::new(false);
    walk(&run, &folders, |folder| match folder.kind {
        FolderKind::Parts => {
            let sound = check_parts(&run, folder)?;
            let is_selected = |filed: &FiledPart| filed.part.overlaps(options.selection.range);
            has_rows.fetch_or(sound.iter().any(is_selected), Ordering::Relaxed);
            check_other_files(&run, folder)?;
            locked(&history).add(&run, folder, sound);
            Ok(())
        }
        FolderKind::DedupeOld => run.leave_to_dedupe(folder),
        FolderKind::DedupeTmp => check_dedupe_output(&run, folder),
    })?;
    if archive.is_local() {
        check_root(&run, &folders)?;
    }
    let mut report = run.report.finish();
    // A mistyped date, or a disk that is not mounted, must not pass for a sound archive.
    if !has_rows.into_inner() && !report.needs_attention() {
        let detail = "no part has samples of the selection; `avdaq ls` shows what there is";
        report.findings.insert(0, Finding::risk(FindingKind::NoData, archive.root(), detail));
    }
    Ok(report)
}

fn check_log(run: &UpkeepRun<'_>) -> Result<(), IoError> {
    run.change_log(CorrectionLog::refresh)?;
    let log = run.log();
    for IoError { path, source, .. } in log.unreadable() {
        let detail = format!("{source}; if it was a note, its samples are no longer excluded");
        run.report.add(Finding::risk(FindingKind::Skipped, &path, detail));
    }
    for moved in log.unfinished_in(run.options.selection) {
        run.report.add(moves::unfinished(run.archive, moved));
    }
    Ok(())
}

fn check_root(run: &UpkeepRun<'_>, folders: &[Folder]) -> Result<(), IoError> {
    let archive = run.archive;
    for path in swap_record::unfinished(archive)? {
        let finding = Finding::note(FindingKind::Leftover, &path, "a swap of parts is unfinished");
        run.report.add(finding.fixed_by(format!("avdaq dedupe {}", shell_word(archive.root()))));
    }
    if *run.options.selection == Selection::ALL {
        find_strays(run, folders);
    }
    Ok(())
}

/// Returns the sound parts, selected or not.
fn check_parts(run: &UpkeepRun<'_>, folder: &Folder) -> Result<Vec<FiledPart>, JobError> {
    let (mut parts, problems) = run.parts_and_problems(folder);
    for problem in problems {
        if is_being_written(run, folder, &problem) {
            let detail = "it has no footer yet, and another program seems to be writing it";
            run.report.add(Finding::note(FindingKind::InProgress, &problem.path, detail));
        } else {
            run.report.leave_out(folder, problem);
        }
    }
    let selected = |parts: &[FiledPart]| -> Vec<_> {
        parts
            .iter()
            .filter(|filed| filed.is_selected(run.options.selection.range))
            .cloned()
            .collect()
    };
    rows::check(run, folder, &selected(&parts))?;
    parts.retain(|filed| !run.report.is_left_out(&filed.part.path));
    footers::check(run, folder, &selected(&parts));
    Ok(parts)
}

fn is_being_written(run: &UpkeepRun<'_>, folder: &Folder, problem: &PartError) -> bool {
    matches!(problem.fault, Fault::Empty | Fault::NoFooter)
        && OtherWriter::of(run.archive, folder)
            .is_some_and(|writer| writer.may_have_open(&problem.path))
}

fn check_other_files(run: &UpkeepRun<'_>, folder: &Folder) -> Result<(), JobError> {
    let mut archived = ArchivedRows::new(run, folder.channel);
    for file in &folder.list()?.0 {
        let leftover = || {
            let finding =
                Finding::note(FindingKind::Leftover, &file.path, "an interrupted rewrite left it");
            finding.fixed_by(run.report.command("dedupe", folder))
        };
        let finding = match file.kind {
            FileKind::Quarantined | FileKind::InProgress => {
                damaged_files::finding_for(run, folder, file, &mut archived)
            }
            FileKind::RecompressTmp => Some(leftover()),
            FileKind::Other => rewrite::is_scratch_file(&file.path).then(leftover),
            FileKind::Part => None,
        };
        finding.into_iter().for_each(|finding| run.report.add(finding));
    }
    Ok(())
}

fn check_dedupe_output(run: &UpkeepRun<'_>, folder: &Folder) -> Result<(), JobError> {
    let (listing, mut archived) = (folder.list()?, ArchivedRows::new(run, folder.channel));
    let salvaged = listing.0.iter().flat_map(|file| Salvage::of_file(&file.path, folder.day));
    let finding = match salvaged.map(|salvage| archived.count_lacking(&salvage.rows)).sum() {
        0_usize => {
            Finding::note(FindingKind::Leftover, &folder.path, "an interrupted dedupe left it")
        }
        rows => {
            let detail =
                format!("an interrupted dedupe left it, with {rows} rows that the archive lacks");
            Finding::risk(FindingKind::Leftover, &folder.path, detail)
        }
    };
    run.report.add(finding.fixed_by(run.report.command("dedupe", folder)));
    Ok(())
}

/// Parts under an asset's folder that no reader will find, as in `ch8` or straight under a day.
fn find_strays(run: &UpkeepRun<'_>, folders: &[Folder]) {
    let root = glob::Pattern::escape(&run.archive.root().to_string_lossy());
    let known: HashSet<_> = folders.iter().map(|f| tail(&f.path)).collect();
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..Default::default() };
    let matches =
        |pattern: String| glob::glob_with(&pattern, options).into_iter().flatten().flatten();
    let others = ["", "/*", "/*/*"]
        .into_iter()
        .flat_map(|depth| matches(format!("{root}/asset[0-9]*{depth}")));
    for folder in others.filter(|path| !known.contains(&tail(path))) {
        for path in
            matches(format!("{}/*.parquet", glob::Pattern::escape(&folder.to_string_lossy())))
        {
            let detail = "readers look only in folders named like asset001/2026-09-23/ch08; move it to its own";
            run.report.add(Finding::risk(FindingKind::Misplaced, &path, detail));
        }
    }
}

/// The asset, day and channel of a folder's path, however the root is spelled.
fn tail(path: &Path) -> Vec<OsString> {
    path.iter().rev().take(3).map(ToOwned::to_owned).collect()
}
