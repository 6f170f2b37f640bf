//! What shows only when every row is read: damage, copies and two recordings at once.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::calibrations::PassedOver;
use crate::archive::Selection;
use crate::archive::layout::Folder;
use crate::archive::part::{Fault, MinuteSummary, Part};
use crate::archive::read::FiledPart;
use crate::archive::read::overlaps::{Overlap, OverlapWatch};
use crate::model::{Samples, TimeRange};
use crate::upkeep::merging::{self, RowCount};
use crate::upkeep::recordings::PartChain;
use crate::upkeep::report::{Finding, FindingKind, retime_parts};
use crate::upkeep::run::{JobError, UpkeepRun, locked};

#[derive(Default)]
struct RowCounts {
    copies: usize,
    passed_over: PassedOver,
    conflicts: usize,
    overlaps: Vec<Overlap>,
}

/// Parts that turn out unusable are reported, and left out of the run.
pub(super) fn check(
    run: &UpkeepRun<'_>,
    folder: &Folder,
    parts: &[FiledPart],
) -> Result<(), JobError> {
    let groups = merging::overlapping(parts.to_vec());
    let counts = Mutex::new(RowCounts::default());
    run.jobs.each(
        &groups,
        |group| merging::weight(group),
        |group| read(run, folder, group, &counts),
    )?;

    // Half-moved rows look like copies or an overlap, and finishing the move is their only fix.
    let day = Selection::between(folder.channel, folder.day.range());
    if run.log().unfinished_in(&day).next().is_some() {
        return Ok(());
    }
    let RowCounts { copies, passed_over, conflicts, mut overlaps } =
        std::mem::take(&mut *locked(&counts));
    run.report.update(|report| report.conflicts += conflicts as u64);
    if copies > 0 {
        let finding =
            Finding::note(FindingKind::Copies, &folder.path, format!("{copies} rows are copies"));
        run.report.add(finding.fixed_by(run.report.command("dedupe", folder)));
    }
    if let Some(detail) = passed_over.describe() {
        run.report.add(Finding::note(FindingKind::CalibrationsDiffer, &folder.path, detail));
    }
    overlaps.retain(|overlap| overlap.span.overlaps(run.options.selection.range));
    let overlaps = Overlap::serious(overlaps);
    if let Some(detail) = Overlap::describe(&overlaps) {
        let fix = later_recording(parts, &overlaps)
            .map(|later| retime_parts(run.archive.root(), &later, "--by DURATION"));
        run.report
            .add(Finding { fix, ..Finding::risk(FindingKind::Overlap, &folder.path, detail) });
    }
    Ok(())
}

/// The parts of the first recording in `overlaps` that was stored over another.
fn later_recording(parts: &[FiledPart], overlaps: &[Overlap]) -> Option<Vec<PathBuf>> {
    let mut recordings = PartChain::all_in([parts.to_vec()]);
    recordings.retain(|it| Overlap::any_in(overlaps, it.span));
    recordings.sort_by_key(|it| it.first);
    let is_over_one = |&index: &usize| {
        recordings[..index].iter().any(|earlier| earlier.span.overlaps(recordings[index].span))
    };
    (0..recordings.len()).find(is_over_one).map(|index| recordings[index].parts.clone())
}

fn read(
    run: &UpkeepRun<'_>,
    folder: &Folder,
    group: &[FiledPart],
    counts: &Mutex<RowCounts>,
) -> Result<(), JobError> {
    let (mut count, mut watch) = (RowCount::default(), OverlapWatch::default());
    let mut unusable = Vec::new();
    let mut unchecked: Vec<_> = group.iter().map(|filed| &filed.part).collect();
    for (part, samples) in merging::merged(group, &mut unusable) {
        count.add(&samples);
        watch.add(&part, &samples);
        if samples.len() == part.rows {
            check_minutes(run, folder, &part, &samples);
            unchecked.retain(|other| !Arc::ptr_eq(other, &part));
        }
    }
    if unusable.iter().any(|problem| matches!(problem.fault, Fault::Changed)) {
        return Err(JobError::Stale);
    }
    unchecked.into_iter().for_each(|part| read_and_check_minutes(run, folder, part));
    unusable.into_iter().for_each(|problem| run.report.leave_out(folder, problem));
    let mut usable = group.to_vec();
    usable.retain(|filed| !run.report.is_left_out(&filed.part.path));
    let copies = merging::stored_rows(&usable).saturating_sub(count.rows);
    let passed_over = if copies > 0 { PassedOver::among(&usable) } else { PassedOver::default() };
    watch.add_listed(&usable, TimeRange::ALL);

    let counts = &mut *locked(counts);
    counts.copies += copies;
    counts.passed_over.add(passed_over);
    counts.conflicts += count.conflicts;
    counts.overlaps.extend(watch.take());
    Ok(())
}

/// Holds the minute summaries in the footer of `part` to `samples`, which are all its rows.
fn check_minutes(run: &UpkeepRun<'_>, folder: &Folder, part: &Part, samples: &Samples) {
    if part.minutes().is_some_and(|minutes| !MinuteSummary::are_true_of(&minutes, samples)) {
        let detail = "its rows are sound, but the minute summaries in its footer differ from them";
        let finding = Finding::risk(FindingKind::Damaged, &part.path, detail);
        run.report.add(finding.fixed_by(run.report.command("recompress --best", folder)));
    }
}

/// For a part that has been read only among others. That reading has named it if it cannot be read.
fn read_and_check_minutes(run: &UpkeepRun<'_>, folder: &Folder, part: &Arc<Part>) {
    if part.minutes().is_some()
        && let Ok([whole]) = part.pieces().as_deref()
        && let Ok(samples) = whole.read()
    {
        check_minutes(run, folder, part, &samples);
    }
}
