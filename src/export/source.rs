//! The samples or buckets of a query, in the order that its rows need them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::buckets::{Bucket, Bucketer};
use super::{Query, Shape};
use crate::archive::Archive;
use crate::archive::part::PartError;
use crate::archive::read::{Reader, Skipped};
use crate::durable::IoError;
use crate::model::{Batch, Calibration, Channel, Nanos, Rfc3339};

/// How far one channel runs ahead of the others in a wide export.
const BLOCK_ROWS: usize = 1 << 15;
const BLOCK_BUCKETS: usize = 1 << 12;

/// A stretch of one channel, never empty.
///
/// Blocks come channel by channel or, for a wide export, by their first time.
#[derive(Debug, Clone)]
pub struct Block {
    pub channel: Channel,
    pub content: Content,
}

#[derive(Debug, Clone)]
pub enum Content {
    Samples(Batch),
    Buckets(Vec<Bucket>),
}

impl Content {
    pub fn first_time(&self) -> Option<Nanos> {
        match self {
            Self::Samples(batch) => batch.samples.first().map(|(time, _)| time),
            Self::Buckets(buckets) => buckets.first().map(|bucket| bucket.start),
        }
    }
}

/// What must be known before the first row is written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// Each channel that was asked for or may have data, with the units of its calibrations.
    pub units: BTreeMap<Channel, BTreeSet<String>>,
    /// The time of the earliest row.
    pub origin: Nanos,
}

impl Outline {
    /// Reads the footers in the selection, and the first part of each channel. A file that cannot
    /// be read is left for the export itself to report.
    pub fn of(archive: &Archive, query: &Query) -> Result<Self, IoError> {
        let first_time = |reader: Reader| {
            let lane = Lane::new(reader.sharing_memory(usize::MAX), query.shape);
            Lane { mixes_units: false, ..lane }.find_map(Result::ok)?.first_time()
        };
        let origin = archive.readers(&query.selection)?.into_iter().filter_map(first_time).min();
        Ok(Self { origin: origin.unwrap_or(0), ..Self::without_origin(archive, query)? })
    }

    /// Reads only the footers, which is enough unless times are elapsed.
    pub fn without_origin(archive: &Archive, query: &Query) -> Result<Self, IoError> {
        let asked = query.selection.channels.iter().flatten();
        let mut units: BTreeMap<_, BTreeSet<_>> = asked.map(|&c| (c, BTreeSet::new())).collect();
        let mut unstated = BTreeSet::new();
        for folder in archive.folders_to_read(&query.selection)? {
            let channel = folder.channel.channel;
            for part in folder.parts() {
                let calibration = match &part {
                    Ok(part) if part.overlaps(query.selection.range) => &part.calibration,
                    Ok(_) => continue,
                    // It may be readable by the time that its rows are due, and they need a column.
                    Err(_) => {
                        units.entry(channel).or_default();
                        continue;
                    }
                };
                let stated = calibration.unit.clone().filter(|unit| !unit.trim().is_empty());
                unstated
                    .extend(stated.is_none().then(|| (channel, unit_name(calibration).to_owned())));
                units.entry(channel).or_default().extend(stated);
            }
        }
        // A unit that holds for only some of the rows must not head them all.
        for (channel, unit) in unstated {
            if let Some(stated) = units.get_mut(&channel).filter(|stated| !stated.is_empty()) {
                stated.insert(unit);
            }
        }
        Ok(Self { units, origin: 0 })
    }
}

fn unit_name(calibration: &Calibration) -> &str {
    calibration.known_unit().unwrap_or("unknown")
}

/// The content of one channel.
struct Lane {
    reader: Reader,
    bucketer: Option<Bucketer>,
    /// Whether batches are handed on in slices.
    sliced: bool,
    rest: Option<Batch>,
    mixes_units: bool,
    /// The calibration of the latest batch.
    latest: Option<Arc<Calibration>>,
    has_given_content: bool,
    done: bool,
}

impl Lane {
    fn new(reader: Reader, shape @ Shape { wide, every, raw }: Shape) -> Self {
        let bucketer = every.map(|every| Bucketer::new(every, raw));
        let mixes_units = shape.mixes_units();
        Self {
            reader,
            bucketer,
            sliced: wide,
            rest: None,
            mixes_units,
            latest: None,
            has_given_content: false,
            done: false,
        }
    }

    fn note_calibration(&mut self, batch: &Batch) {
        let (channel, unit) = (self.reader.channel().channel, unit_name(&batch.calibration));
        if let Some(before) = self.latest.replace(Arc::clone(&batch.calibration))
            && let Some((time, _)) = batch.samples.first()
            && self.mixes_units
            && unit_name(&before) != unit
        {
            tracing::warn!("the unit of {channel} changes to {unit:?} at {}", Rfc3339(time));
        }
    }

    fn next_content(&mut self) -> Result<Option<Content>, PartError> {
        while let Some(mut batch) =
            self.rest.take().map(Ok).or_else(|| self.reader.next()).transpose()?
        {
            self.note_calibration(&batch);
            let content = match &mut self.bucketer {
                Some(bucketer) => Content::Buckets(bucketer.take_from(&mut batch, BLOCK_BUCKETS)),
                None if !self.sliced => return Ok(Some(Content::Samples(batch))),
                None => {
                    let mut samples = batch.samples.take_front(batch.samples.len().min(BLOCK_ROWS));
                    if batch.samples.is_empty() {
                        // All channels reach their next part at once. Let go of this one first.
                        samples = samples.detached();
                    }
                    Content::Samples(Batch { samples, ..batch.clone() })
                }
            };
            self.rest = Some(batch).filter(|rest| !rest.samples.is_empty());
            if content.first_time().is_some() {
                return Ok(Some(content));
            }
        }
        self.done = true;
        let last = self.bucketer.take().and_then(Bucketer::finish);
        Ok(last.map(|bucket| Content::Buckets(vec![bucket])))
    }
}

impl Iterator for Lane {
    type Item = Result<Content, PartError>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.next_content().transpose();
        self.has_given_content |= matches!(next, Some(Ok(_)));
        next
    }
}

/// The blocks of a query on an archive of this machine. It logs and skips files that are unusable.
pub struct Source {
    /// Each with the content that it will give next, if that has been read.
    lanes: Vec<(Lane, Option<Content>)>,
    by_time: bool,
    asked: BTreeSet<Channel>,
    pub skipped: Skipped,
}

impl Source {
    pub fn new(archive: &Archive, Query { selection, shape }: &Query) -> Result<Self, IoError> {
        let readers = archive.readers(selection)?;
        let side_by_side = if shape.wide { readers.len() } else { 1 };
        let lane = |reader: Reader| (Lane::new(reader.sharing_memory(side_by_side), *shape), None);
        Ok(Self {
            lanes: readers.into_iter().map(lane).collect(),
            by_time: shape.wide,
            asked: selection.channels.clone().unwrap_or_default(),
            skipped: Skipped::default(),
        })
    }

    /// Roughly the share that has been read, in thousandths.
    pub fn permille(&self) -> u64 {
        let shares = self.lanes.iter().map(|(lane, _)| lane.reader.progress());
        (1000.0 * shares.sum::<f64>() / self.lanes.len() as f64) as u64
    }

    /// Once it has ended: the channels that were asked for by number and had no samples.
    pub fn missing_channels(&self) -> Vec<Channel> {
        let has_data = |channel: Channel| {
            let mut lanes = self.lanes.iter().map(|(lane, _)| lane);
            lanes.any(|lane| lane.latest.is_some() && lane.reader.channel().channel == channel)
        };
        self.asked.iter().copied().filter(|&channel| !has_data(channel)).collect()
    }

    /// Once it has ended: the channels that had samples but gave no bucket, as all were NaN.
    pub fn nan_channels(&self) -> Vec<Channel> {
        let lanes = self.lanes.iter().map(|(lane, _)| lane);
        let left_out = lanes.filter(|lane| lane.latest.is_some() && !lane.has_given_content);
        left_out.map(|lane| lane.reader.channel().channel).collect()
    }
}

impl Iterator for Source {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        let mut lanes = self.lanes.iter_mut();
        while let Some((lane, next)) = lanes.next() {
            if next.is_none() && !lane.done {
                *next = lane.find_map(|read| self.skipped.note(read));
            }
            if next.is_some() && !self.by_time {
                if let Some((following, _)) = lanes.next().filter(|_| lane.reader.is_winding_down())
                {
                    following.reader.warm_up();
                }
                break;
            }
        }
        let ready = self.lanes.iter_mut().filter(|(_, next)| next.is_some());
        let (lane, next) = ready.min_by_key(|(_, next)| next.as_ref().map(Content::first_time))?;
        Some(Block { channel: lane.reader.channel().channel, content: next.take()? })
    }
}
