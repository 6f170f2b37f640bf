//! From an archive to a figure.

use super::envelope::Envelopes;
use super::figure::{Figure, TimeGrid};
use crate::archive::layout::Folder;
use crate::archive::read::{Reader, Skipped};
use crate::archive::{Archive, Selection};
use crate::durable::IoError;
use crate::model::{Progress, SECOND, TimeRange};

/// Reads the selected samples into a figure of so many `columns`. With `raw`, it shows volts.
pub fn read(
    archive: &Archive,
    selection: &Selection,
    columns: usize,
    raw: bool,
    progress: Progress,
) -> Result<(Figure, Skipped), IoError> {
    let readers = archive.readers(selection)?;
    let grid = TimeGrid { range: shown_range(&readers, selection.range), columns };
    let mut figure = Figure { grid, panels: Vec::new(), undrawn: Vec::new() };
    let mut skipped = Skipped::default();
    let channels = readers.len() as u64;
    for (done, mut reader) in readers.into_iter().enumerate() {
        let mut envelopes = Envelopes::new(grid, raw);
        while let Some(read) = reader.next() {
            if let Some(batch) = skipped.note(read) {
                envelopes.push(batch);
            }
            progress(((done as f64 + reader.progress()) * 1e3) as u64, channels * 1000);
        }
        if envelopes.has_only_undrawable_samples() {
            figure.undrawn.push(reader.channel());
        }
        figure.panels.extend(envelopes.into_panels(reader.channel()));
    }
    Ok((figure, skipped))
}

/// The range that was asked for, with the data's own end for each that was not given.
fn shown_range(readers: &[Reader], asked: TimeRange) -> TimeRange {
    let span = |folder: &Folder| {
        let spans = folder.parts().into_iter().flatten().filter_map(|part| part.span);
        spans.filter(|span| span.overlaps(asked)).reduce(TimeRange::union)
    };
    let channels = || readers.iter().map(|reader| reader.folders().iter());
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
