//! Charts in columns, as the terminal and SVG draw them. They know nothing of times or frequencies.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::ChannelId;

/// Charts one above the other, on one horizontal axis.
#[derive(Debug)]
pub struct Drawing {
    pub columns: usize,
    /// Each label of that axis, with its column.
    pub ticks: Vec<(usize, String)>,
    pub charts: Vec<Chart>,
    /// In pieces between which a line may break.
    pub caption: Vec<String>,
}

/// Its texts must have been through [`shown`].
#[derive(Debug, Default)]
pub struct Chart {
    pub heading: String,
    pub unit: Option<String>,
    pub notes: Vec<String>,
    /// The columns that have values, in stretches that nothing missing interrupts.
    pub stretches: Vec<Vec<ColumnExtremes>>,
    pub lowest: f64,
    pub highest: f64,
    /// The mean of each column, in the same stretches, if it is to be drawn.
    pub means: Vec<Vec<(usize, f64)>>,
    /// The columns and values to draw attention to.
    pub rings: Vec<(usize, f64)>,
    pub vehicles: Option<VehicleMarks>,
}

impl Chart {
    /// `asset001/ch08 SG-101`
    pub fn heading_of(channel: ChannelId, name: Option<&str>) -> String {
        name.map_or(channel.to_string(), |name| format!("{channel} {}", shown(name)))
    }

    /// The lowest and the highest of the means, if there are any.
    pub(super) fn range_of_means(&self) -> Option<(f64, f64)> {
        let values = || self.means.iter().flatten().map(|&(_, mean)| mean);
        values().reduce(f64::min).zip(values().reduce(f64::max))
    }

    pub(super) fn all_notes(&self) -> Vec<String> {
        let count = self.vehicles.as_ref().map(|marks| marks.count);
        let count =
            count.map(|count| format!("{count} vehicle{}", if count == 1 { "" } else { "s" }));
        count.into_iter().chain(self.notes.iter().cloned()).collect()
    }

    /// `asset001/ch08 SG-101 (kPa)`
    pub fn title(&self) -> String {
        let heading = &self.heading;
        self.unit.as_ref().map_or(heading.clone(), |unit| format!("{heading} ({unit})"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ColumnExtremes {
    pub index: usize,
    pub min: f64,
    pub max: f64,
}

#[derive(Debug, Clone, Default)]
pub struct VehicleMarks {
    pub count: u64,
    /// Those that a vehicle is in.
    pub columns: BTreeSet<usize>,
    /// The value and the size of the largest axle in each column that has any.
    pub axles: BTreeMap<usize, (f64, f64)>,
}

/// `text`, short and without what would upset a terminal or an XML parser.
pub fn shown(text: &str) -> String {
    let is_unfit = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let chars = text.chars().take(60);
    chars.map(|c| if is_unfit(c) { char::REPLACEMENT_CHARACTER } else { c }).collect()
}
