//! Vehicles or axles as a table for people, or as JSON Lines.

use std::io::{self, Write};

use avdaq::internal::events::{AxleRow, SearchOptions, Vehicle, VehicleRow};
use avdaq::internal::model::{Nanos, timestamp};
use jiff::tz::{Offset, TimeZone};

use crate::console::listing::{Listing, or_blank};
use crate::console::significant;

pub fn vehicles(
    vehicles: impl Iterator<Item = io::Result<Vehicle>>,
    options: &SearchOptions,
    json: bool,
    zone: &TimeZone,
    out: impl Write,
) -> io::Result<()> {
    let headings = [
        ">asset",
        "channel",
        "name?",
        "start",
        "end",
        ">axles",
        ">peak",
        "peak_time",
        ">baseline",
        "unit",
        "flags",
        ">speed_m_s?",
        "spacings_m?",
    ];
    let mut listing = Listing::to(out, headings, json);
    for vehicle in vehicles {
        let vehicle = vehicle?;
        listing.push(VehicleRow::new(&vehicle, options, zone), |row| {
            let spacings = row.spacings_m.iter().flatten().flatten().map(|it| format!("{it:.2}"));
            [
                row.asset.0.to_string(),
                row.channel.to_string(),
                or_blank(vehicle.setup.sensor.name.as_ref()),
                whole_time(vehicle.start, zone),
                time_of_day(vehicle.end, zone, 3),
                row.axles.to_string(),
                significant(row.peak, 4),
                time_of_day(vehicle.peak_time, zone, 3),
                significant(row.baseline, 5),
                or_blank(row.unit),
                row.flags.join(" "),
                or_blank(row.speed_m_s.flatten().map(|speed| format!("{speed:.1}"))),
                Vec::from_iter(spacings).join(" "),
            ]
        })?;
    }
    listing.flush()
}

pub fn axles(
    vehicles: impl Iterator<Item = io::Result<Vehicle>>,
    json: bool,
    zone: &TimeZone,
    out: impl Write,
) -> io::Result<()> {
    let headings = [">asset", "channel", "vehicle", ">axle", "time", ">peak", "unit"];
    let mut listing = Listing::to(out, headings, json);
    for vehicle in vehicles {
        let vehicle = vehicle?;
        for (row, axle) in AxleRow::all_of(&vehicle, zone).into_iter().zip(&vehicle.axles) {
            listing.push(row, |row| {
                [
                    row.asset.0.to_string(),
                    row.channel.to_string(),
                    whole_time(vehicle.start, zone),
                    row.axle.to_string(),
                    time_of_day(axle.time, zone, 4),
                    significant(row.peak, 4),
                    or_blank(row.unit),
                ]
            })?;
        }
    }
    listing.flush()
}

/// It can be given to `--start`.
fn whole_time(time: Nanos, zone: &TimeZone) -> String {
    let time = timestamp(time);
    match zone.to_offset(time) {
        Offset::UTC => format!("{time:.3}"),
        offset => format!("{:.3}", time.display_with_offset(offset)),
    }
}

fn time_of_day(time: Nanos, zone: &TimeZone, digits: usize) -> String {
    format!("{:.digits$}", zone.to_datetime(timestamp(time)).time())
}
