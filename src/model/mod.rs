//! The vocabulary that every other module shares. Nothing here does I/O.

mod calibration;
mod channel;
mod config;
mod digest;
mod filters;
mod location;
mod number;
mod rate;
mod s3;
mod samples;
mod scan;
mod sensor;
mod setting;
mod time;

pub use calibration::{Calibration, Curve};
pub use channel::{Asset, Channel, ChannelId, Channels};
pub use config::{Config, Identity, Input, Overrides};
pub use digest::Digest;
pub use filters::{FilterPlan, FilterStage, Filters, Spikes};
pub use location::Location;
pub use number::{counted, exactly, significant, spelled};
pub use rate::{NEIGHBOURS, Rate, RowsByRate, StepSummary, differ_by_rounding, keeps_pace};
pub use s3::{S3Access, S3Url};
#[cfg(test)]
pub(crate) use samples::tests as sample_tests;
pub use samples::{Batch, Run, Samples, SamplesBuilder, Values};
pub(crate) use samples::{TimesBuilder, ValuesBuilder, look_up, row_order};
pub use scan::{InvalidScan, Label, Scan};
pub use sensor::{Sensor, Setup};
pub use setting::{Reason, Setting};
pub use time::{
    DAY, Day, HOUR, MINUTE, Nanos, Rfc3339, SECOND, TimeRange, TypedTime, Window, now,
    parse_duration, parse_offset, parse_zone, saturating_nanos, timestamp, zone_name,
};

/// A callback that is told how much of a job is done, and how much there is in all.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// Text that could not be parsed. The message names the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub(crate) String);

/// An error with its causes, on one line: `cannot sync x: No space left on device`.
pub fn explain(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
