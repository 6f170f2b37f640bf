//! One channel's samples or buckets, cut to the size of blocks.

use std::sync::Arc;

use super::block::Content;
use super::options::{Processing, Shape};
use crate::archive::part::{Part, PartError};
use crate::archive::read::{Reader, Visit};
use crate::archive::{Archive, Error, Selection};
use crate::model::{Batch, Calibration, Channel, MINUTE, Rfc3339, TimeRange};
use crate::signal::filter::{FilterStream, FilteredBatch, SkippedStage, with_widest_margins};
use crate::signal::{Bucket, BucketGrid, Bucketer, CalibratedMinute, Signal};

/// How far one channel runs ahead of the others in a wide export.
const BLOCK_ROWS: usize = 1 << 15;
const BLOCK_BUCKETS: usize = 1 << 12;

pub(super) fn unit_name(calibration: &Calibration) -> &str {
    calibration.known_unit().unwrap_or("unknown")
}

/// Whether the minute summaries of `part` are all that its buckets need.
fn fits(part: &Part, grid: &BucketGrid, raw: bool) -> bool {
    let is_in_one_bucket =
        |minute: &CalibratedMinute| grid.around(minute.span.start).covers(minute.span);
    CalibratedMinute::all_of(part, raw).is_some_and(|minutes| minutes.iter().all(is_in_one_bucket))
}

pub(super) struct ChannelContent {
    pub reader: Reader,
    shape: Shape,
    filter: Option<FilterStream>,
    bucketer: Option<Bucketer>,
    /// What is left of the latest batch, to be handed on in slices.
    unsliced: Option<Batch>,
    /// What is left of the latest batch, to be summed up.
    unbucketed: Option<Signal>,
    warns_of_new_units: bool,
    /// The calibration of the latest batch.
    latest: Option<Arc<Calibration>>,
    pub has_given_content: bool,
    pub has_ended: bool,
}

impl ChannelContent {
    /// One for each channel that may have samples in `selection`.
    pub fn all_of(
        archive: &Archive,
        selection: &Selection,
        shape: Shape,
        processing: &Processing,
    ) -> Result<Vec<Self>, Error> {
        let grid = shape.every.map(|every| BucketGrid::new(every, processing.bucket_zone.clone()));
        let grid = grid.transpose().map_err(Error::invalid_input)?;
        let (plan, range) = (processing.filters.as_ref(), selection.range);
        let read = plan.map_or(range, |plan| with_widest_margins(plan, range));
        let readers = archive.readers(&Selection { range: read, ..selection.clone() })?;
        let side_by_side = if shape.wide { readers.len() } else { 1 };
        let content = |reader: Reader| {
            let reader = match grid
                .clone()
                .filter(|grid| plan.is_none() && grid.every() % MINUTE == 0)
            {
                Some(grid) => reader.leaving_undecoded(move |part| fits(part, &grid, shape.raw)),
                None => reader,
            };
            let filters = plan.map(|plan| plan.of(reader.channel().channel).clone());
            let filter = filters.map(|filters| FilterStream::new(filters, range));
            Self::new(reader.sharing_memory(side_by_side), shape, filter, grid.clone())
        };
        Ok(readers.into_iter().map(content).collect())
    }

    fn new(
        reader: Reader,
        shape: Shape,
        filter: Option<FilterStream>,
        grid: Option<BucketGrid>,
    ) -> Self {
        Self {
            reader,
            shape,
            filter,
            bucketer: grid.map(Bucketer::new),
            unsliced: None,
            unbucketed: None,
            warns_of_new_units: shape.mixes_units(),
            latest: None,
            has_given_content: false,
            has_ended: false,
        }
    }

    /// For a look ahead, whose warnings the export itself would repeat.
    pub fn quiet(self) -> Self {
        Self { reader: self.reader.sharing_memory(usize::MAX), warns_of_new_units: false, ..self }
    }

    pub fn channel(&self) -> Channel {
        self.reader.channel().channel
    }

    pub fn has_samples(&self) -> bool {
        self.latest.is_some()
    }

    pub fn skipped_stages(&self) -> &[SkippedStage] {
        self.filter.as_ref().map_or(&[], FilterStream::skipped)
    }

    fn next_filtered(&mut self) -> Result<Option<FilteredBatch>, PartError> {
        let Some(filter) = &mut self.filter else { return Ok(None) };
        let batch = filter.next_from(&mut self.reader)?;
        Ok(batch.inspect(|batch| self.note(&batch.raw.calibration, batch.raw.samples.span())))
    }

    /// With the filtered values in place of the samples, if there are filters.
    fn next_batch(&mut self) -> Result<Option<Batch>, PartError> {
        if self.filter.is_some() {
            return Ok(self.next_filtered()?.map(FilteredBatch::into_batch));
        }
        Ok(self
            .reader
            .next()
            .transpose()?
            .inspect(|batch| self.note(&batch.calibration, batch.samples.span())))
    }

    fn note(&mut self, calibration: &Arc<Calibration>, span: Option<TimeRange>) {
        let unit = unit_name(calibration);
        if let Some(before) = self.latest.replace(Arc::clone(calibration))
            && let Some(TimeRange { start: time, .. }) = span
            && self.warns_of_new_units
            && unit_name(&before) != unit
        {
            let channel = self.channel();
            tracing::warn!("the unit of {channel} changes to {unit:?} at {}", Rfc3339(time));
        }
    }

    fn next_slice(&mut self) -> Result<Option<Batch>, PartError> {
        if self.unsliced.is_none() {
            self.unsliced = self.next_batch()?;
        }
        let Some(mut batch) = self.unsliced.take() else { return Ok(None) };
        let samples = batch.samples.take_front(batch.samples.len().min(BLOCK_ROWS));
        if batch.samples.is_empty() {
            // All channels reach their next part at once. Let go of this one first.
            return Ok(Some(Batch { samples: samples.detached(), ..batch }));
        }
        let slice = Batch { samples, ..batch.clone() };
        self.unsliced = Some(batch);
        Ok(Some(slice))
    }

    /// Reads more to sum up. Returns the buckets that summaries closed, or `None` at the end.
    fn read_for_buckets(&mut self) -> Result<Option<Vec<Bucket>>, PartError> {
        let raw = self.shape.raw;
        if self.filter.is_some() {
            self.unbucketed = self.next_batch()?.map(|batch| Signal::new(batch, raw));
            return Ok(self.unbucketed.is_some().then(Vec::new));
        }
        let Some(visit) = self.reader.next_visit().transpose()? else { return Ok(None) };
        let mut closed = Vec::new();
        match visit {
            Visit::Listed(..) => {}
            Visit::Rows(part, samples) => {
                self.note(&part.calibration, samples.span());
                let batch = Batch::new(samples, Arc::clone(&part.calibration));
                self.unbucketed = Some(Signal::new(batch, raw));
            }
            Visit::Undecoded(part) => {
                self.note(&part.calibration, part.span);
                for minute in CalibratedMinute::all_of(&part, raw).unwrap_or_default() {
                    closed.extend(self.bucketer.as_mut().and_then(|it| it.add_minute(&minute)));
                }
            }
        }
        Ok(Some(closed))
    }

    fn next_buckets(&mut self) -> Result<Option<Vec<Bucket>>, PartError> {
        loop {
            let closed = match (&mut self.unbucketed, &mut self.bucketer) {
                (Some(signal), Some(bucketer)) => Some(bucketer.take_from(signal, BLOCK_BUCKETS)),
                _ => self.read_for_buckets()?,
            };
            self.unbucketed.take_if(|signal| signal.next_time().is_none());
            match closed {
                Some(buckets) if buckets.is_empty() => {}
                Some(buckets) => return Ok(Some(buckets)),
                None => {
                    return Ok(self.bucketer.take().and_then(Bucketer::finish).map(|it| vec![it]));
                }
            }
        }
    }

    fn next_content(&mut self) -> Result<Option<Content>, PartError> {
        match self.shape {
            Shape { every: Some(_), .. } => Ok(self.next_buckets()?.map(Content::Buckets)),
            Shape { wide: true, .. } if self.filter.is_none() => {
                Ok(self.next_slice()?.map(Content::Samples))
            }
            Shape { wide: false, .. } if self.filter.is_some() => {
                Ok(self.next_filtered()?.map(Content::Filtered))
            }
            _ => Ok(self.next_batch()?.map(Content::Samples)),
        }
    }
}

impl Iterator for ChannelContent {
    type Item = Result<Content, PartError>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.next_content().transpose();
        self.has_given_content |= matches!(next, Some(Ok(_)));
        self.has_ended = next.is_none();
        next
    }
}
