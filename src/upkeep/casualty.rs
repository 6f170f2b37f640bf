//! Whether a quarantined or in-progress file needs anyone's attention.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use super::holdings::Holdings;
use super::report::{Finding, Kind, shell_word};
use super::run::Run;
use super::salvage::Salvage;
use crate::archive::layout::{File, FileKind, Folder};

pub(super) const SENSELESS: &str = "no rows can be read from it; remove it once no one needs it";

/// A live archiver's file is empty but for the moment before it is renamed.
const PUBLISHING: Duration = Duration::from_secs(2);

/// A file with no times to go by counts as selected along with its folder.
pub(super) fn is_selected(run: &Run<'_>, folder: &Folder, salvage: &Salvage) -> bool {
    let range = run.options.selection.range;
    range.covers(folder.day.range()) || salvage.rows.span().is_none_or(|span| span.overlaps(range))
}

/// `None` for a file that is not selected, or looks like a live archiver's.
pub(super) fn judge(
    run: &Run<'_>,
    folder: &Folder,
    File { path, kind, .. }: &File,
    holdings: &mut Holdings<'_>,
) -> Option<Finding> {
    let in_progress = *kind == FileKind::InProgress;
    if in_progress && is_live(path) {
        return None;
    }
    let salvage = match Salvage::of_file(path, folder.day) {
        Ok(salvage) => Some(salvage).filter(|salvage| is_selected(run, folder, salvage))?,
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        Err(error) => return Some(Finding::risk(Kind::Skipped, path, error)),
    };
    let kind = if in_progress { Kind::InProgress } else { Kind::Quarantined };
    let (word, repair) = (shell_word(path), run.command("quarantine-repair", folder));
    let (finding, fix) = match holdings.count_lacking(&salvage.rows) {
        _ if salvage.is_senseless() => {
            (Finding::risk(kind, path, SENSELESS), format!("rm -i {word}"))
        }
        0 if salvage.complete => (
            Finding::note(kind, path, "it holds nothing that the archive lacks"),
            repair + " --delete",
        ),
        0 => (
            Finding::note(kind, path, "the archive has all that can be read from it"),
            format!("rm -i {word}"),
        ),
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

fn is_live(path: &Path) -> bool {
    let Some(file) = path.metadata().ok().filter(|file| file.len() > 0) else { return true };
    let age = file.modified().ok().and_then(|modified| modified.elapsed().ok());
    std::thread::sleep(PUBLISHING.saturating_sub(age.unwrap_or(PUBLISHING)));
    !path.exists()
}
