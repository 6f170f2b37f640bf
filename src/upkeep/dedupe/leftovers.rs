//! The folders that avena-rs's `dedupe` leaves when it is interrupted.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use crate::archive::layout::{File, FileKind, Folder, FolderKind, Quarantine};
use crate::archive::part::{Lineage, Part, PartError};
use crate::archive::read::FiledPart;
use crate::archive::read::overlaps::Overlap;
use crate::durable::{self, IoError};
use crate::model::{TimeRange, Window};
use crate::upkeep::archived_rows::ArchivedRows;
use crate::upkeep::merging::{self};
use crate::upkeep::report::{Finding, FindingKind};
use crate::upkeep::rewrite::{PartCutter, PartLabel, Rewrite};
use crate::upkeep::run::{JobError, UpkeepRun};
use crate::upkeep::salvage::Salvage;

/// Puts back the rows that the archive lacks, moves out what is not a sound part, and only then
/// removes the folder.
pub(super) fn put_back_and_remove(
    run: &UpkeepRun<'_>,
    folder: &Folder,
    window: Option<Window>,
) -> Result<(), JobError> {
    let home = run.archive.folder(folder.channel, folder.day);
    let at_home = run.usable_parts(&home);
    let window = window.or_else(|| at_home.iter().filter_map(FiledPart::window).max());

    let (mut sound, mut others, mut unsupported) = (Vec::new(), Vec::new(), Vec::new());
    for file in folder.list()?.0 {
        match (file.kind == FileKind::Part).then(|| open_checked(folder, &file.path)) {
            Some(Ok(filed)) => sound.push(filed),
            Some(Err(problem)) if problem.fault.is_unsupported() => unsupported.push(problem),
            _ => others.push(file),
        }
    }
    let mut archived = ArchivedRows::new(run, folder.channel);
    put_back(run, folder, &sound, window.unwrap_or(Window::DEFAULT), &mut archived)?;
    if !unsupported.is_empty() {
        unsupported.into_iter().for_each(|problem| run.report.leave_out(folder, problem));
        return Ok(());
    }
    if sound.iter().any(|filed| archived.relies_on(&filed.part.path)) {
        let detail = "the archive has its rows only through symbolic links; remove the links";
        run.report.add(Finding::risk(FindingKind::Leftover, &folder.path, detail));
        return Ok(());
    }

    // A part with zero rows may be all that tells a quarantined file's calibration.
    let (empty, copied): (Vec<_>, Vec<_>) = sound.iter().partition(|filed| filed.part.rows == 0);
    for filed in empty {
        move_home(run, &filed.part.path, &home)?;
    }
    let mut spent: Vec<_> = copied.iter().map(|filed| filed.part.path.clone()).collect();
    for file in others {
        if is_disposable(folder, &file, &mut archived) {
            spent.push(file.path);
        } else {
            move_to_quarantine(run, &file, &home)?;
        }
    }
    if !run.options.dry_run {
        archived.make_durable()?;
        let disk = run.archive.disk();
        spent.iter().try_for_each(|path| disk.remove(path))?;
        disk.remove_dir(&folder.path)?;
        disk.sync_dir(durable::parent(&folder.path))?;
    }
    run.report.update(|report| report.leftovers += 1);
    Ok(())
}

fn open_checked(folder: &Folder, path: &Path) -> Result<FiledPart, PartError> {
    let filed = FiledPart { day: folder.day, part: Arc::new(Part::open(path)?) };
    filed.check().map(|()| filed)
}

fn put_back(
    run: &UpkeepRun<'_>,
    folder: &Folder,
    sound: &[FiledPart],
    window: Window,
    archived: &mut ArchivedRows<'_>,
) -> Result<(), JobError> {
    let mut unusable = Vec::new();
    let overlaps = Overlap::among(sound, TimeRange::ALL, &mut unusable);
    let mut rewrite = Rewrite::new(run, folder.channel);
    let mut cutter = PartCutter::new(
        |time| window.around(time),
        |setup, span, samples| {
            let mut label = PartLabel::new(setup, Some(window));
            let sources = sound.iter().filter(|filed| filed.part.overlaps(span));
            sources.for_each(|filed| label.inherit(&filed.part));
            let lineage = Lineage::new(Arc::clone(&label.setup.calibration), &label.metadata);
            let lacking = archived.compare(&samples, &lineage).lacking;
            archived.put_back(&mut rewrite, lacking, label)
        },
    )
    .keeping_apart(&overlaps);
    for (part, samples) in merging::merged(sound, &mut unusable) {
        cutter.add_from(&part, samples)?;
    }
    if !unusable.is_empty() {
        return Err(JobError::Stale);
    }
    cutter.finish()?;
    archived.add(rewrite)
}

/// A half-written file in `.dedupe-tmp` was being made from parts that are still elsewhere.
fn is_disposable(folder: &Folder, file: &File, archived: &mut ArchivedRows<'_>) -> bool {
    let is_output = matches!(file.kind, FileKind::Part | FileKind::InProgress);
    let mut is_held = |salvage: Salvage| archived.count_lacking(&salvage.rows) == 0;
    file.kind == FileKind::RecompressTmp
        || folder.kind == FolderKind::DedupeTmp
            && is_output
            && Salvage::of_file(&file.path, folder.day).is_ok_and(&mut is_held)
}

/// Moves a file to where `quarantine-repair`, or a person, will find it.
fn move_to_quarantine(run: &UpkeepRun<'_>, file: &File, home: &Folder) -> Result<(), IoError> {
    let quarantine = match file.kind {
        FileKind::Part => Quarantine::Corrupt,
        FileKind::InProgress => Quarantine::Unfinished,
        _ => return move_home(run, &file.path, home),
    };
    if !run.options.dry_run {
        move_home(run, &quarantine.set_aside(run.archive.disk(), &file.path)?, home)?;
    }
    let detail =
        format!("it is not a sound part, and goes to {} in quarantine", home.path.display());
    let finding = Finding::risk(FindingKind::Damaged, &file.path, detail);
    run.report.add(finding.fixed_by(run.report.command("quarantine-repair", home)));
    Ok(())
}

fn move_home(run: &UpkeepRun<'_>, path: &Path, home: &Folder) -> Result<(), IoError> {
    if run.options.dry_run {
        return Ok(());
    }
    let disk = run.archive.disk();
    disk.create_dirs(run.archive.root(), &home.path)?;
    let mut target = home.path.join(path.file_name().unwrap_or_default());
    let is_part = path.extension() == Some("parquet".as_ref());
    loop {
        match disk.rename_new(path, &target) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            Err(_) if is_part => target = home.part(home.list()?.next_number() + 1),
            Err(_) => target.as_mut_os_string().push("-old"),
            Ok(()) => return disk.sync_dir(&home.path),
        }
    }
}
