//! From an archive to a figure.

use super::envelope::Envelopes;
use super::figure::Figure;
use crate::archive::Error;
use crate::archive::layout::Folder;
use crate::job::{Job, Notice, NoticeKind};
use crate::model::{SECOND, TimeRange};
use crate::signal::{CalibratedMinute, SignalReader, SignalRows};

/// Reads the job's samples into a figure of so many `columns`. With `raw`, they stay volts.
pub fn read(job: &Job, columns: usize, raw: bool) -> Result<Figure, Error> {
    let readers = SignalReader::all_of(job, job.selection.range, job.filters.as_ref())?;
    let mut figure = Figure::new(shown_range(&readers, job.selection.range), columns);
    for mut reader in readers {
        let (channel, mut envelopes) = (reader.channel(), Envelopes::new(figure.grid, raw));
        if figure.grid.has_whole_minutes() {
            reader = reader.taking_minutes(move |it| CalibratedMinute::all_of(it, raw).is_some());
        }
        for rows in reader {
            match rows {
                SignalRows::Raw(batch) => envelopes.push(batch),
                SignalRows::Filtered(batch) => envelopes.push(batch.into_batch()),
                SignalRows::Minutes(part) => {
                    let minutes = CalibratedMinute::all_of(&part, raw).unwrap_or_default();
                    envelopes.push_minutes(&part.setup(), &minutes);
                }
            }
        }
        figure.add_envelopes(channel, envelopes);
    }
    for id in &figure.undrawn {
        let message = format!("{id} is not drawn: it has only NaN or infinity in the selection");
        job.notice(Notice::attention(NoticeKind::OnlyNan, message).about(id.channel));
    }
    Ok(figure)
}

/// The range that was asked for, with the data's own end for each that was not given.
fn shown_range(readers: &[SignalReader], asked: TimeRange) -> TimeRange {
    let span = |folder: &Folder| {
        let spans = folder.parts().into_iter().flatten().filter_map(|part| part.span);
        spans.filter(|span| span.overlaps(asked)).reduce(TimeRange::union)
    };
    let channels = || readers.iter().map(|reader| reader.parts.folders().iter());
    let mut shown = asked;
    if asked.start == TimeRange::ALL.start {
        let firsts = channels().filter_map(|mut folders| folders.find_map(span));
        shown.start = firsts.map(|first| first.start).min().unwrap_or(asked.start);
    }
    if asked.end == TimeRange::ALL.end {
        let lasts = channels().filter_map(|folders| folders.rev().find_map(span));
        shown.end = lasts.map(|last| last.end).max().unwrap_or(asked.end);
    }
    if shown.length() <= 1 {
        shown = TimeRange::inclusive(shown.start - SECOND, shown.start.saturating_add(SECOND));
    }
    shown
}
