//! A selection read into blocks of samples or buckets, in the order that an export's rows need.

use std::collections::VecDeque;

use super::options::{BlockOptions, RowLayout};
use crate::archive::Error;
use crate::archive::part::Part;
use crate::job::{Job, Notice, NoticeKind};
use crate::model::{Batch, Calibration, Channel, MINUTE, Nanos, Rfc3339};
use crate::signal::filter::FilteredBatch;
use crate::signal::{
    Bucket, BucketGrid, Bucketer, CalibratedMinute, Signal, SignalReader, SignalRows,
};

/// How far one channel runs ahead of the others in a wide export.
const BLOCK_ROWS: usize = 1 << 15;
const BLOCK_BUCKETS: usize = 1 << 12;
/// Where two recordings take turns, the unit can change with every row.
const MOST_NAMED_CHANGES: usize = 10;

pub(super) fn unit_name(calibration: &Calibration) -> &str {
    calibration.known_unit().unwrap_or("unknown")
}

/// Gives the blocks channel by channel or, for a wide export, by their first time.
pub(super) struct BlockSource<'a> {
    /// The channels that have not ended, each with its next content if that has been read.
    channels: VecDeque<(ChannelContent<'a>, Option<Content>)>,
    by_time: bool,
}

impl<'a> BlockSource<'a> {
    pub fn new(job: &Job<'a>, options: BlockOptions) -> Result<Self, Error> {
        let channels = ChannelContent::all_of(job, options)?.into_iter();
        Ok(Self { channels: channels.map(|it| (it, None)).collect(), by_time: options.layout.wide })
    }

    fn earliest(&mut self) -> Option<Block> {
        self.channels.retain_mut(|(channel, upcoming)| {
            *upcoming = upcoming.take().or_else(|| channel.next());
            upcoming.is_some()
        });
        let first_time = |upcoming: &Option<Content>| upcoming.as_ref().map(Content::first_time);
        let (channel, upcoming) = self.channels.iter_mut().min_by_key(|it| first_time(&it.1))?;
        Some(Block { channel: channel.channel(), content: upcoming.take()? })
    }

    fn of_first_channel(&mut self) -> Option<Block> {
        loop {
            let (first, _) = self.channels.front_mut()?;
            let Some(content) = first.next() else {
                self.channels.pop_front();
                continue;
            };
            let (channel, is_winding_down) =
                (first.channel(), first.reader.parts.is_winding_down());
            if is_winding_down && let Some((following, _)) = self.channels.get_mut(1) {
                following.reader.parts.warm_up();
            }
            return Some(Block { channel, content });
        }
    }
}

impl Iterator for BlockSource<'_> {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        if self.by_time { self.earliest() } else { self.of_first_channel() }
    }
}

/// One channel's samples or buckets.
pub(super) struct ChannelContent<'a> {
    job: Job<'a>,
    reader: SignalReader<'a>,
    layout: RowLayout,
    bucketer: Option<Bucketer>,
    /// What is left of the latest batch, to be handed on in slices.
    unsliced: Option<Batch>,
    /// What is left of the latest batch, to be summed up.
    unbucketed: Option<Signal>,
    latest_unit: Option<String>,
    unit_changes: usize,
    has_given_content: bool,
}

impl<'a> ChannelContent<'a> {
    /// One for each channel that may have samples in the selection.
    pub fn all_of(job: &Job<'a>, options: BlockOptions) -> Result<Vec<Self>, Error> {
        let (layout, grid) = (options.layout, options.grid(&job.zone)?);
        let readers = if layout.wide { SignalReader::side_by_side } else { SignalReader::all_of };
        let content = |reader: SignalReader<'a>| Self {
            reader: match grid.clone().filter(|grid| grid.every() % MINUTE == 0) {
                Some(grid) => reader.taking_minutes(move |part| fits(part, &grid, layout.raw)),
                None => reader,
            },
            job: job.clone(),
            layout,
            bucketer: grid.clone().map(Bucketer::new),
            unsliced: None,
            unbucketed: None,
            latest_unit: None,
            unit_changes: 0,
            has_given_content: false,
        };
        let readers = readers(job, job.selection.range, job.filters.as_ref())?;
        Ok(readers.into_iter().map(content).collect())
    }

    /// For a look at its first content alone.
    pub fn without_decoding_ahead(mut self) -> Self {
        self.reader.parts = self.reader.parts.sharing_memory(usize::MAX);
        self
    }

    fn channel(&self) -> Channel {
        self.reader.channel().channel
    }

    fn read(&mut self) -> Option<SignalRows> {
        let rows = self.reader.next()?;
        if self.layout.mixes_units() && self.unit_changes < MOST_NAMED_CHANGES {
            self.watch_unit(&rows);
        }
        Some(rows)
    }

    fn watch_unit(&mut self, rows: &SignalRows) {
        let (channel, unit) = (self.channel(), unit_name(&rows.setup().calibration).to_owned());
        if self.latest_unit.replace(unit.clone()).is_some_and(|before| before != unit)
            && let Some(span) = rows.span()
        {
            self.unit_changes += 1;
            let time = Rfc3339(span.start);
            let mut message = format!("the unit of {channel} changes to {unit:?} at {time}");
            if self.unit_changes == MOST_NAMED_CHANGES {
                message += "; any later changes are not named";
            }
            self.job.notice(Notice::warning(NoticeKind::UnitChanges, message).about(channel));
        }
    }

    fn next_samples(&mut self) -> Option<Content> {
        if let Some(rest) = self.unsliced.take() {
            return Some(self.slice(rest));
        }
        Some(match self.read()? {
            SignalRows::Raw(batch) if self.layout.wide => self.slice(batch),
            SignalRows::Raw(batch) => Content::Samples(batch),
            SignalRows::Filtered(batch) => Content::Filtered(batch),
            SignalRows::Minutes(_) => unreachable!("only buckets are made of summaries"),
        })
    }

    fn slice(&mut self, mut batch: Batch) -> Content {
        let samples = batch.samples.take_front(batch.samples.len().min(BLOCK_ROWS));
        if batch.samples.is_empty() {
            // All channels reach their next part at once. Let go of this one first.
            return Content::Samples(Batch { samples: samples.detached(), ..batch });
        }
        Content::Samples(Batch { samples, ..self.unsliced.insert(batch).clone() })
    }

    fn next_buckets(&mut self) -> Option<Vec<Bucket>> {
        let (mut bucketer, raw) = (self.bucketer.take()?, self.layout.raw);
        let mut closed = Vec::new();
        while closed.is_empty() {
            if let Some(signal) = &mut self.unbucketed {
                closed = bucketer.take_from(signal, BLOCK_BUCKETS);
                self.unbucketed.take_if(|signal| signal.next_time().is_none());
                continue;
            }
            match self.read() {
                Some(SignalRows::Raw(batch)) => self.unbucketed = Some(Signal::new(batch, raw)),
                Some(SignalRows::Filtered(batch)) => {
                    self.unbucketed = Some(Signal::new(batch.into_batch(), raw));
                }
                Some(SignalRows::Minutes(part)) => {
                    let minutes = CalibratedMinute::all_of(&part, raw).unwrap_or_default();
                    closed.extend(minutes.iter().filter_map(|minute| bucketer.add_minute(minute)));
                }
                None => return bucketer.finish().map(|last| vec![last]),
            }
        }
        self.bucketer = Some(bucketer);
        Some(closed)
    }
}

impl Iterator for ChannelContent<'_> {
    type Item = Content;

    fn next(&mut self) -> Option<Content> {
        let content = match self.layout.every {
            Some(_) => self.next_buckets().map(Content::Buckets),
            None => self.next_samples(),
        };
        self.has_given_content |= content.is_some();
        if self.reader.has_samples && !self.has_given_content && self.job.check().is_ok() {
            self.job.notice(Notice::only_nan(self.channel()));
        }
        content
    }
}

/// Whether the minute summaries of `part` are all that its buckets need.
fn fits(part: &Part, grid: &BucketGrid, raw: bool) -> bool {
    let is_in_one_bucket =
        |minute: &CalibratedMinute| grid.around(minute.span.start).covers(minute.span);
    CalibratedMinute::all_of(part, raw).is_some_and(|minutes| minutes.iter().all(is_in_one_bucket))
}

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
    /// Only for rows that show the raw value too. Elsewhere filtered values pass for samples.
    Filtered(FilteredBatch),
    Buckets(Vec<Bucket>),
}

impl Content {
    pub fn first_time(&self) -> Option<Nanos> {
        match self {
            Self::Samples(batch) | Self::Filtered(FilteredBatch { raw: batch, .. }) => {
                batch.samples.first().map(|(time, _)| time)
            }
            Self::Buckets(buckets) => buckets.first().map(|bucket| bucket.start),
        }
    }
}
