//! Reading everything, and listing what is wrong with the command that fixes it.

use std::path::Path;
use std::sync::Mutex;

use super::casualty;
use super::holdings::Holdings;
use super::member::{self, Census, Member};
use super::report::{Finding, Kind, Report, shell_word};
use super::rewrite::{self, journal, unverified_source};
use super::run::{Options, Run, Setback, locked};
use super::salvage::Salvage;
use crate::archive::layout::{FileKind, Folder, FolderKind};
use crate::archive::part::{Fault, Format};
use crate::archive::{Archive, Selection};
use crate::durable::IoError;
use crate::model::Day;

/// It changes nothing and takes no upkeep lock, whatever `options` say.
pub fn verify(archive: &Archive, options: Options<'_>) -> Result<Report, IoError> {
    let run = Run::begin(archive, Options { dry_run: true, ..options })?;
    let folders = run.folders()?;
    run.walk(&folders, |folder| match folder.kind {
        FolderKind::Parts => {
            check_parts(&run, folder).and_then(|()| check_other_files(&run, folder))
        }
        FolderKind::DedupeOld => run.leave_to_dedupe(folder),
        FolderKind::DedupeTmp => check_dedupe_output(&run, folder),
    })?;
    for path in journal::unfinished(archive)? {
        let finding = Finding::note(Kind::Leftover, &path, "a swap of parts is unfinished");
        run.find(finding.fixed_by(format!("avdaq dedupe {}", shell_word(archive.root()))));
    }
    if *options.selection == Selection::ALL {
        find_strays(&run, &folders);
    }
    Ok(run.finish())
}

fn check_parts(run: &Run<'_>, folder: &Folder) -> Result<(), Setback> {
    let mut members = run.survey(folder);
    members.retain(|member| member.is_selected(run.options.selection.range));
    let (groups, tally) = (member::overlapping(members.clone()), Mutex::new((0, 0)));
    run.each(
        &groups,
        |group| member::weight(group),
        |group| {
            let (mut census, mut unusable) = (Census::default(), Vec::new());
            member::merged(group, &mut unusable).for_each(|(_, samples)| census.add(&samples));
            if unusable.iter().any(|problem| matches!(problem.fault, Fault::Changed)) {
                return Err(Setback::Stale);
            }
            let is_usable =
                |m: &&Member| unusable.iter().all(|problem| problem.path != m.part.path);
            let stored: usize = group.iter().filter(is_usable).map(|member| member.part.rows).sum();
            unusable.into_iter().for_each(|problem| run.leave_out(folder, problem));
            let (copies, conflicts) = &mut *locked(&tally);
            *copies += stored.saturating_sub(census.rows);
            *conflicts += census.conflicts as u64;
            Ok(())
        },
    )?;
    let (copies, conflicts) = *locked(&tally);
    run.report(|report| report.conflicts += conflicts);
    if copies > 0 {
        let finding =
            Finding::note(Kind::Copies, &folder.path, format!("{copies} rows are copies"));
        run.find(finding.fixed_by(run.command("dedupe", folder)));
    }
    members.retain(|member| !run.is_left_out(&member.part.path));
    members
        .iter()
        .flat_map(|member| remarks(run, folder, member))
        .for_each(|found| run.find(found));
    note_old_formats(run, folder, &members);
    Ok(())
}

/// What the footer of a sound part gives away.
fn remarks(run: &Run<'_>, folder: &Folder, member: &Member) -> Vec<Finding> {
    let (part, mut found) = (&member.part, Vec::new());
    if member.is_misplaced() {
        let (first, last) = (Day::of(member.span().start), Day::of(member.span().end - 1));
        let detail =
            format!("its rows run from {first} to {last}, and some are in the wrong folder");
        found.push(
            Finding::risk(Kind::Misplaced, &part.path, detail)
                .fixed_by(run.command("dedupe", folder)),
        );
    }
    if part.rows == 0 {
        found.push(if folder.list().is_ok_and(|all| casualty::may_need_a_calibration(run, &all)) {
            let detail = "it has zero rows, and stays while a file beside it has no calibration";
            Finding::note(Kind::Empty, &part.path, detail)
        } else {
            Finding::note(Kind::Empty, &part.path, "it has zero rows")
                .fixed_by(run.command("dedupe", folder))
        });
    }
    if let Some(source) = unverified_source(&part.other_metadata) {
        let detail = format!("it has rows that were salvaged, with no checksum, from {source}");
        found.push(Finding::note(Kind::Unverified, &part.path, detail));
    }
    found
}

/// One finding for the folder, as an old archive has such parts by the hundred thousand.
fn note_old_formats(run: &Run<'_>, folder: &Folder, members: &[Member]) {
    let mut old = members
        .iter()
        .filter(|member| member.part.format == Format::Legacy && member.part.rows > 0);
    let Some(first) = old.next() else { return };
    let name = first.part.path.file_name().unwrap_or_default().display();
    let detail = match old.count() {
        0 => format!("{name} is in the old, uncompressed format"),
        more => format!("{name} and {more} more are in the old, uncompressed format"),
    };
    run.find(
        Finding::note(Kind::OldFormat, &folder.path, detail)
            .fixed_by(run.command("recompress", folder)),
    );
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

/// Parts under an asset's folder that no reader will find, as in `ch8` or straight under a day.
fn find_strays(run: &Run<'_>, folders: &[Folder]) {
    let root = glob::Pattern::escape(&run.archive.root().to_string_lossy());
    let known: std::collections::HashSet<_> = folders.iter().map(|f| tail(&f.path)).collect();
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
            run.find(Finding::risk(Kind::Misplaced, &path, detail));
        }
    }
}

/// The asset, day and channel of a folder's path, however the root is spelled.
fn tail(path: &Path) -> Vec<std::ffi::OsString> {
    path.iter().rev().take(3).map(ToOwned::to_owned).collect()
}
