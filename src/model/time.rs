//! Sample times, the spans they fall into, and how people write them.

use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;
use std::time::Duration;

use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{Span, SpanRelativeTo, Timestamp};
use serde::{Deserialize, Serialize};

use super::ParseError;

/// Nanoseconds since the Unix epoch. A sample's time is never negative.
pub type Nanos = i64;

pub const SECOND: Nanos = 1_000_000_000;
const DAY: Nanos = 86_400 * SECOND;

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

/// The times from `start` up to, but not including, `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TimeRange {
    pub start: Nanos,
    pub end: Nanos,
}

impl TimeRange {
    /// Every time that a sample can have.
    pub const ALL: Self = Self { start: 0, end: Nanos::MAX };

    pub fn inclusive(first: Nanos, last: Nanos) -> Self {
        Self { start: first, end: last.saturating_add(1) }
    }

    pub fn length(self) -> Nanos {
        self.end - self.start
    }

    pub fn is_empty(self) -> bool {
        self.end <= self.start
    }

    pub fn contains(self, time: Nanos) -> bool {
        (self.start..self.end).contains(&time)
    }

    pub fn intersect(self, other: Self) -> Self {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    /// From the earlier start to the later end, with whatever lies between the two.
    pub fn union(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub fn overlaps(self, other: Self) -> bool {
        !self.intersect(other).is_empty()
    }

    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// The stretch of `length`, counted from the epoch, that holds `time`.
    fn aligned(time: Nanos, length: Nanos) -> Self {
        let start = time.saturating_sub(time.rem_euclid(length));
        Self { start, end: start.saturating_add(length) }
    }
}

/// A UTC date. Displays as its folder, `2026-09-23`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Day(pub Date);

impl Day {
    pub fn of(time: Nanos) -> Self {
        Self(Offset::UTC.to_datetime(timestamp(time)).date())
    }

    pub fn previous(self) -> Self {
        Self::of(self.range().start.saturating_sub(1))
    }

    pub fn range(self) -> TimeRange {
        let days = self.0.duration_since(jiff::civil::date(1970, 1, 1)).as_hours() / 24;
        TimeRange { start: days.saturating_mul(DAY), end: (days + 1).saturating_mul(DAY) }
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Day {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, jiff::Error> {
        text.parse().map(Self)
    }
}

/// How many seconds of one channel go into one part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Window(NonZeroU32);

impl Window {
    pub const DEFAULT: Self = Self::from_secs(300).unwrap();

    pub const fn from_secs(secs: u32) -> Option<Self> {
        match NonZeroU32::new(secs) {
            Some(secs) => Some(Self(secs)),
            None => None,
        }
    }

    pub fn secs(self) -> u32 {
        self.0.get()
    }

    pub fn nanos(self) -> Nanos {
        Nanos::from(self.secs()) * SECOND
    }

    /// The aligned window that holds `time`, cut short where it would cross midnight UTC.
    pub fn around(self, time: Nanos) -> TimeRange {
        TimeRange::aligned(time, self.nanos()).intersect(TimeRange::aligned(time, DAY))
    }
}

impl FromStr for Window {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let secs = text.trim().parse();
        secs.map(Self).map_err(|_| ParseError("give a whole number of seconds above 0".into()))
    }
}

/// A time as typed on the command line, before a time zone gives it meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TypedTime {
    Instant(Timestamp),
    Local(DateTime),
    Date(Date),
}

impl TypedTime {
    /// The instant that was meant. A date means its first.
    pub fn first(self, zone: &TimeZone) -> Result<Nanos, ParseError> {
        let instant = match self {
            Self::Instant(instant) => instant,
            Self::Local(local) => unambiguous(local, zone)?,
            Self::Date(date) => {
                date.to_zoned_datetime(zone.clone()).map_err(out_of_range)?.timestamp()
            }
        };
        Ok(saturating_nanos(instant))
    }

    /// The instant that was meant. A date means its last.
    pub fn last(self, zone: &TimeZone) -> Result<Nanos, ParseError> {
        match self {
            Self::Date(date) => {
                let next = Self::Date(date.tomorrow().map_err(out_of_range)?);
                Ok(next.first(zone)?.saturating_sub(1))
            }
            _ => self.first(zone),
        }
    }
}

fn unambiguous(local: DateTime, zone: &TimeZone) -> Result<Timestamp, ParseError> {
    let name = zone.iana_name().unwrap_or("that time zone");
    match zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Unambiguous { offset } => offset.to_timestamp(local).map_err(out_of_range),
        AmbiguousOffset::Gap { .. } => {
            Err(ParseError(format!("{local} does not exist in {name}: the clocks skip it")))
        }
        AmbiguousOffset::Fold { before, after } => Err(ParseError(format!(
            "{local} occurs twice in {name}; add the offset that you mean, {before} or {after}"
        ))),
    }
}

fn out_of_range(error: jiff::Error) -> ParseError {
    ParseError(error.to_string())
}

impl FromStr for TypedTime {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let pieces = Pieces::parse(text.trim()).map_err(|_| {
            ParseError(format!(
                "{text:?} is not a time such as 2026-09-23, \"2026-09-23 12:00\" or \
                 2026-09-23T12:00:00Z"
            ))
        })?;
        let Some(time) = pieces.time() else { return Ok(Self::Date(pieces.date())) };
        let local = pieces.date().to_datetime(time);
        match pieces.to_numeric_offset() {
            Some(offset) => offset.to_timestamp(local).map(Self::Instant).map_err(out_of_range),
            None if pieces.time_zone_annotation().is_some() => {
                Err(ParseError(format!("{text:?}: give the zone with --tz, or add an offset")))
            }
            None => Ok(Self::Local(local)),
        }
    }
}

/// Reads `90s`, `1.5h`, `1h 30m`, `7d` or a bare number of seconds. Zero is allowed.
pub fn parse_duration(text: &str) -> Result<Duration, ParseError> {
    let spelled = text.trim().to_lowercase();
    let span = spelled.parse::<Span>().or_else(|_| format!("{spelled}s").parse()).ok();
    // A lone "M" could be months, which have no fixed length.
    span.filter(|_| !text.trim().ends_with('M'))
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok())
        .and_then(|signed| Duration::try_from(signed).ok())
        .filter(|duration| Nanos::try_from(duration.as_nanos()).is_ok())
        .ok_or_else(|| {
            ParseError(format!("{text:?} is not a duration such as 500ms, 90s, 10m, 2h or 7d"))
        })
}

/// Reads `+02:00`, `-0500`, `UTC-7` or `GMT+2` as people mean them: ahead of UTC is positive.
pub fn parse_offset(text: &str) -> Option<Offset> {
    let text = text.to_ascii_uppercase().replace(' ', "").replace('\u{2212}', "-");
    let signed = ["UTC", "GMT"].iter().find_map(|name| text.strip_prefix(name)).unwrap_or(&text);
    let (sign, digits) = match signed.split_at_checked(1)? {
        ("+", digits) => (1, digits),
        ("-", digits) => (-1, digits),
        _ => return None,
    };
    let (hours, minutes) = match digits.split_once(':') {
        Some(both) => both,
        None if digits.len() > 2 => digits.split_at_checked(digits.len() - 2)?,
        None => (digits, "00"),
    };
    let number = |text: &str, limit| {
        let is_digits = text.len() <= 2 && text.bytes().all(|byte| byte.is_ascii_digit());
        text.parse::<i32>().ok().filter(|&number| is_digits && number < limit)
    };
    Offset::from_seconds(sign * (number(hours, 24)? * 3600 + number(minutes, 60)? * 60)).ok()
}

/// Reads `Europe/Berlin`, `UTC`, an offset, or `local` for the system's zone.
pub fn parse_zone(text: &str) -> Result<TimeZone, ParseError> {
    let refusal =
        || ParseError(format!("{text:?} is not a time zone such as Europe/Berlin, UTC-7 or local"));
    if let Some(offset) = parse_offset(text) {
        return Ok(TimeZone::fixed(offset));
    }
    // jiff would take it for a POSIX zone, whose sign is the other way round.
    let name = text.trim().to_ascii_uppercase();
    if ["UTC+", "UTC-", "GMT+", "GMT-"].iter().any(|start| name.starts_with(start)) {
        return Err(refusal());
    }
    let zone = match text.trim() {
        local if local.eq_ignore_ascii_case("local") => TimeZone::try_system(),
        name => jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name),
    };
    zone.map_err(|_| refusal())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn instant(text: &str, zone: &str) -> Result<String, ParseError> {
        let time = text.parse::<TypedTime>()?.first(&parse_zone(zone)?)?;
        Ok(Rfc3339(time).to_string())
    }

    #[test]
    fn typed_times_are_read_in_the_zone_unless_they_have_an_offset() {
        for (text, utc) in [
            ("2026-09-23 12:00", "2026-09-23T10:00:00Z"),
            ("2026-09-23t12:00:00.5z", "2026-09-23T12:00:00.5Z"),
            ("2026-09-23T12:00:00-05:00", "2026-09-23T17:00:00Z"),
            ("2026-09-23", "2026-09-22T22:00:00Z"),
        ] {
            assert_eq!(instant(text, "europe/berlin").unwrap(), utc);
        }
    }

    #[test]
    fn an_offset_from_utc_has_the_sign_that_people_mean() {
        for (zone, utc) in [
            ("UTC-7", "19:00"),
            ("gmt+2", "10:00"),
            ("UTC+05:30", "06:30"),
            ("UTC \u{2212}0330", "15:30"),
            ("-05:00", "17:00"),
            ("Etc/GMT+2", "14:00"),
        ] {
            assert_eq!(instant("2026-09-23 12:00", zone).unwrap(), format!("2026-09-23T{utc}:00Z"));
        }
        for zone in ["UTC+5.5", "UTC+24", "GMT+2:00:00", "UTC-"] {
            assert!(parse_zone(zone).is_err(), "{zone}");
        }
    }

    #[test]
    fn times_at_a_clock_change_are_refused() {
        let refusal = |text| instant(text, "Europe/Berlin").unwrap_err().to_string();
        assert!(refusal("2026-10-25 02:30").contains("occurs twice"));
        assert!(refusal("2026-03-29 02:30").contains("does not exist"));
    }

    #[test]
    fn a_date_as_an_end_is_that_whole_local_day() {
        let day: TypedTime = "2026-10-25".parse().unwrap();
        let zone = parse_zone("Europe/Berlin").unwrap();
        assert_eq!(day.last(&zone).unwrap() + 1 - day.first(&zone).unwrap(), 25 * 3600 * SECOND);
    }

    #[test]
    fn a_window_ends_at_midnight() {
        let window = Window::from_secs(217).unwrap();
        assert_eq!(window.around(DAY - 1), TimeRange { start: 398 * 217 * SECOND, end: DAY });
        assert_eq!(window.around(DAY), TimeRange { start: DAY, end: 399 * 217 * SECOND });
        assert_eq!(Day::of(DAY).range(), TimeRange { start: DAY, end: 2 * DAY });
    }

    #[test]
    fn durations_are_read_as_people_write_them() {
        for (text, millis) in [("1.5", 1500), ("250ms", 250), ("1H 30m", 5_400_000), ("0", 0)] {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
        for text in ["-1s", "1M", "1 month", "soon", ""] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
