//! Reading everything, and listing what is wrong with the command that fixes it.

mod footers;
mod rows;
mod strays;

use std::sync::Mutex;

use footers::CalibrationHistory;

use super::casualty;
use super::holdings::Holdings;
use super::member::Member;
use super::other_writer::OtherWriter;
use super::report::{Finding, Kind, Report, shell_word};
use super::rewrite::{self, journal};
use super::run::{Options, Run, Setback, locked};
use super::salvage::Salvage;
use crate::archive::layout::{FileKind, Folder, FolderKind};
use crate::archive::part::{Fault, PartError};
use crate::archive::{Archive, Selection};
use crate::durable::IoError;

/// It changes nothing and takes no upkeep lock, whatever `options` say.
pub fn verify(archive: &Archive, options: Options<'_>) -> Result<Report, IoError> {
    let run = Run::begin(archive, Options { dry_run: true, ..options })?;
    let folders = run.folders()?;
    let history = Mutex::new(CalibrationHistory::default());
    run.walk(&folders, |folder| match folder.kind {
        FolderKind::Parts => {
            let sound = check_parts(&run, folder)?;
            check_other_files(&run, folder)?;
            locked(&history).add(&run, folder, sound);
            Ok(())
        }
        FolderKind::DedupeOld => run.leave_to_dedupe(folder),
        FolderKind::DedupeTmp => check_dedupe_output(&run, folder),
    })?;
    for path in journal::unfinished(archive)? {
        let finding = Finding::note(Kind::Leftover, &path, "a swap of parts is unfinished");
        run.find(finding.fixed_by(format!("avdaq dedupe {}", shell_word(archive.root()))));
    }
    if *options.selection == Selection::ALL {
        strays::find(&run, &folders);
    }
    Ok(run.finish())
}

/// Returns the sound parts, selected or not.
fn check_parts(run: &Run<'_>, folder: &Folder) -> Result<Vec<Member>, Setback> {
    let (mut members, problems) = run.look_at(folder);
    for problem in problems {
        if is_being_written(run, folder, &problem) {
            let detail = "it has no footer yet, and another program seems to be writing it";
            run.find(Finding::note(Kind::InProgress, &problem.path, detail));
        } else {
            run.leave_out(folder, problem);
        }
    }
    let selected = |members: &[Member]| -> Vec<_> {
        members
            .iter()
            .filter(|member| member.is_selected(run.options.selection.range))
            .cloned()
            .collect()
    };
    rows::check(run, folder, &selected(&members))?;
    members.retain(|member| !run.is_left_out(&member.part.path));
    footers::check(run, folder, &selected(&members));
    Ok(members)
}

fn is_being_written(run: &Run<'_>, folder: &Folder, problem: &PartError) -> bool {
    matches!(problem.fault, Fault::Empty | Fault::NoFooter)
        && OtherWriter::of(run.archive, folder)
            .is_some_and(|writer| writer.may_have_open(&problem.path))
}

fn check_other_files(run: &Run<'_>, folder: &Folder) -> Result<(), Setback> {
    let mut holdings = Holdings::new(run, folder.channel);
    for file in &folder.list()?.0 {
        let leftover = || {
            let finding =
                Finding::note(Kind::Leftover, &file.path, "an interrupted rewrite left it");
            finding.fixed_by(run.command("dedupe", folder))
        };
        let finding = match file.kind {
            FileKind::Quarantined | FileKind::InProgress => {
                casualty::judge(run, folder, file, &mut holdings)
            }
            FileKind::RecompressTmp => Some(leftover()),
            FileKind::Other => rewrite::is_scratch_file(&file.path).then(leftover),
            FileKind::Part => None,
        };
        finding.into_iter().for_each(|finding| run.find(finding));
    }
    Ok(())
}

fn check_dedupe_output(run: &Run<'_>, folder: &Folder) -> Result<(), Setback> {
    let (listing, mut holdings) = (folder.list()?, Holdings::new(run, folder.channel));
    let salvaged = listing.0.iter().flat_map(|file| Salvage::of_file(&file.path, folder.day));
    let finding = match salvaged.map(|salvage| holdings.count_lacking(&salvage.rows)).sum() {
        0_usize => Finding::note(Kind::Leftover, &folder.path, "an interrupted dedupe left it"),
        rows => {
            let detail =
                format!("an interrupted dedupe left it, with {rows} rows that the archive lacks");
            Finding::risk(Kind::Leftover, &folder.path, detail)
        }
    };
    run.find(finding.fixed_by(run.command("dedupe", folder)));
    Ok(())
}
