//! One channel's samples or buckets, cut to the size of blocks.

use std::sync::Arc;

use super::block::Content;
use super::options::Shape;
use crate::archive::part::PartError;
use crate::archive::read::Reader;
use crate::model::{Batch, Calibration, Channel, Rfc3339};
use crate::signal::{Bucketer, Signal};

/// How far one channel runs ahead of the others in a wide export.
const BLOCK_ROWS: usize = 1 << 15;
const BLOCK_BUCKETS: usize = 1 << 12;

pub(super) fn unit_name(calibration: &Calibration) -> &str {
    calibration.known_unit().unwrap_or("unknown")
}

pub(super) struct ChannelContent {
    pub reader: Reader,
    shape: Shape,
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
    pub fn new(reader: Reader, shape: Shape) -> Self {
        Self {
            reader,
            shape,
            bucketer: shape.every.map(Bucketer::new),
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
        Self { warns_of_new_units: false, ..self }
    }

    pub fn channel(&self) -> Channel {
        self.reader.channel().channel
    }

    pub fn has_samples(&self) -> bool {
        self.latest.is_some()
    }

    fn next_batch(&mut self) -> Result<Option<Batch>, PartError> {
        let Some(batch) = self.reader.next().transpose()? else { return Ok(None) };
        let unit = unit_name(&batch.calibration);
        if let Some(before) = self.latest.replace(Arc::clone(&batch.calibration))
            && let Some((time, _)) = batch.samples.first()
            && self.warns_of_new_units
            && unit_name(&before) != unit
        {
            let channel = self.channel();
            tracing::warn!("the unit of {channel} changes to {unit:?} at {}", Rfc3339(time));
        }
        Ok(Some(batch))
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
            Shape { wide: true, .. } => Ok(self.next_slice()?.map(Content::Samples)),
            Shape { wide: false, .. } => Ok(self.next_batch()?.map(Content::Samples)),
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
