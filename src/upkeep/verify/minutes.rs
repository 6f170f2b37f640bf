//! Holding the minute summaries in a footer to the rows.

use std::sync::Arc;

use crate::archive::layout::Folder;
use crate::archive::part::{MinuteSummary, Part};
use crate::model::Samples;
use crate::upkeep::report::{Finding, FindingKind};
use crate::upkeep::run::UpkeepRun;

/// `samples` are all the rows of `part`.
pub(super) fn check(run: &UpkeepRun<'_>, folder: &Folder, part: &Part, samples: &Samples) {
    if part.minutes().is_some_and(|minutes| !MinuteSummary::are_true_of(&minutes, samples)) {
        let detail = "its rows are sound, but the minute summaries in its footer differ from them";
        let finding = Finding::risk(FindingKind::Damaged, &part.path, detail);
        run.report.add(finding.fixed_by(run.report.command("recompress --best", folder)));
    }
}

/// For a part that has been read only among others. That has named it if it cannot be read.
pub(super) fn read_and_check(run: &UpkeepRun<'_>, folder: &Folder, part: &Arc<Part>) {
    if part.minutes().is_some()
        && let Ok([whole]) = part.pieces().as_deref()
        && let Ok(samples) = whole.read()
    {
        check(run, folder, part, &samples);
    }
}
