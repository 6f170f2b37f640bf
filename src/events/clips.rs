//! A folder for each vehicle, with its samples, a picture and a description.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::options::SearchOptions;
use super::search;
use super::sightings::Sightings;
use super::table::{VehicleRow, axle_table, vehicle_table};
use super::vehicle::Vehicle;
use crate::archive::Error;
use crate::durable::Disk;
use crate::export::{self, Block, Content, ExportOptions, Outline, Table, TableMetadata};
use crate::inspect::plot::{Figure, PlotFormat, PlotOptions, svg};
use crate::job::{Choices, Job};
use crate::model::{ChannelId, Nanos, Rate, Rfc3339, SECOND, TimeRange, timestamp};
use crate::signal::SignalReader;
use crate::signal::filter::{FilteredBatch, skipped_at};

const DESCRIPTION_VERSION: u32 = 1;
/// What a clip has before and after its vehicle.
const MARGIN: Nanos = SECOND / 2;
const PICTURE_WIDTH: usize = 1000;

/// Reads the channels a second time, behind the search, so that it has the same filtered values.
pub(super) struct ClipWriter<'a> {
    folder: PathBuf,
    job: Job<'a>,
    options: SearchOptions,
    signals: VecDeque<RecentSignal<'a>>,
    sightings: Sightings,
    /// The rows of the vehicles that wait among the sightings.
    rows: BTreeMap<(ChannelId, Nanos), VehicleRow>,
    written: u64,
}

struct RecentSignal<'a> {
    reader: SignalReader<'a>,
    recent: VecDeque<FilteredBatch>,
}

impl RecentSignal<'_> {
    /// No later call may ask for earlier rows.
    fn rows_in(&mut self, range: TimeRange) -> Vec<FilteredBatch> {
        let end_of = |batch: &FilteredBatch| batch.raw.samples.span().map_or(0, |span| span.end);
        loop {
            while self.recent.pop_front_if(|batch| end_of(batch) <= range.start).is_some() {}
            if self.recent.back().is_some_and(|batch| end_of(batch) >= range.end) {
                break;
            }
            let Some(batch) = self.reader.next_filtered() else { break };
            self.recent.push_back(batch);
        }
        let batches = self.recent.iter().map(|batch| batch.within(range));
        batches.filter(|batch| !batch.raw.samples.is_empty()).collect()
    }
}

impl<'a> ClipWriter<'a> {
    /// Creates `folder` if it is missing.
    pub fn new(job: &Job<'a>, options: &SearchOptions, folder: &Path) -> Result<Self, Error> {
        Disk::default().create_dirs(folder, folder)?;
        let readers = search::readers(job, options)?.into_iter();
        let signals =
            readers.map(|reader| RecentSignal { reader, recent: VecDeque::new() }).collect();
        Ok(Self {
            folder: folder.to_owned(),
            job: job.clone(),
            options: options.clone(),
            signals,
            sightings: Sightings::new(options),
            rows: BTreeMap::new(),
            written: 0,
        })
    }

    /// Takes vehicles in the order of a search. One that has several rows is described by the first.
    pub fn add(&mut self, row: &VehicleRow) -> Result<(), Error> {
        if let Entry::Vacant(entry) = self.rows.entry((row.vehicle.channel, row.vehicle.start)) {
            self.sightings.add(entry.insert(row.clone()).vehicle.clone());
        }
        while let Some(rows) = self.sightings.take_complete() {
            self.write_clip(&rows)?;
        }
        Ok(())
    }

    /// Returns how many clips there are.
    pub fn finish(&mut self) -> Result<u64, Error> {
        while let Some(rows) = self.sightings.take_earliest() {
            self.write_clip(&rows)?;
        }
        Ok(self.written)
    }

    /// `rows` are what the channels saw of one vehicle.
    fn write_clip(&mut self, rows: &[Vehicle]) -> Result<(), Error> {
        let Some(span) = rows.iter().map(Vehicle::span).reduce(TimeRange::union) else {
            return Ok(());
        };
        let (asset, range) = (rows[0].channel.asset, span.widened(MARGIN, MARGIN));
        while self.signals.pop_front_if(|signal| signal.reader.channel().asset < asset).is_some() {}
        let of_asset = self.signals.iter_mut().take_while(|it| it.reader.channel().asset == asset);
        let mut channels: Vec<_> =
            of_asset.map(|it| (it.reader.channel(), it.rows_in(range))).collect();
        channels.retain(|(_, batches)| !batches.is_empty());
        self.job.check()?;

        let description = format!("{:#}\n", self.description(rows, range, &channels)?);
        let files = [
            ("samples.csv", self.samples(&channels)?),
            ("plot.svg", self.picture(rows, range, &channels).into_bytes()),
            // The last, so that a folder which has it is whole.
            ("vehicle.json", description.into_bytes()),
        ];
        let start = timestamp(span.start).strftime("%Y%m%dT%H%M%S%.6fZ");
        let folder = self.folder.join(format!("{asset}-{start}"));
        let disk = Disk::default();
        disk.create_dirs(&self.folder, &folder)?;
        files.iter().try_for_each(|(name, content)| disk.replace(&folder.join(name), content))?;
        for vehicle in rows {
            self.rows.remove(&(vehicle.channel, vehicle.start));
        }
        self.written += 1;
        Ok(())
    }

    fn samples(&self, channels: &[(ChannelId, Vec<FilteredBatch>)]) -> Result<Vec<u8>, Error> {
        let blocks = channels.iter().flat_map(|(id, batches)| {
            let contents = batches.iter().cloned().map(Content::Filtered);
            contents.map(|content| Ok(Block { channel: id.channel, content }))
        });
        let filters = Some(self.options.filters.clone());
        let options =
            ExportOptions { filters, zone: self.job.zone.clone(), ..ExportOptions::default() };
        let mut csv = Vec::new();
        export::table(blocks, &Outline::default(), &options).write(&options, &mut csv)?;
        Ok(csv)
    }

    fn picture(
        &self,
        rows: &[Vehicle],
        range: TimeRange,
        channels: &[(ChannelId, Vec<FilteredBatch>)],
    ) -> String {
        let mut figure = Figure::new(range, svg::columns(PICTURE_WIDTH));
        let choices = Choices::default();
        for (channel, batches) in channels {
            for batch in batches {
                choices.update(*channel, |log| batch.count_choice_in(log));
            }
            figure.add_channel(*channel, batches.iter().cloned().map(FilteredBatch::into_batch));
        }
        rows.iter().for_each(|vehicle| vehicle.mark_in(&mut figure));
        figure.mark_notes(&self.job.monitor.notes.all());
        figure.state_filters(&self.options.filters, &choices.in_words(&self.job.zone), &[]);
        figure.render(
            &PlotOptions { format: PlotFormat::Svg, ..PlotOptions::default() },
            &self.job.zone,
        )
    }

    fn description(
        &self,
        rows: &[Vehicle],
        range: TimeRange,
        channels: &[(ChannelId, Vec<FilteredBatch>)],
    ) -> Result<Value, Error> {
        let sightings = rows.iter().map(|vehicle| self.sighting(vehicle));
        let time = |time| Rfc3339(time).in_zone(&self.job.zone);
        let own_pair = rows.iter().find_map(|row| self.options.pair_from(row.channel.channel));
        let pair = own_pair.or(self.options.pairs.first().copied());
        let mut notes = self.job.monitor.notes.all();
        notes.retain(|it| it.times.overlaps(range) && channels.iter().any(|&(id, _)| it.is_on(id)));
        let notes = notes.iter().map(|note| {
            let (start, end) = (note.start().map(time), note.end().map(time));
            json!({"id": note.id, "kind": note.kind(), "channels": note.channels, "start": start, "end": end, "text": note.text})
        });
        Ok(json!({
            "version": DESCRIPTION_VERSION,
            "asset": rows[0].channel.asset,
            "start": time(range.start),
            "end": time(range.end - 1),
            "vehicles": sightings.collect::<Result<Vec<_>, _>>()?,
            "channels": Vec::from_iter(channels.iter().map(|(id, batches)| self.channel_description(*id, batches))),
            "notes": Vec::from_iter(notes),
            "settings": {
                "threshold": self.options.threshold,
                "join_s": self.options.join.map(|join| join as f64 / 1e9),
                "baseline_s": self.options.baseline as f64 / 1e9,
                "pair": pair.map(|pair| [pair.first, pair.second]),
                "spacing_m": pair.map(|pair| pair.metres_apart),
            },
        }))
    }

    /// A vehicle's row in the report, with the rows of its axles.
    fn sighting(&self, vehicle: &Vehicle) -> Result<Map<String, Value>, Error> {
        let only = || std::iter::once(Ok(self.rows[&(vehicle.channel, vehicle.start)].clone()));
        let vehicle =
            self.json_rows(vehicle_table(only(), &self.options, TableMetadata::default()))?;
        let axles = self.json_rows(axle_table(only(), &self.options, TableMetadata::default()))?;
        Ok(vehicle.into_iter().flatten().chain([("axle_details".into(), json!(axles))]).collect())
    }

    fn json_rows(&self, mut table: Table<'_>) -> Result<Vec<Map<String, Value>>, Error> {
        let mut rows = Vec::new();
        table.for_each_row(|row| {
            rows.push(row.to_json(&self.job.zone));
            Ok(())
        })?;
        Ok(rows)
    }

    /// `batches` has at least one.
    fn channel_description(&self, id: ChannelId, batches: &[FilteredBatch]) -> Value {
        let (first, stated) = (&batches[0].raw, self.options.filters.of(id.channel));
        let mut used =
            Vec::from_iter(batches.iter().map(|it| it.chosen.as_deref().unwrap_or(stated)));
        used.dedup();
        let filters = used[0];
        let rate_hz = batches[0].segment.rate.map(Rate::nominal_hz);
        let mut calibrations: Vec<_> = batches.iter().map(|batch| &batch.raw.calibration).collect();
        calibrations.dedup();
        let skipped = rate_hz.iter().flat_map(|&rate_hz| skipped_at(filters, rate_hz));
        json!({
            "channel": id.channel,
            "name": first.sensor.name,
            "site": first.sensor.site,
            "box": first.sensor.box_id,
            "unit": first.calibration.known_unit(),
            "range_v": first.sensor.range,
            "rate_hz": rate_hz,
            "calibration": first.calibration,
            "later_calibrations": calibrations[1..],
            "filters": filters,
            "later_filters": used[1..],
            "filters_skipped": Vec::from_iter(skipped.map(|it| it.to_string())),
        })
    }
}
