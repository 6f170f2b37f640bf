//! From an archive to a figure.

use super::envelope::Envelopes;
use super::figure::Figure;
use crate::archive::layout::Folder;
use crate::archive::read::{Reader, Skipped, Visit};
use crate::archive::{Archive, Selection};
use crate::durable::IoError;
use crate::model::{Batch, FilterPlan, Progress, SECOND, Setup, TimeRange};
use crate::signal::CalibratedMinute;
use crate::signal::filter::{FilteredReader, Omissions};

/// What a plot shows of each sample.
#[derive(Debug, Clone, Copy)]
pub enum PlotValues<'a> {
    Volts,
    Calibrated,
    Filtered(&'a FilterPlan),
}

/// Reads the selected samples into a figure of so many `columns`.
pub fn read(
    archive: &Archive,
    selection: &Selection,
    columns: usize,
    values: PlotValues<'_>,
    progress: Progress,
) -> Result<(Figure, Omissions), IoError> {
    let readers = archive.readers(selection)?;
    let mut figure = Figure::new(shown_range(&readers, selection.range), columns);
    let omissions = match values {
        PlotValues::Volts => add_unfiltered(&mut figure, readers, true, progress),
        PlotValues::Calibrated => add_unfiltered(&mut figure, readers, false, progress),
        PlotValues::Filtered(plan) => {
            add_filtered(&mut figure, FilteredReader::all_of(archive, selection, plan)?, progress)
        }
    };
    Ok((figure, omissions))
}

fn add_unfiltered(
    figure: &mut Figure,
    readers: Vec<Reader>,
    raw: bool,
    progress: Progress,
) -> Omissions {
    let (mut skipped, channels) = (Skipped::default(), readers.len());
    for (done, mut reader) in readers.into_iter().enumerate() {
        let mut envelopes = Envelopes::new(figure.grid, raw);
        if figure.grid.has_whole_minutes() {
            reader =
                reader.leaving_undecoded(move |part| CalibratedMinute::all_of(part, raw).is_some());
        }
        while let Some(visit) = reader.next_visit() {
            match skipped.note(visit) {
                Some(Visit::Rows(part, samples)) => {
                    let Setup { calibration, sensor } = part.setup();
                    envelopes.push(Batch { samples, calibration, sensor });
                }
                Some(Visit::Undecoded(part)) => {
                    let minutes = CalibratedMinute::all_of(&part, raw).unwrap_or_default();
                    envelopes.push_minutes(&part.setup(), &minutes);
                }
                Some(Visit::Listed(..)) | None => {}
            }
            tell(progress, done as f64 + reader.progress(), channels);
        }
        figure.add_envelopes(reader.channel(), envelopes);
    }
    Omissions { files: skipped.0, filters: Vec::new() }
}

fn add_filtered(
    figure: &mut Figure,
    readers: Vec<FilteredReader>,
    progress: Progress,
) -> Omissions {
    let (mut omissions, channels) = (Omissions::default(), readers.len());
    for (done, mut reader) in readers.into_iter().enumerate() {
        let channel = reader.channel();
        let batches = std::iter::from_fn(|| {
            tell(progress, done as f64 + reader.progress(), channels);
            Some(reader.next()?.into_batch())
        });
        figure.add_channel(channel, batches);
        reader.report_to(&mut omissions);
    }
    omissions
}

fn tell(progress: Progress, channels_done: f64, channels: usize) {
    progress((channels_done * 1e3) as u64, channels as u64 * 1000);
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
