//! What a plot shows, before it is drawn in the terminal or as SVG.

use jiff::tz::TimeZone;

use super::axes;
use crate::model::{ChannelId, Nanos, SECOND, TimeRange, timestamp};

#[derive(Debug)]
pub struct Figure {
    pub(super) grid: TimeGrid,
    pub panels: Vec<Panel>,
    /// The channels that have samples but no finite value, and so no panel.
    pub undrawn: Vec<ChannelId>,
}

/// What a chart's values are, as far as that is known.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Quantity {
    pub name: Option<String>,
    pub unit: Option<String>,
}

/// One channel under one name, in one unit.
#[derive(Debug)]
pub struct Panel {
    pub channel: ChannelId,
    pub(super) quantity: Quantity,
    /// The columns that have values, in stretches that nothing missing interrupts.
    pub(super) stretches: Vec<Vec<ColumnExtremes>>,
    pub(super) lowest: (Nanos, f64),
    pub(super) highest: (Nanos, f64),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct ColumnExtremes {
    pub(super) index: usize,
    pub(super) min: f64,
    pub(super) max: f64,
}

/// A range of time, cut into equal columns.
#[derive(Debug, Clone, Copy)]
pub(super) struct TimeGrid {
    pub(super) range: TimeRange,
    pub(super) columns: usize,
}

impl TimeGrid {
    pub(super) fn column_of(self, time: Nanos) -> usize {
        let offset = (time - self.range.start) as u128;
        (offset * self.columns as u128 / self.range.length() as u128) as usize
    }

    pub(super) fn start_of(self, column: usize) -> Nanos {
        let offset = (column as u128 * self.range.length() as u128).div_ceil(self.columns as u128);
        self.range.start + offset as Nanos
    }
}

impl Figure {
    /// The range in words, and its zone.
    pub(super) fn caption(&self, zone: &TimeZone) -> [String; 2] {
        let TimeRange { start, end } = self.grid.range;
        let offset = || format!("UTC{}", zone.to_offset(timestamp(start)));
        let name = zone.iana_name().map_or_else(offset, str::to_owned);
        [self.wall_time(start, zone), format!("to {} {name}", self.wall_time(end, zone))]
    }

    /// `time` to the second, or to a column if those are shorter. It has its offset only in the
    /// hour that occurs twice.
    pub(super) fn wall_time(&self, time: Nanos, zone: &TimeZone) -> String {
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

impl Panel {
    /// `asset001/ch08 SG-101 (kPa)`
    pub(super) fn title(&self) -> String {
        self.shown_unit().map_or(self.heading(), |unit| format!("{} ({unit})", self.heading()))
    }

    /// `asset001/ch08 SG-101`
    pub(super) fn heading(&self) -> String {
        let (channel, name) = (self.channel, self.quantity.name.as_deref());
        name.map_or(channel.to_string(), |name| format!("{channel} {}", shown(name)))
    }

    pub(super) fn shown_unit(&self) -> Option<String> {
        self.quantity.unit.as_deref().map(shown)
    }

    /// The lowest and the highest value, each with its time.
    pub(super) fn extremes(&self, spell: impl Fn(Nanos) -> String) -> [String; 2] {
        let digits = axes::digits_to_tell(self.lowest.1, self.highest.1).max(6);
        [("min", self.lowest), ("max", self.highest)].map(|(name, (time, value))| {
            format!("{name} {} at {}", axes::significant(value, digits), spell(time))
        })
    }
}

/// `text`, short and without what would upset a terminal or an XML parser.
pub(super) fn shown(text: &str) -> String {
    let is_unfit = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let chars = text.chars().take(60);
    chars.map(|c| if is_unfit(c) { char::REPLACEMENT_CHARACTER } else { c }).collect()
}
