//! Pure functions of samples, which `export`, `plot` and `gaps` share. Nothing here does I/O.
//!
//! A [`Signal`] turns a batch's volts into the values that were asked for. Whatever computes with
//! values takes them from there, and knows nothing of calibrations.

mod buckets;
pub mod cadence;
mod calibrated;
mod extremes;

pub use buckets::{Bucket, Bucketer};
pub use calibrated::{Signal, Stretch, calibrate};
pub use extremes::finite_extremes;
