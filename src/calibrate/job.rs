//! Measuring the points of each channel, and making its calibration.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::tz::TimeZone;

use super::fit::{MeasuredPoint, fit};
use super::level::Level;
use super::live::Heard;
use super::refusal::{Refusal, RefusalKind};
use super::stored::{StoredRows, await_end, times_of_sensor};
use crate::archive::corrections::CorrectionLog;
use crate::archive::stream_note::WaitingWindow;
use crate::archive::{Archive, Error, ErrorKind, NamedChannels, Selection};
use crate::model::{
    Asset, Calibration, Channel, ChannelId, Nanos, Rfc3339, Setup, TimeRange, explain, significant,
};

/// A shorter point has too few quiet moments. A longer one would fill the memory.
const SHORTEST: Duration = Duration::from_secs(1);
const LONGEST: Duration = Duration::from_secs(3600);

/// What the channels truly had for a while.
#[derive(Debug, Clone, Copy)]
pub struct KnownPoint {
    pub value: f64,
    /// `None` for the present.
    pub start: Option<Nanos>,
}

pub struct CalibrateJob {
    pub points: Vec<KnownPoint>,
    /// That of each point.
    pub duration: Duration,
    /// A point of the present ends here, unless it has been [`Heard`].
    pub asked_at: Nanos,
    pub asset: Option<Asset>,
    /// Names and numbers, with commas between.
    pub channels: String,
    /// The present calibrations. A channel without one has that of its samples.
    pub configured: BTreeMap<Channel, Arc<Calibration>>,
    pub unit: Option<String>,
    pub id: Option<String>,
    /// The zone of the times in messages.
    pub zone: TimeZone,
}

pub struct Calibrated {
    pub channel: ChannelId,
    pub calibration: Calibration,
    pub present: Arc<Calibration>,
    pub points: Vec<MeasuredPoint>,
    /// The times of the stored samples that it is for too. They may have no end.
    pub times: TimeRange,
}

/// A point, and the set-up that its last sample was recorded under.
type Measured = Result<(MeasuredPoint, Setup), Refusal>;

impl CalibrateJob {
    /// Refuses what no samples could make right.
    pub fn check(&self) -> Result<(), Error> {
        match &self.points[..] {
            _ if !(SHORTEST..=LONGEST).contains(&self.duration) => {
                Err(Error::invalid_input("the duration of a point must be from 1s to 1h"))
            }
            [] => Err(Error::invalid_input("a calibration needs a point")),
            [first, rest @ ..]
                if !rest.is_empty() && rest.iter().all(|it| it.value == first.value) =>
            {
                Err(Error::invalid_input("points that all have the same value give no slope"))
            }
            _ => Ok(()),
        }
    }

    /// An answer for each channel, in order. Points of the present come from `heard` if it is
    /// given, and all others from `stored`.
    pub fn run(
        &self,
        stored: Option<&Archive>,
        heard: Option<&Heard>,
    ) -> Result<Vec<Result<Calibrated, Refusal>>, Error> {
        self.check()?;
        let channels = match heard {
            Some(heard) => self.channels_in(&heard.archive, TimeRange::ALL)?,
            None => {
                let ranges = self.points.iter().map(|point| self.range_of(point));
                let range = ranges.reduce(TimeRange::union).unwrap_or(TimeRange::ALL);
                self.channels_in(needed(stored)?, range)?
            }
        };
        channels.into_iter().map(|channel| self.calibrate(channel, stored, heard)).collect()
    }

    fn channels_in(&self, archive: &Archive, range: TimeRange) -> Result<Vec<ChannelId>, Error> {
        let NamedChannels { asset, channels, warnings } =
            NamedChannels::find(archive, &self.channels, self.asset, range)?;
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        let selection = archive.narrowed_to_one_asset(&Selection { asset, ..Selection::ALL })?;
        let empty = || format!("{} holds no samples", archive.root().display());
        let asset = selection.asset.ok_or_else(|| Error::new(ErrorKind::NotFound, empty()))?;
        if channels.is_empty() {
            return Err(Error::invalid_input("name at least one channel"));
        }
        Ok(channels.into_iter().map(|channel| ChannelId { asset, channel }).collect())
    }

    fn range_of(&self, point: &KnownPoint) -> TimeRange {
        let length = self.duration.as_nanos() as Nanos;
        let start = point.start.unwrap_or(self.asked_at - length).max(0);
        TimeRange { start, end: start.saturating_add(length) }
    }

    fn calibrate(
        &self,
        channel: ChannelId,
        stored: Option<&Archive>,
        heard: Option<&Heard>,
    ) -> Result<Result<Calibrated, Refusal>, Error> {
        let mut measured = Vec::new();
        for point in &self.points {
            let found = match heard.filter(|_| point.start.is_none()) {
                Some(heard) => self.measure_heard(heard, channel, point)?,
                None => self.measure_stored(needed(stored)?, channel, point)?,
            };
            match found {
                Ok(found) => measured.push(found),
                Err(refusal) => return Ok(Err(refusal)),
            }
        }
        measured.sort_by_key(|(point, _)| point.range);
        let (points, setups): (Vec<_>, Vec<_>) = measured.into_iter().unzip();

        let latest = &setups[setups.len() - 1].calibration;
        let present = Arc::clone(self.configured.get(&channel.channel).unwrap_or(latest));
        let calibration = match fit(&points, &present, self.unit.as_deref()) {
            Ok(fitted) => Calibration { id: self.id.clone().or(fitted.id), ..fitted },
            Err(refusal) => return Ok(Err(refusal.of(&channel.to_string()))),
        };
        let times = match stored {
            Some(archive) => times_of_sensor(archive, channel, points[0].range, &setups[0])?,
            None => TimeRange { start: points[0].range.start, ..TimeRange::ALL },
        };
        Ok(Ok(Calibrated { channel, calibration, present, points, times }))
    }

    fn measure_heard(
        &self,
        heard: &Heard,
        channel: ChannelId,
        point: &KnownPoint,
    ) -> Result<Measured, Error> {
        match heard.ranges.get(&channel) {
            Some(&range) => self.measure(&heard.archive, channel, point.value, range),
            None => {
                let cause = format!("{channel} has no samples among those that were published");
                Ok(Err(RefusalKind::NoSamples.because(cause)))
            }
        }
    }

    fn measure_stored(
        &self,
        archive: &Archive,
        channel: ChannelId,
        point: &KnownPoint,
    ) -> Result<Measured, Error> {
        let range = self.range_of(point);
        await_end(archive, channel, range)?;
        let mut measured = self.measure(archive, channel, point.value, range)?;
        if let Err(Refusal { kind: kind @ RefusalKind::NoSamples, .. }) = &mut measured {
            let selection = Selection::between(channel, range);
            if point.start.is_none() {
                *kind = RefusalKind::NotRecording;
            } else if !WaitingWindow::within(archive, &selection).is_empty() {
                *kind = RefusalKind::Waiting;
            }
        }
        Ok(measured)
    }

    fn measure(
        &self,
        archive: &Archive,
        channel: ChannelId,
        value: f64,
        range: TimeRange,
    ) -> Result<Measured, Error> {
        let start = Rfc3339(range.start).in_zone(&self.zone);
        let subject = format!("{channel}: the point {} at {start}", significant(value, 6));
        let (log, selection) = (CorrectionLog::read(archive)?, Selection::between(channel, range));
        if let Some(moved) = log.unfinished_in(&selection).next() {
            return Err(Error::new(ErrorKind::Misplaced, moved.unfinished()));
        }
        // A shunt or a test load is just what people exclude from the traffic.
        for note in log.notes().iter().filter(|note| note.touches(&selection)) {
            tracing::warn!("{subject} is measured within {}", note.sentence(&self.zone));
        }
        let rows = StoredRows::read(archive, channel, range)?;
        if rows.have_overlap() {
            return Ok(Err(RefusalKind::Overlap.because("mixes two recordings").of(&subject)));
        }
        rows.problems.iter().for_each(|problem| tracing::warn!("skipped {}", explain(problem)));
        let Level { volts, tolerance } = match Level::of(&rows.batches, range) {
            Ok(level) => level,
            Err(refusal) => return Ok(Err(refusal.of(&subject))),
        };
        let mut readings = rows.batches.iter().flat_map(|batch| batch.samples.values().iter());
        let first = readings.find(|volts| !volts.is_nan());
        if readings.all(|volts| volts.is_nan() || Some(volts) == first) {
            tracing::warn!("{subject} has no noise at all; check that the input is not stuck");
        }
        let setup = rows.batches.last().map(|batch| batch.setup()).unwrap_or_default();
        Ok(Ok((MeasuredPoint { value, range, volts, tolerance }, setup)))
    }
}

fn needed(stored: Option<&Archive>) -> Result<&Archive, Error> {
    stored.ok_or_else(|| Error::invalid_input("a point with a time needs an archive"))
}
