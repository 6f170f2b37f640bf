//! Vehicles or their axles as rows, for a report or in the formats of an export.

use std::io;

use jiff::tz::TimeZone;
use serde::Serialize;

use super::options::SearchOptions;
use super::vehicle::{Axle, Vehicle};
use crate::export::{
    self, CellType, Cells, ExportOptions, ExportSink, Heading, Rows, TableHead, TableNotes,
};
use crate::model::{Asset, Channel, Nanos, Rfc3339};

const VEHICLES_IN_CHUNK: usize = 1024;

#[derive(Serialize)]
pub struct VehicleRow<'a> {
    pub asset: Asset,
    pub channel: Channel,
    pub start: String,
    pub end: String,
    pub axles: usize,
    pub peak: f64,
    pub peak_time: String,
    pub baseline: f64,
    pub unit: Option<&'a str>,
    pub flags: Vec<&'static str>,
    /// These two are left out if no pair of gauges was named, and null if they are not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speed_m_s: Option<Option<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spacings_m: Option<Option<Vec<f64>>>,
}

impl<'a> VehicleRow<'a> {
    pub fn new(vehicle: &'a Vehicle, options: &SearchOptions, zone: &TimeZone) -> Self {
        let has_pair = options.pair.is_some();
        Self {
            asset: vehicle.channel.asset,
            channel: vehicle.channel.channel,
            start: Rfc3339(vehicle.start).in_zone(zone),
            end: Rfc3339(vehicle.end).in_zone(zone),
            axles: vehicle.axles.len(),
            peak: vehicle.peak,
            peak_time: Rfc3339(vehicle.peak_time).in_zone(zone),
            baseline: vehicle.baseline,
            unit: vehicle.unit(),
            flags: flag_names(vehicle),
            speed_m_s: has_pair.then(|| vehicle.speed_m_s()),
            spacings_m: has_pair.then(|| vehicle.spacings_m()),
        }
    }
}

#[derive(Serialize)]
pub struct AxleRow<'a> {
    pub asset: Asset,
    pub channel: Channel,
    pub vehicle: String,
    pub axle: usize,
    pub time: String,
    pub peak: f64,
    pub unit: Option<&'a str>,
}

impl<'a> AxleRow<'a> {
    pub fn all_of(vehicle: &'a Vehicle, zone: &TimeZone) -> Vec<Self> {
        let row = |(axle, &Axle { time, peak })| Self {
            asset: vehicle.channel.asset,
            channel: vehicle.channel.channel,
            vehicle: Rfc3339(vehicle.start).in_zone(zone),
            axle,
            time: Rfc3339(time).in_zone(zone),
            peak,
            unit: vehicle.unit(),
        };
        (1..).zip(&vehicle.axles).map(row).collect()
    }
}

fn flag_names(vehicle: &Vehicle) -> Vec<&'static str> {
    vehicle.flags.iter().map(|flag| flag.name()).collect()
}

/// Which table to write.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum VehicleTable {
    Vehicles,
    VehiclesWithSpeeds,
    Axles,
}

/// What one row is about: a vehicle and, in the table of axles, the index of one of them.
type RowSubject<'a> = (&'a Vehicle, usize);

/// How a column's cell follows from that.
enum CellSource {
    Time(fn(RowSubject<'_>) -> Nanos),
    Count(fn(RowSubject<'_>) -> u64),
    Number(fn(RowSubject<'_>) -> Option<f64>),
    Text(fn(RowSubject<'_>) -> Option<String>),
    Flags,
    Spacings,
}

impl CellSource {
    fn kind(&self) -> CellType {
        match self {
            Self::Time(_) => CellType::Time,
            Self::Count(_) => CellType::Count,
            Self::Number(_) => CellType::Number,
            Self::Text(_) => CellType::Text,
            Self::Flags => CellType::WordList,
            Self::Spacings => CellType::NumberList,
        }
    }

    fn cells(&self, subjects: &[RowSubject<'_>]) -> Cells {
        let each = subjects.iter().copied();
        match self {
            Self::Time(of) => Cells::Times(each.map(of).collect()),
            Self::Count(of) => Cells::Counts(each.map(of).map(Some).collect()),
            Self::Number(of) => Cells::OptionalNumbers(each.map(of).collect()),
            Self::Text(of) => Cells::Texts(each.map(of).collect()),
            Self::Flags => Cells::WordLists(each.map(|(it, _)| flag_names(it)).collect()),
            Self::Spacings => Cells::NumberLists(each.map(|(it, _)| it.spacings_m()).collect()),
        }
    }
}

type NamedColumn = (&'static str, &'static str, CellSource);

impl VehicleTable {
    /// Returns how many rows it wrote.
    pub fn write(
        self,
        vehicles: impl Iterator<Item = io::Result<Vehicle>> + Send,
        notes: TableNotes,
        options: &ExportOptions,
        sink: &mut dyn ExportSink,
    ) -> io::Result<u64> {
        let (columns, mut vehicles) = (self.columns(), vehicles.peekable());
        let heading = |(name, meaning, source): &NamedColumn| {
            let unit =
                [("speed_m_s", "m/s"), ("spacings_m", "m")].into_iter().find(|it| it.0 == *name);
            Heading::new(*name, source.kind(), *meaning).in_unit(unit.map(|it| it.1)).optional()
        };
        let origin = vehicles.peek().and_then(|first| Some(first.as_ref().ok()?.start));
        let headings = columns.iter().map(heading).collect();
        let head =
            TableHead { headings, origin: origin.unwrap_or(0), notes, ..TableHead::default() };
        let chunks = std::iter::from_fn(|| {
            vehicles.peek()?;
            let chunk: io::Result<Vec<_>> = vehicles.by_ref().take(VEHICLES_IN_CHUNK).collect();
            Some(chunk.map(|chunk| self.rows(&chunk, &columns)))
        });
        export::write_table(chunks, &head, options, sink)
    }

    fn rows(self, vehicles: &[Vehicle], columns: &[NamedColumn]) -> Rows {
        let subjects = vehicles.iter().flat_map(|vehicle| {
            let rows = if self == Self::Axles { vehicle.axles.len() } else { 1 };
            (0..rows).map(move |index| (vehicle, index))
        });
        let subjects: Vec<_> = subjects.collect();
        let columns = columns.iter().map(|(_, _, source)| source.cells(&subjects)).collect();
        Rows { count: subjects.len(), columns }
    }

    #[rustfmt::skip]
    fn columns(self) -> Vec<NamedColumn> {
        use CellSource::{Count, Flags, Number, Spacings, Text, Time};

        let unit = ("unit", "The unit of the channel's values", Text(|(v, _)| v.unit().map(Into::into)));
        let mut columns = vec![
            ("asset", "The monitored structure", Count(|(v, _)| v.channel.asset.0.into())),
            ("channel", "The gauge's input", Text(|(v, _)| Some(v.channel.channel.to_string()))),
        ];
        if self == Self::Axles {
            columns.extend([
                ("vehicle", "When the axle's vehicle starts", Time(|(v, _)| v.start)),
                ("axle", "Its place in the vehicle, from 1", Count(|(_, index)| index as u64 + 1)),
                ("time", "When it was over the gauge", Time(|(v, index)| v.axles[index].time)),
                ("peak", "Its peak, from the baseline", Number(|(v, index)| Some(v.axles[index].peak))),
                unit,
            ]);
            return columns;
        }
        columns.extend([
            ("start", "When the signal leaves the baseline", Time(|(v, _)| v.start)),
            ("end", "When it is back there", Time(|(v, _)| v.end)),
            ("axles", "How many axles were found", Count(|(v, _)| v.axles.len() as u64)),
            ("peak", "The largest value, from the baseline", Number(|(v, _)| Some(v.peak))),
            ("peak_time", "When that was", Time(|(v, _)| v.peak_time)),
            ("baseline", "What the gauge reads without a vehicle", Number(|(v, _)| Some(v.baseline))),
            unit,
            ("flags", "Reasons for doubt: gap, skipped, clipping, edge or long", Flags),
        ]);
        if self == Self::VehiclesWithSpeeds {
            columns.extend([
                ("speed_m_s", "The speed from the first gauge to the second", Number(|(v, _)| v.speed_m_s())),
                ("spacings_m", "The distance from each axle to the next", Spacings),
            ]);
        }
        columns
    }
}
