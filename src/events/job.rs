//! A search as a job: its vehicles or their counts as a table, and their clips on the way.

use std::collections::BTreeSet;
use std::iter;

use super::clips::ClipWriter;
use super::options::SearchOptions;
use super::report::{Counts, NearestVehicles, SlowColumn, WantedTimes, count_table};
use super::search::{SearchItem, VehicleSearch};
use super::table::{VehicleRow, axle_table, vehicle_table};
use super::vehicle::Vehicle;
use crate::archive::{Error, NamedChannels, Selection};
use crate::export::{Table, TableMetadata};
use crate::job::{Concern, Job, Notice, NoticeKind};
use crate::model::{Nanos, TimeRange, counted};
use crate::signal::BucketGrid;

type VehicleRows<'a> = Box<dyn Iterator<Item = Result<VehicleRow, Error>> + Send + 'a>;

pub fn vehicles<'a>(job: &Job<'a>, options: &SearchOptions) -> Result<Table<'a>, Error> {
    let (reporter, metadata) = Reporter::new(job, options)?;
    let options = reporter.options.clone();
    match options.report.grid(&job.zone)? {
        Some(grid) => reporter.counts(grid, metadata),
        None => Ok(vehicle_table(reporter.rows()?, &options, metadata)),
    }
}

pub fn axles<'a>(job: &Job<'a>, options: &SearchOptions) -> Result<Table<'a>, Error> {
    if options.report.every.is_some() {
        return Err(Error::invalid_input("counts have no row for each axle"));
    }
    let (reporter, metadata) = Reporter::new(job, options)?;
    let options = reporter.options.clone();
    Ok(axle_table(reporter.rows()?, &options, metadata))
}

/// Makes a row of each vehicle that it is given, and writes its clip.
struct Reporter<'a> {
    job: Job<'a>,
    options: SearchOptions,
    slow_columns: Vec<SlowColumn<'a>>,
    clips: Option<ClipWriter<'a>>,
    clips_written: u64,
}

impl<'a> Reporter<'a> {
    fn new(job: &Job<'a>, options: &SearchOptions) -> Result<(Self, TableMetadata), Error> {
        options.check()?;
        let ranges = options.searched_ranges(job.selection.range);
        let range = ranges.into_iter().reduce(TimeRange::union).unwrap_or(job.selection.range);
        let searched = Selection { range, ..job.selection.clone() };
        let mut options = options.with_slow_channels_found(searched.asset, |name, asset| {
            let named = NamedChannels::find(&job.archive, name, asset, range)?;
            for warning in &named.warnings {
                job.notice(Notice::warning(NoticeKind::UnclearName, warning));
            }
            Ok(named)
        })?;
        let metadata = VehicleSearch::new(&job.during(range), &options)?.metadata();

        set_slow_channels_aside(job, &options, &searched)?;
        let slow_columns = options.report.slow.iter().map(|it| SlowColumn::new(job, it, &searched));
        let slow_columns = slow_columns.collect::<Result<Vec<_>, _>>()?;
        options.report.slow = slow_columns.iter().map(|column| column.slow.clone()).collect();
        Ok((
            Self { job: job.clone(), options, slow_columns, clips: None, clips_written: 0 },
            metadata,
        ))
    }

    /// Begins to search `part`, which is the job or some of its times.
    fn search(&mut self, part: &Job<'a>) -> Result<VehicleSearch<'a>, Error> {
        self.finish_clips()?;
        let search = VehicleSearch::new(part, &self.options)?;
        let new_clips = |folder| ClipWriter::new(&part.unheard(), &search.options, folder);
        self.clips = self.options.clips.as_deref().map(new_clips).transpose()?;
        self.slow_columns.iter_mut().try_for_each(|column| column.open(part))?;
        Ok(search)
    }

    fn row(&mut self, vehicle: Vehicle, at: Option<Nanos>) -> Result<VehicleRow, Error> {
        let slow_values = self.slow_columns.iter_mut().map(|it| it.value_for(&vehicle)).collect();
        let row = VehicleRow { vehicle, at, slow_values };
        self.clips.iter_mut().try_for_each(|clips| clips.add(&row))?;
        Ok(row)
    }

    fn finish_clips(&mut self) -> Result<(), Error> {
        self.clips_written += self.clips.take().map_or(Ok(0), |mut clips| clips.finish())?;
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Error> {
        self.job.check()?;
        self.finish_clips()?;
        if let Some(folder) = &self.options.clips {
            let written = counted(self.clips_written, "clip");
            self.job.notice(Notice::summary(format!("wrote {written} to {}", folder.display())));
        }
        self.slow_columns.iter().for_each(|column| column.finish(&self.job));
        Ok(())
    }

    fn rows(mut self) -> Result<VehicleRows<'a>, Error> {
        if let Some(wanted) = self.options.report.at.clone() {
            let rows = iter::once_with(move || self.nearest_rows(&wanted));
            return Ok(Box::new(rows.flat_map(each_of)));
        }
        let (job, report) = (self.job.clone(), self.options.report.clone());
        let kept = self.search(&job)?.filter(move |vehicle| report.keeps(vehicle));
        let mut vehicles = job.results(Concern::Samples, kept);
        let mut next = move || match vehicles.next().transpose()? {
            Some(vehicle) => self.row(vehicle, None).map(Some),
            None => self.finish().map(|()| None),
        };
        Ok(Box::new(iter::from_fn(move || next().transpose())))
    }

    /// Searches only around the times.
    fn nearest_rows(&mut self, wanted: &WantedTimes) -> Result<Vec<VehicleRow>, Error> {
        let (job, mut nearest, mut rows) = (self.job.clone(), NearestVehicles::new(wanted), vec![]);
        let ranges = self.options.searched_ranges(job.selection.range);
        let mut progress = job.monitor.add_share();
        for (done, &range) in (1..).zip(&ranges) {
            let part = job.during(range);
            let mut search = self.search(&part)?;
            while let Some(item) = search.next_item() {
                match item {
                    SearchItem::Vehicle(it) if self.options.report.keeps(&it) => nearest.add(&it),
                    SearchItem::Vehicle(_) => {}
                    SearchItem::Progress(it) => {
                        it.recorded.iter().for_each(|it| nearest.add_recorded(it));
                    }
                }
            }
            job.check()?;
            for (vehicle, at) in nearest.take(&job) {
                rows.push(self.row(vehicle, Some(at))?);
            }
            // A tally of the vehicles around each time would only bury the other notices.
            let notices = part.monitor.notices.take().into_iter();
            notices.filter(|it| it.kind() != NoticeKind::Summary).for_each(|it| job.notice(it));
            progress.reach(f64::from(done) / ranges.len() as f64);
        }
        nearest.notice_missed(&job);
        job.conclude(Concern::Samples)?;
        self.finish()?;
        rows.sort_by_key(|row| row.vehicle.channel.asset);
        Ok(rows)
    }

    fn counts(mut self, grid: BucketGrid, metadata: TableMetadata) -> Result<Table<'a>, Error> {
        let job = self.job.clone();
        let mut counts = Counts::new(grid, job.selection.range, &self.options);
        let mut search = self.search(&job)?;
        let mut items = job.results(Concern::Samples, iter::from_fn(move || search.next_item()));
        let mut next_rows = move || loop {
            match items.next().transpose()? {
                Some(SearchItem::Vehicle(vehicle)) => {
                    if counts.has_place_for(&vehicle) && self.options.report.keeps(&vehicle) {
                        counts.add(&self.row(vehicle, None)?.vehicle);
                    }
                }
                Some(SearchItem::Progress(progress)) => return Ok(Some(counts.advance(&progress))),
                None => return self.finish().map(|()| None),
            }
        };
        let rows = iter::from_fn(move || next_rows().transpose());
        Ok(count_table(rows.flat_map(each_of), metadata))
    }
}

/// Refuses a slow channel that is needed as a gauge. One that is merely selected is not missed.
fn set_slow_channels_aside(
    job: &Job,
    options: &SearchOptions,
    searched: &Selection,
) -> Result<(), Error> {
    if options.report.with.is_empty() {
        return Ok(());
    }
    // A gauge of another asset may have the same number.
    let ids = job.archive.folders_to_read(searched)?.into_iter().map(|folder| folder.channel);
    let (gauges, slow): (BTreeSet<_>, BTreeSet<_>) = ids.partition(|&id| options.searches(id));
    let mut only_slow = BTreeSet::from_iter(slow.iter().map(|id| id.channel));
    only_slow.retain(|&channel| gauges.iter().all(|id| id.channel != channel));
    if let Some(channel) = options.paired_channels().find(|it| only_slow.contains(it)) {
        let refusal = format!("{channel} cannot be both a slow channel and a gauge of a pair");
        return Err(Error::invalid_input(refusal));
    }
    let Some(selected) = &searched.channels else { return Ok(()) };
    if selected.is_subset(&only_slow) {
        return Err(Error::invalid_input(
            "a slow channel is not searched, and no other is selected",
        ));
    }
    only_slow.into_iter().for_each(|channel| job.found_samples_of(channel));
    Ok(())
}

fn each_of<T>(rows: Result<Vec<T>, Error>) -> Vec<Result<T, Error>> {
    rows.map_or_else(|error| vec![Err(error)], |rows| rows.into_iter().map(Ok).collect())
}
