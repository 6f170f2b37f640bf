//! Correcting the calibration of a selection, in every copy of it.

use std::sync::Arc;

use serde_json::Value;

use super::report::{Finding, FindingKind, Recalibrated, UpkeepReport};
use super::rewrite::{self, INFERRED_KEY, PartLabel, Rewrite};
use super::run::{UpkeepOptions, UpkeepRun};
use super::walk::WriteAccess;
use crate::archive::layout::Folder;
use crate::archive::part::{CorrectionRecord, MAX_ROWS, REPLACED_KEY};
use crate::archive::read::FiledPart;
use crate::archive::{Archive, Selection};
use crate::durable::IoError;
use crate::model::{Calibration, Channel, ChannelId, Day, TimeRange};

pub fn recalibrate(
    archive: &Archive,
    options: UpkeepOptions<'_>,
    calibration: &Calibration,
) -> Result<UpkeepReport, IoError> {
    let (range, calibration) = (options.selection.range, Arc::new(calibration.clone()));
    let chosen = |FiledPart { part, .. }: &FiledPart| {
        let is_inferred = part.metadata(INFERRED_KEY).is_some();
        part.overlaps(range) && (part.calibration != calibration || is_inferred)
    };
    let is_split = |m: &FiledPart| !range.covers(m.span()) || m.part.rows > MAX_ROWS;
    let side = |time| match time {
        _ if time < range.start => TimeRange { start: 0, end: range.start },
        _ if time < range.end => range,
        _ => TimeRange { start: range.end, ..TimeRange::ALL },
    };
    let id = CorrectionRecord::new_id();
    let copy = |rewrite: &mut Rewrite<'_>, filed: &FiledPart| {
        let kept = PartLabel::of(&filed.part);
        if !chosen(filed) {
            return rewrite.copy(filed, |_| TimeRange::ALL, |_| kept.clone());
        }
        let mut corrected = corrected(kept.clone(), &calibration);
        let record = CorrectionRecord {
            id: id.clone(),
            times: filed.span().intersect(range),
            replaced: Arc::clone(&filed.part.calibration),
        };
        corrected.keep(&record.key(), serde_json::to_string(&record).ok());
        rewrite
            .copy(filed, side, |span| if range.covers(span) { &corrected } else { &kept }.clone())
    };
    let run = UpkeepRun::new(archive, options);
    let access = WriteAccess::acquire(&run)?;
    let folders = folders_with_rows(archive, options.selection)?;
    access.walk(&run, &folders, |folder| {
        let replaced = |filed: &FiledPart| {
            if chosen(filed) {
                let old = &filed.part.calibration;
                run.report.update(|report| count_part(report, folder.channel, old, &calibration));
            }
        };
        rewrite::one_by_one(&run, folder, chosen, is_split, copy, replaced)
    })?;
    report_missed_channels(&run, &folders);

    let mut report = run.report.finish();
    // No later run makes up for a correction that was left out.
    for finding in report.findings.iter_mut().filter(|finding| finding.kind == FindingKind::Busy) {
        finding.attention = true;
    }
    Ok(report)
}

fn count_part(
    report: &mut UpkeepReport,
    channel: ChannelId,
    old: &Arc<Calibration>,
    new: &Arc<Calibration>,
) {
    let mut known = report.recalibrated.iter_mut();
    match known.find(|known| known.channel == channel && known.old == *old) {
        Some(known) => known.parts += 1,
        None => {
            let (old, new) = (Arc::clone(old), Arc::clone(new));
            report.recalibrated.push(Recalibrated { channel, old, new, parts: 1 });
        }
    }
}

/// The selected folders, and those of the days on either side with a part that reaches in.
fn folders_with_rows(archive: &Archive, selection: &Selection) -> Result<Vec<Folder>, IoError> {
    let range = selection.range;
    let wider = TimeRange {
        start: Day::of(range.start).range().start - 1,
        end: Day::of(range.end).range().end,
    };
    let wider = TimeRange { end: wider.end.saturating_add(1), ..wider };
    let mut folders = archive.folders(&Selection { range: wider, ..selection.clone() })?;
    folders.retain(|folder| folder.day.range().overlaps(range) || folder.has_rows_in(range));
    Ok(folders)
}

/// A mistyped channel or date must not pass for a correction.
fn report_missed_channels(run: &UpkeepRun<'_>, folders: &[Folder]) {
    let Selection { channels, range, .. } = run.options.selection;
    let is_missed = |channel: &&Channel| {
        !folders.iter().any(|f| f.channel.channel == **channel && f.has_rows_in(*range))
    };
    let missed: Vec<_> =
        channels.iter().flatten().filter(is_missed).map(Channel::to_string).collect();
    if !missed.is_empty() {
        let detail = format!("the selection has no rows of {}; see `avdaq ls`", missed.join(", "));
        run.report.add(Finding::risk(FindingKind::NoData, run.archive.root(), detail));
    }
}

fn corrected(mut label: PartLabel, calibration: &Arc<Calibration>) -> PartLabel {
    label.metadata.retain(|(key, _)| !key.starts_with(INFERRED_KEY));
    let earlier = label.metadata.extract_if(.., |(key, _)| key == REPLACED_KEY).last();
    let earlier = earlier.and_then(|(_, json)| serde_json::from_str(&json?).ok());
    let mut replaced: Vec<Value> = earlier.unwrap_or_default();
    replaced.extend(serde_json::to_value(&label.setup.calibration).ok());
    label.keep(REPLACED_KEY, Some(Value::from(replaced).to_string()));
    label.setup.calibration = Arc::clone(calibration);
    label
}
