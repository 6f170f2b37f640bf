//! What an export is read as, before it has rows and columns.

use crate::model::{Batch, Channel, Nanos};
use crate::signal::Bucket;
use crate::signal::filter::FilteredBatch;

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
