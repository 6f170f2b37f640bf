//! A picture of each channel: the lowest and highest value in every column, so no spike is lost.

mod axes;
mod envelope;
pub mod svg;
pub mod terminal;
#[cfg(test)]
mod tests;

use jiff::tz::TimeZone;

use self::envelope::Envelopes;
use crate::archive::layout::Folder;
use crate::archive::read::{Reader, Skipped};
use crate::archive::{Archive, Selection};
use crate::durable::IoError;
use crate::model::{ChannelId, Nanos, Progress, SECOND, TimeRange, timestamp};

#[derive(Debug)]
pub struct Figure {
    grid: Grid,
    pub panels: Vec<Panel>,
    /// The channels that have samples but no finite value, and so no panel.
    pub undrawn: Vec<ChannelId>,
}

/// One channel in one unit.
#[derive(Debug)]
pub struct Panel {
    pub channel: ChannelId,
    unit: Option<String>,
    /// The columns that have values, in stretches that nothing missing interrupts.
    stretches: Vec<Vec<Column>>,
    lowest: (Nanos, f64),
    highest: (Nanos, f64),
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Column {
    index: usize,
    min: f64,
    max: f64,
}

/// A range of time, cut into equal columns.
#[derive(Debug, Clone, Copy)]
struct Grid {
    range: TimeRange,
    columns: usize,
}

impl Grid {
    fn column_of(self, time: Nanos) -> usize {
        let offset = (time - self.range.start) as u128;
        (offset * self.columns as u128 / self.range.length() as u128) as usize
    }

    fn start_of(self, column: usize) -> Nanos {
        let offset = (column as u128 * self.range.length() as u128).div_ceil(self.columns as u128);
        self.range.start + offset as Nanos
    }
}

impl Figure {
    pub fn read(
        archive: &Archive,
        selection: &Selection,
        columns: usize,
        raw: bool,
        progress: Progress,
    ) -> Result<(Self, Skipped), IoError> {
        let readers = archive.readers(selection)?;
        let grid = Grid { range: shown_range(&readers, selection.range), columns };
        let mut figure = Self { grid, panels: Vec::new(), undrawn: Vec::new() };
        let (mut skipped, channels) = (Skipped::default(), readers.len());
        for (done, mut reader) in readers.into_iter().enumerate() {
            let mut envelopes = Envelopes::new(grid, raw);
            while let Some(batch) = reader.next() {
                envelopes.extend(skipped.note(batch));
                progress(((done as f64 + reader.progress()) * 1e3) as u64, channels as u64 * 1000);
            }
            if envelopes.has_only_undrawable_samples() {
                figure.undrawn.push(reader.channel());
            }
            figure.panels.extend(envelopes.into_panels(reader.channel()));
        }
        Ok((figure, skipped))
    }

    /// The range in words, and its zone.
    fn caption(&self, zone: &TimeZone) -> [String; 2] {
        let TimeRange { start, end } = self.grid.range;
        let offset = || format!("UTC{}", zone.to_offset(timestamp(start)));
        let name = zone.iana_name().map_or_else(offset, str::to_owned);
        [self.wall_time(start, zone), format!("to {} {name}", self.wall_time(end, zone))]
    }

    /// `time` to the second, or to a column if those are shorter. It has its offset only in the
    /// hour that occurs twice.
    fn wall_time(&self, time: Nanos, zone: &TimeZone) -> String {
        let column = self.grid.range.length() / self.grid.columns as Nanos;
        let unit = 10_i64.pow(column.clamp(1, SECOND).ilog10());
        let time = timestamp(time.saturating_add(unit / 2).div_euclid(unit) * unit);
        let wall = zone.to_datetime(time);
        let text = wall.strftime("%Y-%m-%d %H:%M:%S%.f");
        if zone.to_ambiguous_timestamp(wall).is_ambiguous() {
            format!("{text}{}", zone.to_offset(time))
        } else {
            text.to_string()
        }
    }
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

impl Panel {
    /// `asset001/ch08 (kPa)`
    fn title(&self) -> String {
        let channel = self.channel;
        self.shown_unit().map_or(channel.to_string(), |unit| format!("{channel} ({unit})"))
    }

    /// The unit, short and without what would upset a terminal or an XML parser.
    fn shown_unit(&self) -> Option<String> {
        let is_unfit = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        let chars = self.unit.as_ref()?.chars().take(60);
        Some(chars.map(|c| if is_unfit(c) { char::REPLACEMENT_CHARACTER } else { c }).collect())
    }

    /// The lowest and the highest value, each with its time.
    fn extremes(&self, spell: impl Fn(Nanos) -> String) -> [String; 2] {
        let digits = axes::digits_to_tell(self.lowest.1, self.highest.1).max(6);
        [("min", self.lowest), ("max", self.highest)].map(|(name, (time, value))| {
            format!("{name} {} at {}", axes::number(value, digits), spell(time))
        })
    }
}
