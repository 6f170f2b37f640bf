//! Sample times, the spans they fall into, and how people write them.

mod nanos;
mod range;
mod typed;

pub use nanos::{
    DAY, HOUR, MINUTE, Nanos, Rfc3339, SECOND, now, saturating_nanos, timestamp, zone_name,
};
pub use range::{Day, TimeRange, Window};
pub use typed::{TypedTime, parse_duration, parse_offset, parse_zone};
