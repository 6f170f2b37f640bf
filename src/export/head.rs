//! The columns of each shape of export.

use super::options::ExportOptions;
use super::outline::Outline;
use super::table::{CellType, Heading, TableHead, TableNotes};
use crate::model::Channel;
use crate::signal::Bucket;

const VOLTS: &str = "V";

/// One of the numbers that describe a bucket.
pub(super) struct Statistic {
    name: &'static str,
    meaning: &'static str,
    pub of: fn(&Bucket) -> f64,
}

/// In the order of their columns.
pub(super) const STATISTICS: [Statistic; 4] = [
    Statistic { name: "min", meaning: "lowest value", of: |bucket| bucket.min },
    Statistic { name: "max", meaning: "highest value", of: |bucket| bucket.max },
    Statistic { name: "mean", meaning: "mean", of: |bucket| bucket.mean },
    Statistic { name: "rms", meaning: "root mean square", of: |bucket| bucket.rms },
];

impl TableHead {
    pub(super) fn of_export(options: &ExportOptions, outline: &Outline) -> Self {
        let mut head = Self { origin: outline.origin, ..Self::default() };
        for (&channel, units) in &outline.units {
            // Where the unit changes within the export, all are named.
            let units = Vec::from_iter(units.iter().map(String::as_str)).join(" or ");
            let is_volts = options.raw || outline.in_volts.contains(&channel);
            let unit = if is_volts { VOLTS.to_owned() } else { units };
            head.units.extend((!unit.is_empty()).then_some((channel, unit)));
        }
        if let Some(plan) = &options.filters {
            head.notes = TableNotes::of_filters(plan, outline.units.keys().copied());
        }
        let channels = outline.units.keys().map(|&channel| (channel, head.unit_of(channel)));
        let time = match options.every {
            Some(_) => "When the bucket begins",
            None => "When the sample was taken",
        };
        let mut headings = vec![Heading::new("timestamp", CellType::Time, time)];
        if options.wide {
            for (channel, unit) in channels {
                let is_volts = options.raw || outline.in_volts.contains(&channel);
                headings.extend(wide(options, channel, unit, !is_volts));
            }
        } else {
            let shared = channels.map(|(_, unit)| unit).reduce(|a, b| a.filter(|_| a == b));
            headings.extend(long(options, shared.flatten()));
        }
        Self { headings, ..head }
    }

    fn unit_of(&self, channel: Channel) -> Option<&str> {
        self.units.get(&channel).map(String::as_str)
    }
}

fn long(options: &ExportOptions, unit: Option<&str>) -> Vec<Heading> {
    let number = |name, meaning: &str| Heading::new(name, CellType::Number, meaning).in_unit(unit);
    let mut headings = vec![Heading::new("channel", CellType::Text, "The input of the device")];
    if options.every.is_some() {
        headings.push(Heading::new("count", CellType::Count, "The readings in the bucket"));
        let meaning = |statistic: &Statistic| format!("The {} in the bucket", statistic.meaning);
        headings.extend(STATISTICS.iter().map(|it| number(it.name, &meaning(it))));
        return headings;
    }
    headings.extend([
        number("raw_value", "What the device read").in_unit(Some(VOLTS)),
        number("calibrated_value", "That reading through the channel's calibration"),
        Heading::new("calibration_id", CellType::Text, "The name of that calibration"),
    ]);
    if options.filters.is_some() {
        headings
            .push(number("filtered_value", "The calibrated value after the filters").optional());
    }
    headings
}

fn wide(
    options: &ExportOptions,
    channel: Channel,
    unit: Option<&str>,
    names_unit: bool,
) -> Vec<Heading> {
    let number = |name: String, meaning: String| {
        Heading::new(name, CellType::Number, meaning).in_unit(unit).optional()
    };
    if options.every.is_some() {
        let numbers = STATISTICS.iter().map(|Statistic { name, meaning, .. }| {
            number(format!("{channel} {name}"), format!("The {meaning} of {channel} in the bucket"))
        });
        let meaning = format!("The readings of {channel} in the bucket");
        let count = Heading::new(format!("{channel} count"), CellType::Count, meaning).optional();
        return numbers.chain([count]).collect();
    }
    let name = match unit.filter(|_| names_unit) {
        Some(unit) => format!("{channel} ({unit})"),
        None => channel.to_string(),
    };
    let kind = match options.filters {
        Some(_) => "filtered",
        None if options.raw => "raw",
        None => "calibrated",
    };
    vec![number(name, format!("The {kind} value of {channel}"))]
}
