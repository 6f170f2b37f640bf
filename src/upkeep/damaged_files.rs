//! Whether a quarantined or in-progress file needs anyone's attention.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use super::archived_rows::ArchivedRows;
use super::report::{Finding, FindingKind, shell_word};
use super::run::UpkeepRun;
use super::salvage::Salvage;
use crate::archive::layout::{File, FileKind, Folder, Listing};
use crate::archive::part::Part;

pub(super) const UNREADABLE: &str = "no rows can be read from it; remove it once no one needs it";

/// A live archiver's file is empty but for the moment before it is renamed.
const PUBLISHING: Duration = Duration::from_secs(2);

pub(super) fn conflicting(rows: u64) -> String {
    format!("{rows} of its rows are left out, as their times have other values")
}

/// A file with no times to go by counts as selected along with its folder.
pub(super) fn is_selected(run: &UpkeepRun<'_>, folder: &Folder, salvage: &Salvage) -> bool {
    let range = run.options.selection.range;
    range.covers(folder.day.range()) || salvage.rows.span().is_none_or(|span| span.overlaps(range))
}

/// `None` for a file that is not selected, or looks like a live archiver's.
pub(super) fn finding_for(
    run: &UpkeepRun<'_>,
    folder: &Folder,
    File { path, kind, .. }: &File,
    archived: &mut ArchivedRows<'_>,
) -> Option<Finding> {
    let in_progress = *kind == FileKind::InProgress;
    if in_progress && is_live(path) {
        return None;
    }
    let salvage = match Salvage::of_file(path, folder.day) {
        Ok(salvage) => Some(salvage).filter(|salvage| is_selected(run, folder, salvage))?,
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        Err(error) => return Some(Finding::risk(FindingKind::Skipped, path, error)),
    };
    if let Some(fault) = &salvage.unsupported {
        return Some(Finding::risk(FindingKind::of(fault), path, fault));
    }
    let kind = if in_progress { FindingKind::InProgress } else { FindingKind::Quarantined };
    let (word, repair) = (shell_word(path), run.report.command("quarantine-repair", folder));
    let audit = archived.audit(path, &salvage);
    let (finding, fix) = match audit.lacking {
        _ if salvage.is_unreadable() => {
            (Finding::risk(kind, path, UNREADABLE), format!("rm -i {word}"))
        }
        0 if audit.dispensable && audit.has_inferred_rows => {
            let detail = "the archive has its rows under an inferred calibration, so it stays \
                          until the parts on both sides confirm that";
            (Finding::note(kind, path, detail), repair + " --delete")
        }
        0 if audit.dispensable => (
            Finding::note(kind, path, "it holds nothing that the archive lacks"),
            repair + " --delete",
        ),
        0 if archived.relies_on(path) => {
            return Some(Finding::note(kind, path, "a part is a link to it, so it must stay"));
        }
        0 => (
            Finding::note(kind, path, "the archive has all that can be read from it"),
            format!("rm -i {word}"),
        ),
        rows if audit.fresh.is_empty() => {
            return Some(Finding::risk(kind, path, conflicting(rows)));
        }
        rows => (
            Finding::risk(kind, path, format!("it holds {rows} rows that the archive lacks")),
            repair,
        ),
    };
    Some(match in_progress {
        true => Finding {
            detail: finding.detail + " (make sure that no archiver is writing it)",
            ..finding
        }
        .fixed_by(format!("mv -n {word} {word}.unfinished.quarantined-0-0")),
        false => finding.fixed_by(fix),
    })
}

/// Whether `quarantine-repair` could come to ask a folder's parts for a lost calibration.
pub(super) fn may_need_a_calibration(run: &UpkeepRun<'_>, listing: &Listing) -> bool {
    listing.0.iter().any(|File { path, kind, .. }| {
        (matches!(kind, FileKind::Quarantined | FileKind::InProgress)
            || run.report.is_left_out(path))
            && path.metadata().is_ok_and(|file| file.len() > 0)
            && Part::open(path).is_err_and(|problem| !problem.fault.is_unsupported())
    })
}

fn is_live(path: &Path) -> bool {
    let Some(file) = path.metadata().ok().filter(|file| file.len() > 0) else { return true };
    let age = file.modified().ok().and_then(|modified| modified.elapsed().ok());
    std::thread::sleep(PUBLISHING.saturating_sub(age.unwrap_or(PUBLISHING)));
    !path.exists()
}
