//! Correcting the calibration of a selection, in every copy of it.

use std::sync::Arc;

use serde_json::Value;

use super::member::Member;
use super::report::{Finding, Kind, Report};
use super::rewrite::{self, Label, REPLACED_KEY, Rewrite};
use super::run::{Options, Run};
use crate::archive::layout::Folder;
use crate::archive::part::MAX_ROWS;
use crate::archive::{Archive, Selection};
use crate::durable::IoError;
use crate::model::{Calibration, Channel, Day, TimeRange};

pub fn recalibrate(
    archive: &Archive,
    options: Options<'_>,
    calibration: &Calibration,
) -> Result<Report, IoError> {
    let (range, calibration) = (options.selection.range, Arc::new(calibration.clone()));
    let chosen = |m: &Member| m.part.overlaps(range) && m.part.calibration != calibration;
    let is_split = |m: &Member| !range.covers(m.span()) || m.part.rows > MAX_ROWS;
    let side = |time| match time {
        _ if time < range.start => TimeRange { start: 0, end: range.start },
        _ if time < range.end => range,
        _ => TimeRange { start: range.end, ..TimeRange::ALL },
    };
    let copy = |rewrite: &mut Rewrite<'_>, member: &Member| {
        let kept = Label::of(&member.part);
        if !chosen(member) {
            return rewrite.copy(member, |_| TimeRange::ALL, |_| kept.clone());
        }
        let corrected = corrected(kept.clone(), &calibration);
        rewrite
            .copy(member, side, |span| if range.covers(span) { &corrected } else { &kept }.clone())
    };
    let run = Run::begin(archive, options)?;
    let folders = folders_with_rows(archive, options.selection)?;
    run.walk(&folders, |folder| rewrite::one_by_one(&run, folder, chosen, is_split, copy))?;
    report_missed_channels(&run, &folders);
    Ok(run.finish())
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
    folders.retain(|folder| folder.day.range().overlaps(range) || has_rows(folder, range));
    Ok(folders)
}

fn has_rows(folder: &Folder, range: TimeRange) -> bool {
    folder.parts().iter().flatten().any(|part| part.overlaps(range))
}

/// A mistyped channel or date must not pass for a correction.
fn report_missed_channels(run: &Run<'_>, folders: &[Folder]) {
    let Selection { channels, range, .. } = run.options.selection;
    let is_missed = |channel: &&Channel| {
        !folders.iter().any(|f| f.channel.channel == **channel && has_rows(f, *range))
    };
    let missed: Vec<_> =
        channels.iter().flatten().filter(is_missed).map(Channel::to_string).collect();
    if !missed.is_empty() {
        let detail = format!("the selection has no rows of {}; see `avdaq ls`", missed.join(", "));
        run.find(Finding::risk(Kind::NoData, run.archive.root(), detail));
    }
}

fn corrected(mut label: Label, calibration: &Arc<Calibration>) -> Label {
    let earlier = label.metadata.extract_if(.., |(key, _)| key == REPLACED_KEY).last();
    let earlier = earlier.and_then(|(_, json)| serde_json::from_str(&json?).ok());
    let mut replaced: Vec<Value> = earlier.unwrap_or_default();
    replaced.extend(serde_json::to_value(&label.calibration).ok());
    label.keep(REPLACED_KEY, Some(Value::from(replaced).to_string()));
    Label { calibration: Arc::clone(calibration), ..label }
}
