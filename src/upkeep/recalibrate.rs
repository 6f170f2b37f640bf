//! Correcting the calibration of a selection, in every copy of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::access::WriteAccess;
use super::report::{Finding, FindingKind, Recalibrated, UpkeepReport, for_the_shell};
use super::rewrite::{self, INFERRED_KEY, PartLabel, Rewrite};
use super::run::{UpkeepOptions, UpkeepRun};
use super::selected::{name_missed_channels, name_pruned_samples};
use crate::archive::corrections::{Entry, Recalibration};
use crate::archive::layout::Folder;
use crate::archive::open_windows;
use crate::archive::part::{CorrectionRecord, MAX_ROWS, REPLACED_KEY};
use crate::archive::read::FiledPart;
use crate::archive::stream_note::StreamNote;
use crate::archive::{Archive, Selection};
use crate::durable::{AtPath, IoError};
use crate::model::{
    Calibration, Channel, ChannelId, Day, Digest, Nanos, Rfc3339, TimeRange, explain, now,
};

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
    let id = Digest::random().to_string();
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
    let pruned_before = archive.pruned_days(run.options.selection)?;
    // First, so that a window which is stored meanwhile is either named or corrected.
    let mut unstored = report_open_windows(&run, &calibration);
    let notes = StreamNote::all(archive);
    unstored.extend(report_windows_on_server(&run, &notes)?);
    let folders = archive.folders_with_rows(options.selection)?;
    access.walk(&run, &folders, |folder| {
        let replaced = |filed: &FiledPart| {
            if chosen(filed) {
                let old = &filed.part.calibration;
                run.report.update(|report| count_part(report, folder.channel, old, &calibration));
            }
        };
        rewrite::one_by_one(&run, &folder.within(range), chosen, is_split, copy, replaced)
    })?;
    if !options.dry_run {
        add_to_history(&run, &folders, &calibration)?;
    }
    report_unfetched_time(&run, &notes, &folders, &unstored)?;
    archive.storage().check_server()?;
    // A selection with no start means what the archive held when the run began.
    let unmeant = if range.start == TimeRange::ALL.start { pruned_before } else { Vec::new() };
    let mut pruned = Vec::new();
    if archive.pruned_days(options.selection)? != unmeant {
        let flags = format!("--calibration {}", for_the_shell(&calibration.to_string()));
        pruned = name_pruned_samples(&run, options.selection, &[], "recalibrate", &flags)?;
    }
    name_missed_channels(&run, options.selection, |channel| {
        unstored.contains(&channel)
            || pruned.iter().any(|id| id.channel == channel)
            || folders.iter().any(|it| it.channel.channel == channel && it.has_rows_in(range))
    });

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

/// Enters in the log what the parts say was corrected, so also the work of a run that was killed.
fn add_to_history(
    run: &UpkeepRun<'_>,
    folders: &[Folder],
    to: &Arc<Calibration>,
) -> Result<(), IoError> {
    let range = run.options.selection.range;
    for of_channel in folders.chunk_by(|a, b| a.channel == b.channel) {
        let (channel, mut times, mut from) = (of_channel[0].channel, None, Vec::new());
        let parts = of_channel.iter().flat_map(|it| it.within(range).filed_parts().0);
        let parts = parts.filter(|filed| filed.part.calibration == *to);
        let records = parts.filter_map(|filed| CorrectionRecord::all_of(&filed.part).pop());
        for record in records.filter(|record| record.times.overlaps(range)) {
            times = Some(times.map_or(record.times, |all: TimeRange| all.union(record.times)));
            if !from.contains(&record.replaced) {
                from.push(record.replaced);
            }
        }
        let (Some(times), log) = (times, run.log()) else { continue };
        let selection = Selection::between(channel, times);
        let latest = log
            .entries()
            .rfind(|it| matches!(it, Entry::Recalibration(_)) && log.touches(it, &selection));
        if !matches!(latest, Some(Entry::Recalibration(it)) if it.to == *to && it.times.covers(times))
        {
            let entry = Recalibration {
                id: Digest::random(),
                made: now(),
                channel,
                times,
                from,
                to: Arc::clone(to),
            };
            run.change_log(|log| log.append(&Entry::Recalibration(entry)))?;
        }
    }
    Ok(())
}

/// Names the selected samples in journals and previews that have another calibration. Only their
/// recorder may change those files. Returns the channels that have any selected samples there.
fn report_open_windows(run: &UpkeepRun<'_>, calibration: &Calibration) -> Vec<Channel> {
    let selection = run.options.selection;
    let mut channels = Vec::new();
    for file in run.archive.window_files(selection) {
        let windows = open_windows::read(&file.path).at("read", &file.path);
        let name_unread = |error: &IoError| {
            run.report.add(Finding::risk(FindingKind::Skipped, &file.path, explain(error)));
        };
        for filled in windows.inspect_err(name_unread).unwrap_or_default() {
            let Some((first, _)) = filled.samples.first() else { continue };
            // The file lags behind the device, so the rest of the window counts too.
            let times = TimeRange { start: first, ..filled.label.window.around(first) };
            if !times.overlaps(selection.range) {
                continue;
            }
            channels.push(file.channel.channel);
            if *filled.label.calibration != *calibration {
                let (from, end) = (Rfc3339(first.max(selection.range.start)), Rfc3339(times.end));
                let detail = format!(
                    "the samples of {} from {from} are in no part yet, and are not corrected; run \
                     this again once `avdaq archive` has stored the window that ends at {end}",
                    file.channel
                );
                run.report.add(Finding::risk(FindingKind::InProgress, &file.path, detail));
            }
        }
    }
    channels
}

/// Names the selected samples that a run from cron has left on the server, whose calibration is
/// not known here. Returns their channels.
fn report_windows_on_server(
    run: &UpkeepRun<'_>,
    notes: &[StreamNote],
) -> Result<Vec<Channel>, IoError> {
    let (archive, selection) = (run.archive, run.options.selection);
    let mut channels = Vec::new();
    for window in notes.iter().flat_map(|note| &note.waiting) {
        let id = window.channel;
        if !selection.includes(id) || selection.range.end <= window.start {
            continue;
        }
        // The note of a source that is no longer archived stays, while others record on.
        if has_rows_from(archive, id, window.end)? {
            continue;
        }
        let detail = format!(
            "the samples of {id} from {} wait on the server, and are not corrected; run this again \
             after `avdaq archive --nats --flush`",
            Rfc3339(window.start.max(selection.range.start))
        );
        let folder = archive.folder(id, Day::of(window.start));
        run.report.add(Finding::risk(FindingKind::InProgress, &folder.path, detail));
        channels.push(id.channel);
    }
    Ok(channels)
}

/// Names the channels whose selected time goes on after `archive --nats` last looked. A selection
/// with no end, or with one to come, means what has been archived, so there it is only a note.
fn report_unfetched_time(
    run: &UpkeepRun<'_>,
    notes: &[StreamNote],
    folders: &[Folder],
    named: &[Channel],
) -> Result<(), IoError> {
    let end = run.options.selection.range.end;
    let looked = notes.iter().map(|note| note.time).max();
    let Some(looked) = looked.filter(|&looked| looked < end) else { return Ok(()) };
    for id in BTreeSet::from_iter(folders.iter().map(|folder| folder.channel)) {
        if named.contains(&id.channel) || has_rows_from(run.archive, id, end.min(now()))? {
            continue;
        }
        let detail = format!(
            "any samples of {id} since {} have not been archived, and are not corrected; run this \
             again after `avdaq archive --nats --flush`",
            Rfc3339(looked)
        );
        let finding = Finding::risk(FindingKind::InProgress, run.archive.root(), detail);
        run.report.add(Finding { attention: end <= now(), ..finding });
    }
    Ok(())
}

fn has_rows_from(archive: &Archive, channel: ChannelId, start: Nanos) -> Result<bool, IoError> {
    let range = TimeRange { start, ..TimeRange::ALL };
    let folders = archive.folders(&Selection::between(channel, range))?;
    Ok(folders.iter().any(|folder| folder.has_rows_in(range)))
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
