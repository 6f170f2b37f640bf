//! Blocks cut into as many rows as are encoded in one go.

use std::sync::Arc;

use super::block::{Block, Content};
use super::head::STATISTICS;
use super::row_ends::RowEnds;
use super::table::{Cells, Rows, rows_in_chunk};
use crate::model::{Batch, Calibration, Channel, Nanos, Values};
use crate::signal::filter::FilteredBatch;
use crate::signal::{Bucket, calibrate_in_place};

pub(super) enum Chunk {
    Samples(SampleChunk),
    Rows(Rows),
}

/// A row for each sample, still as runs and codes.
#[derive(Clone)]
pub(super) struct SampleChunk {
    pub channel: Channel,
    pub batch: Batch,
    /// The same rows, if they have filtered values.
    filtered: Option<FilteredBatch>,
    pub row_ends: Arc<RowEnds>,
}

impl SampleChunk {
    pub fn filtered(&self) -> Option<&[f64]> {
        self.filtered.as_ref().map(FilteredBatch::values)
    }

    /// Removes and returns the first `count` rows.
    fn take_front(&mut self, count: usize) -> Self {
        Self {
            channel: self.channel,
            batch: Batch { samples: self.batch.samples.take_front(count), ..self.batch.clone() },
            filtered: self.filtered.as_mut().map(|batch| batch.take_front(count)),
            row_ends: Arc::clone(&self.row_ends),
        }
    }
}

/// Cuts the blocks of an export that is not wide.
pub(super) struct ChunkCutter {
    is_text: bool,
    /// The rows of the latest filtered block. The next may be of the same part, and so have the
    /// same row ends.
    latest: Option<(Batch, Arc<RowEnds>)>,
}

impl ChunkCutter {
    pub fn new(is_text: bool) -> Self {
        Self { is_text, latest: None }
    }

    pub fn cut(&mut self, Block { channel, content }: Block) -> Vec<Chunk> {
        let mut rest = match content {
            Content::Samples(batch) => {
                let row_ends = Arc::new(RowEnds::new(&batch));
                SampleChunk { channel, batch, filtered: None, row_ends }
            }
            Content::Filtered(filtered) => {
                let (batch, row_ends) = (filtered.raw.clone(), self.row_ends_for(&filtered.raw));
                SampleChunk { channel, batch, filtered: Some(filtered), row_ends }
            }
            Content::Buckets(buckets) => {
                return vec![Chunk::Rows(Rows::of_buckets(channel, &buckets))];
            }
        };
        let rows = rows_in_chunk(90 + rest.batch.calibration.name().len(), self.is_text);
        let next = || {
            let count = rest.batch.samples.len().min(rows);
            (count > 0).then(|| Chunk::Samples(rest.take_front(count)))
        };
        std::iter::from_fn(next).collect()
    }

    fn row_ends_for(&mut self, batch: &Batch) -> Arc<RowEnds> {
        let rejoined = self.latest.take().and_then(|(mut latest, row_ends)| {
            let is_same_part =
                latest.samples.rejoin(&batch.samples) && latest.calibration == batch.calibration;
            (is_same_part && !row_ends.is_declined()).then_some((latest, row_ends))
        });
        let new = || (batch.clone(), Arc::new(RowEnds::new(batch)));
        Arc::clone(&self.latest.insert(rejoined.unwrap_or_else(new)).1)
    }
}

impl Chunk {
    pub fn len(&self) -> usize {
        match self {
            Self::Samples(chunk) => chunk.batch.samples.len(),
            Self::Rows(rows) => rows.count,
        }
    }

    /// Keeps the first `at` rows, and returns the others.
    pub fn split_off(&mut self, at: usize) -> Self {
        match self {
            Self::Samples(chunk) => {
                let front = chunk.take_front(at);
                Self::Samples(std::mem::replace(chunk, front))
            }
            Self::Rows(rows) => Self::Rows(rows.split_off(at)),
        }
    }

    pub fn into_rows(self) -> Rows {
        match self {
            Self::Samples(chunk) => {
                let (Batch { samples, calibration, .. }, mut times) = (&chunk.batch, Vec::new());
                samples.append_times_to(&mut times);
                let mut rows =
                    Rows::of_samples(chunk.channel, samples.values(), calibration, times);
                rows.columns.extend(chunk.filtered().map(|it| Cells::FiniteNumbers(it.to_vec())));
                rows
            }
            Self::Rows(rows) => rows,
        }
    }
}

impl Rows {
    pub(super) fn of_samples(
        channel: Channel,
        values: Values<'_>,
        calibration: &Calibration,
        times: Vec<Nanos>,
    ) -> Self {
        let mut volts = Vec::new();
        values.append_to(&mut volts);
        let mut calibrated = volts.clone();
        calibrate_in_place(&mut calibrated, calibration);
        let columns = vec![
            Cells::Times(times),
            Cells::Text(channel.to_string()),
            Cells::Numbers(volts),
            Cells::Numbers(calibrated),
            Cells::Text(calibration.name().to_owned()),
        ];
        Self { count: values.len(), columns }
    }

    fn of_buckets(channel: Channel, buckets: &[Bucket]) -> Self {
        let mut columns = vec![
            Cells::Times(buckets.iter().map(|bucket| bucket.start).collect()),
            Cells::Text(channel.to_string()),
            Cells::Counts(buckets.iter().map(|bucket| Some(bucket.count)).collect()),
        ];
        columns.extend(STATISTICS.map(|it| Cells::Numbers(buckets.iter().map(it.of).collect())));
        Self { count: buckets.len(), columns }
    }
}
