//! Pure functions of samples, which all the reading jobs share. Only a [`SignalReader`] reads.
//!
//! A [`Signal`] turns a batch's volts into the values that were asked for. Whatever computes with
//! values takes them from there, and knows nothing of calibrations.

pub mod background;
mod bucket_grid;
mod buckets;
mod calibrated;
pub mod filter;
mod minutes;
mod order_statistics;
mod reader;
pub mod segments;
mod totals;
mod welch;

pub use bucket_grid::BucketGrid;
pub use buckets::{Bucket, Bucketer};
pub use calibrated::{Signal, calibrate, calibrate_in_place, calibrated_copy, signal_unit};
pub use minutes::CalibratedMinute;
pub use order_statistics::{extremes_if_finite, finite_extremes, median, quantile};
pub use reader::{SignalReader, SignalRows, samples_held};
pub use totals::Totals;
pub use welch::Welch;
