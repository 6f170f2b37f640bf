//! The value of a slow channel, such as a temperature, at the moment of each vehicle.

use std::collections::VecDeque;

use super::options::SlowChannel;
use crate::archive::{Error, Selection};
use crate::events::vehicle::Vehicle;
use crate::job::{Job, Notice, NoticeKind, Order};
use crate::model::{MINUTE, Nanos, Rfc3339, counted};
use crate::signal::{SignalReader, SignalRows, median};

/// So many readings on each side of a time show how often the channel is read.
const NEIGHBOURS: usize = 5;
/// A step of so many usual ones is still no outage, which allows for two missing readings.
const LONGEST_STEP: f64 = 3.5;
/// Nor is this, however fast the channel is.
const SHORT_PAUSE: Nanos = MINUTE;

/// Fills one column, for vehicles in the order of a search.
pub struct SlowColumn<'a> {
    pub slow: SlowChannel,
    /// One for each asset that is still to come.
    readers: VecDeque<SignalReader<'a>>,
    /// Those of the first reader from a little before the latest vehicle, in the column's unit.
    readings: VecDeque<(Nanos, f64)>,
    has_met_other_unit: bool,
    /// How many vehicles have no value, and the time of the first.
    unknown: Option<(u64, Nanos)>,
}

impl<'a> SlowColumn<'a> {
    /// The column has the unit of the channel's latest samples in `searched`.
    pub fn new(job: &Job, slow: &SlowChannel, searched: &Selection) -> Result<Self, Error> {
        let selection = slow.around(searched);
        let mut latest = None;
        for folder in job.archive.through_index().folders_to_read(&selection)?.iter().rev() {
            let parts = folder.parts().into_iter().flatten();
            let parts = parts.filter(|part| part.overlaps(selection.range));
            let ranked = parts.filter_map(|part| {
                let start = part.span?.start;
                Some(((start < searched.range.end, start), part.setup().calibration))
            });
            latest = ranked.chain(latest).max_by_key(|&(rank, _)| rank);
            if matches!(latest, Some(((true, _), _))) {
                break;
            }
        }
        if latest.is_none() {
            job.notice(Notice::absent(slow.channel));
        }
        let unit = latest.and_then(|(_, it)| it.known_unit().map(str::to_owned));
        Ok(Self {
            slow: SlowChannel { unit, ..slow.clone() },
            readers: VecDeque::new(),
            readings: VecDeque::new(),
            has_met_other_unit: false,
            unknown: None,
        })
    }

    /// Begins to read for the vehicles of `job`.
    pub fn open(&mut self, job: &Job<'a>) -> Result<(), Error> {
        let selection = self.slow.around(&job.selection);
        let own = Job::new(&job.archive, Order { selection, ..Order::clone(job) });
        self.readers = SignalReader::all_of(&own, own.selection.range, None)?.into();
        self.readings.clear();
        Ok(())
    }

    pub fn value_for(&mut self, vehicle: &Vehicle) -> Option<f64> {
        let value = self
            .read_for(vehicle)
            .and_then(|()| interpolate(self.readings.make_contiguous(), vehicle.peak_time));
        if value.is_none() {
            self.unknown.get_or_insert((0, vehicle.peak_time)).0 += 1;
        }
        value
    }

    /// `None` if the vehicle's asset lacks the channel.
    fn read_for(&mut self, vehicle: &Vehicle) -> Option<()> {
        let asset = self.slow.asset.unwrap_or(vehicle.channel.asset);
        while self.readers.pop_front_if(|reader| reader.channel().asset < asset).is_some() {
            self.readings.clear();
        }
        let reader = self.readers.front_mut().filter(|reader| reader.channel().asset == asset)?;
        loop {
            // No later vehicle peaks before this one starts.
            let earlier = self.readings.partition_point(|&(time, _)| time < vehicle.start);
            self.readings.drain(..earlier.saturating_sub(NEIGHBOURS));
            let last_needed = self.readings.iter().nth_back(NEIGHBOURS - 1);
            if last_needed.is_some_and(|&(time, _)| time > vehicle.peak_time) {
                return Some(());
            }
            let Some(SignalRows::Raw(batch)) = reader.next() else { return Some(()) };
            if batch.calibration.known_unit() != self.slow.unit.as_deref() {
                self.has_met_other_unit = true;
                continue;
            }
            let values = batch.samples.iter().map(|(time, it)| (time, batch.calibration.apply(it)));
            self.readings.extend(values.filter(|(_, value)| value.is_finite()));
        }
    }

    /// Says how many vehicles have no value.
    pub fn finish(&self, job: &Job) {
        let Some((count, first)) = self.unknown else { return };
        let SlowChannel { heading, channel, unit, .. } = &self.slow;
        let (rows, first) = (counted(count, "vehicle"), Rfc3339(first).in_zone(&job.zone));
        let lack = format!("{heading:?} is empty for {rows}, the first at {first}");
        let notice = if self.has_met_other_unit {
            let unit = unit.as_deref().unwrap_or_default();
            let cause = format!("the column is in {unit:?}, and {channel} has another unit too");
            Notice::attention(NoticeKind::UnitChanges, format!("{lack}: {cause}"))
        } else {
            let cause = format!("{channel} has no readings close by on both sides");
            Notice::warning(NoticeKind::NoReading, format!("{lack}: {cause}"))
        };
        job.notice(notice.about(*channel));
    }
}

/// The straight line between the readings on each side of `time`, unless an outage parts them.
fn interpolate(readings: &[(Nanos, f64)], time: Nanos) -> Option<f64> {
    let next = readings.partition_point(|&(at, _)| at < time);
    let &(end, last) = readings.get(next)?;
    if end == time {
        return Some(last);
    }
    let &(start, first) = readings.get(next.checked_sub(1)?)?;
    let near = &readings[next.saturating_sub(NEIGHBOURS)..readings.len().min(next + NEIGHBOURS)];
    let is_in_reach = |at: Nanos| (at - time).abs() <= SlowChannel::REACH;
    let steps = near.array_windows().map(|[a, b]| (a.0, b.0));
    let others = steps.filter(|&(from, to)| from != start && is_in_reach(from) && is_in_reach(to));
    let usual = median(others.map(|(from, to)| (to - from) as f64));
    let step = end - start;
    let is_usual = usual.is_none_or(|usual| step as f64 <= LONGEST_STEP * usual);
    let share = (time - start) as f64 / step as f64;
    (step <= SHORT_PAUSE || step <= SlowChannel::REACH && is_usual)
        .then_some(first + (last - first) * share)
}

#[test]
fn a_value_lies_between_its_neighbours_but_not_across_an_outage() {
    let at = |minutes: &[Nanos], minute: Nanos| {
        let readings = Vec::from_iter(minutes.iter().map(|&it| (it * MINUTE, 2.0 * it as f64)));
        interpolate(&readings, minute * MINUTE)
    };
    let logger = [10, 20, 30, 60, 70, 80, 120, 130];
    let values = [9, 10, 15, 45, 81, 120, 130, 131].map(|minute| at(&logger, minute));
    assert_eq!(
        values,
        [None, Some(20.0), Some(30.0), Some(90.0), None, Some(240.0), Some(260.0), None]
    );
    assert_eq!([at(&[0, 60], 15), at(&[0, 240], 120)], [Some(30.0), None]);
}
