//! One channel's samples or buckets, cut to the size of blocks.

use std::sync::Arc;

use super::block::Content;
use super::options::{Processing, Shape};
use crate::archive::part::PartError;
use crate::archive::read::Reader;
use crate::archive::{Archive, Error, Selection};
use crate::model::{Batch, Calibration, Channel, Rfc3339};
use crate::signal::filter::{FilterStream, FilteredBatch, SkippedStage, with_widest_margins};
use crate::signal::{BucketGrid, Bucketer, Signal};

/// How far one channel runs ahead of the others in a wide export.
const BLOCK_ROWS: usize = 1 << 15;
const BLOCK_BUCKETS: usize = 1 << 12;

pub(super) fn unit_name(calibration: &Calibration) -> &str {
    calibration.known_unit().unwrap_or("unknown")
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
        Ok(batch.inspect(|batch| self.note(&batch.raw)))
    }

    /// With the filtered values in place of the samples, if there are filters.
    fn next_batch(&mut self) -> Result<Option<Batch>, PartError> {
        if self.filter.is_some() {
            return Ok(self.next_filtered()?.map(FilteredBatch::into_batch));
        }
        Ok(self.reader.next().transpose()?.inspect(|batch| self.note(batch)))
    }

    fn note(&mut self, batch: &Batch) {
        let unit = unit_name(&batch.calibration);
        if let Some(before) = self.latest.replace(Arc::clone(&batch.calibration))
            && let Some((time, _)) = batch.samples.first()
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

    fn next_buckets(&mut self) -> Result<Option<Content>, PartError> {
        loop {
            if self.unbucketed.is_none() {
                let batch = self.next_batch()?;
                self.unbucketed = batch.map(|batch| Signal::new(batch, self.shape.raw));
            }
            let (Some(signal), Some(bucketer)) = (&mut self.unbucketed, &mut self.bucketer) else {
                let last = self.bucketer.take().and_then(Bucketer::finish);
                return Ok(last.map(|bucket| Content::Buckets(vec![bucket])));
            };
            let buckets = bucketer.take_from(signal, BLOCK_BUCKETS);
            self.unbucketed.take_if(|signal| signal.next_time().is_none());
            if !buckets.is_empty() {
                return Ok(Some(Content::Buckets(buckets)));
            }
        }
    }

    fn next_content(&mut self) -> Result<Option<Content>, PartError> {
        match self.shape {
            Shape { every: Some(_), .. } => self.next_buckets(),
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
