//! A point in time, and how it is printed.

use std::fmt;

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use serde::Serialize;

/// Nanoseconds since the Unix epoch. A sample's time is never negative.
pub type Nanos = i64;

pub const SECOND: Nanos = 1_000_000_000;
pub const MINUTE: Nanos = 60 * SECOND;
pub const HOUR: Nanos = 60 * MINUTE;
pub const DAY: Nanos = 24 * HOUR;

/// The system clock.
pub fn now() -> Nanos {
    saturating_nanos(Timestamp::now())
}

pub fn timestamp(time: Nanos) -> Timestamp {
    Timestamp::from_nanosecond(time.into()).expect("jiff's range covers 64 bits of nanoseconds")
}

pub fn saturating_nanos(time: Timestamp) -> Nanos {
    time.as_nanosecond().clamp(Nanos::MIN.into(), Nanos::MAX.into()) as Nanos
}

/// `Europe/Berlin`, or for a zone without a name its offset at `time`, as in `UTC-05`.
pub fn zone_name(zone: &TimeZone, time: Nanos) -> String {
    let offset = || format!("UTC{}", zone.to_offset(timestamp(time)));
    zone.iana_name().map_or_else(offset, str::to_owned)
}

/// A time for a message or a JSON report, in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rfc3339(pub Nanos);

impl Rfc3339 {
    /// The same with the offset of `zone`.
    pub fn in_zone(self, zone: &TimeZone) -> String {
        let time = timestamp(self.0);
        match zone.to_offset(time) {
            Offset::UTC => time.to_string(),
            offset => time.display_with_offset(offset).to_string(),
        }
    }
}

impl fmt::Display for Rfc3339 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        timestamp(self.0).fmt(f)
    }
}

impl Serialize for Rfc3339 {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
