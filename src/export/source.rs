//! The samples or buckets of a query, in the order that its rows need them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::buckets::{Bucket, Bucketer};
use super::{Query, Shape};
use crate::archive::Archive;
use crate::archive::part::PartError;
use crate::archive::read::{Reader, Skipped};
use crate::durable::IoError;
use crate::model::{Batch, Channel, Nanos};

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
    /// Each channel that was asked for or has data, with the units of its calibrations.
    pub units: BTreeMap<Channel, BTreeSet<String>>,
    /// The time of the earliest row.
    pub origin: Nanos,
}

impl Outline {
    /// Reads the footers in the selection, and the first part of each channel. A file that cannot
    /// be read is left for the export itself to report.
    pub fn of(archive: &Archive, query: &Query) -> Result<Self, IoError> {
        let asked = query.selection.channels.iter().flatten();
        let mut units: BTreeMap<_, BTreeSet<_>> = asked.map(|&c| (c, BTreeSet::new())).collect();
        for folder in archive.folders(&query.selection)? {
            let parts = folder.parts().into_iter().flatten();
            for part in parts.filter(|part| part.overlaps(query.selection.range)) {
                let unit = part.calibration.unit.clone().filter(|unit| !unit.is_empty());
                units.entry(folder.channel.channel).or_default().extend(unit);
            }
        }
        let first_time = |reader: Reader| {
            let mut lane = Lane::new(reader.sharing_memory(usize::MAX), query.shape);
            lane.find_map(Result::ok)?.first_time()
        };
        let origin = archive.readers(&query.selection)?.into_iter().filter_map(first_time).min();
        Ok(Self { units, origin: origin.unwrap_or(0) })
    }
}

/// The content of one channel.
struct Lane {
    reader: Reader,
    bucketer: Option<Bucketer>,
    /// Whether batches are handed on in slices.
    sliced: bool,
    rest: Option<Batch>,
    has_data: bool,
    done: bool,
}

impl Lane {
    fn new(reader: Reader, Shape { wide, every, raw }: Shape) -> Self {
        let bucketer = every.map(|every| Bucketer::new(every, raw));
        Self { reader, bucketer, sliced: wide, rest: None, has_data: false, done: false }
    }

    fn next_content(&mut self) -> Result<Option<Content>, PartError> {
        while let Some(mut batch) =
            self.rest.take().map(Ok).or_else(|| self.reader.next()).transpose()?
        {
            self.has_data = true;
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
        self.next_content().transpose()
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
            lanes.any(|lane| lane.has_data && lane.reader.channel().channel == channel)
        };
        self.asked.iter().copied().filter(|&channel| !has_data(channel)).collect()
    }
}

impl Iterator for Source {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        for (lane, next) in &mut self.lanes {
            if next.is_none() && !lane.done {
                *next = lane.find_map(|read| self.skipped.note(read));
            }
            if next.is_some() && !self.by_time {
                break;
            }
        }
        let ready = self.lanes.iter_mut().filter(|(_, next)| next.is_some());
        let (lane, next) = ready.min_by_key(|(_, next)| next.as_ref().map(Content::first_time))?;
        Some(Block { channel: lane.reader.channel().channel, content: next.take()? })
    }
}
