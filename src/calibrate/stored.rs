//! What the archive has of a point, and which of its samples a new calibration is for.

use std::time::{Duration, Instant};

use super::level::longest_hole;
use super::live::PATIENCE;
use crate::archive::{Archive, Error, ErrorKind, Selection};
use crate::model::{Batch, ChannelId, Nanos, SECOND, Setup, TimeRange, now};
use crate::signal::segments::rate_of;

/// A channel with a sample this recent may still be recorded.
const RECENT: Nanos = 30 * SECOND;
const POLL: Duration = Duration::from_millis(200);

/// The rows of one channel in some range, with those of the open window.
#[derive(Default)]
pub(super) struct StoredRows {
    pub batches: Vec<Batch>,
    pub problems: Vec<Error>,
}

impl StoredRows {
    pub fn read(archive: &Archive, channel: ChannelId, range: TimeRange) -> Result<Self, Error> {
        let mut rows = Self::default();
        let readers = archive.readers(&Selection::between(channel, range))?;
        for read in readers.into_iter().flatten() {
            match read {
                Ok(batch) => rows.batches.push(batch),
                Err(error) => rows.problems.push(error.into()),
            }
        }
        Ok(rows)
    }

    pub fn have_overlap(&self) -> bool {
        self.problems.iter().any(|problem| problem.kind() == ErrorKind::Overlap)
    }
}

/// Waits for the end of a `range` that has just begun or passed, since a recorder is a moment behind.
pub(super) fn await_end(
    archive: &Archive,
    channel: ChannelId,
    range: TimeRange,
) -> Result<(), Error> {
    let (asked_at, began) = (now(), Instant::now());
    let left = range.end.saturating_add(PATIENCE.as_nanos() as Nanos) - asked_at;
    let Ok(left) = u64::try_from(left).map(Duration::from_nanos) else { return Ok(()) };
    while range.start <= asked_at && began.elapsed() < left {
        let recent = StoredRows::read(archive, channel, TimeRange::around(now(), RECENT))?;
        let Some(newest) = recent.batches.last().map(|batch| &batch.samples) else { break };
        let interval = rate_of(newest).map_or(0, |rate| rate.interval());
        let is_enough = |(time, _)| range.end - time < longest_hole(range, interval) / 2;
        if newest.last().is_some_and(is_enough) {
            break;
        }
        std::thread::sleep(POLL);
    }
    Ok(())
}

/// The times around `point` in which the channel had that sensor. They begin no earlier than the
/// calibration that it had there, since an earlier one may have been right.
pub(super) fn times_of_sensor(
    archive: &Archive,
    channel: ChannelId,
    point: TimeRange,
    setup: &Setup,
) -> Result<TimeRange, Error> {
    let mut parts = Vec::new();
    for folder in archive.through_index().folders_to_read(&Selection::of(channel))? {
        let readable = folder.parts().into_iter().flatten();
        parts.extend(readable.filter_map(|part| Some((part.span?, part.setup()))));
    }
    parts.sort_by_key(|&(span, _)| span);
    let (earlier, later) = parts.split_at(parts.partition_point(|it| it.0.start < point.end));
    let is_sensor = |other: &Setup| other.sensor.name == setup.sensor.name;
    let is_alike = |other: &Setup| is_sensor(other) && other.calibration == setup.calibration;
    let first = earlier.iter().rev().take_while(|(_, it)| is_alike(it)).last();
    let next = later.iter().find(|(_, it)| !is_sensor(it));
    Ok(TimeRange {
        start: first.map_or(point.start, |(span, _)| span.start.min(point.start)),
        end: next.map_or(Nanos::MAX, |(span, _)| span.start),
    })
}
