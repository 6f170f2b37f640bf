//! Times that are written as a date and a time of day.

use std::str::FromStr;

use jiff::tz::TimeZone;

use super::numbers::{integer, split_digits};
use super::{Fault, quoted};
use crate::model::{Nanos, ParseError, SECOND, TypedTime};

/// How to read a date that ends with its year.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.to_ascii_lowercase().as_str() {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            _ => Err(ParseError("give dmy or mdy".into())),
        }
    }
}

impl DateOrder {
    /// The order that the dates allow, if it is one and the same for all that allow only one.
    pub(super) fn proven_by<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let mut proven = cells.filter_map(|cell| match split_date(cell)?.0 {
            [first, ..] if first.len() == 4 => None,
            [first, _, _] if integer(first) > 12 => Some(Self::DayFirst),
            [_, second, _] if integer(second) > 12 => Some(Self::MonthFirst),
            _ => None,
        });
        proven.next().filter(|&first| proven.all(|order| order == first))
    }
}

/// The three numbers of a date, and what follows them.
fn split_date(cell: &[u8]) -> Option<([&[u8]; 3], &[u8])> {
    let (first, rest) = split_digits(cell);
    let (mark, rest) = rest.split_first().filter(|(mark, _)| b"-/.".contains(mark))?;
    let (second, rest) = split_digits(rest);
    let (third, rest) = split_digits(rest.strip_prefix(&[*mark])?);
    let fields = [first, second, third];
    let fits = fields.iter().all(|field| (1..=4).contains(&field.len())) && second.len() <= 2;
    fits.then_some((fields, rest))
}

pub fn has_date(cell: &[u8]) -> bool {
    split_date(cell).is_some()
}

pub fn is_time_of_day(cell: &[u8]) -> bool {
    matches!(split_digits(cell), ([_] | [_, _], [b':', ..]))
}

/// Reads dated times. All that takes a calendar or a zone is done once for each minute.
pub struct Dates {
    zone: TimeZone,
    /// Whether the file names the zone itself.
    is_stated: bool,
    order: Option<DateOrder>,
    /// The text before and after the seconds of the last time, and the minute that it stood for.
    minute: (Vec<u8>, Vec<u8>, Nanos),
    pub used_zone: bool,
}

impl Dates {
    pub fn new(stated: Option<TimeZone>, assumed: &TimeZone, order: Option<DateOrder>) -> Self {
        let (is_stated, zone) = (stated.is_some(), stated.unwrap_or_else(|| assumed.clone()));
        Self { zone, is_stated, order, minute: (Vec::new(), Vec::new(), 0), used_zone: false }
    }

    #[inline]
    pub fn read(&mut self, cell: &[u8]) -> Result<Nanos, Fault> {
        let (before, after, minute) = &self.minute;
        if !before.is_empty()
            && let Some(rest) = cell.strip_prefix(before.as_slice())
            && let (nanos, rest) = split_seconds(rest)
            && rest.iter().eq(after)
        {
            return Ok(minute.saturating_add(nanos));
        }
        self.read_in_new_minute(cell)
    }

    fn read_in_new_minute(&mut self, cell: &[u8]) -> Result<Nanos, Fault> {
        let minutes_end = memchr::memchr(b':', cell).map_or(cell.len(), |colon| colon + 3);
        let (before, rest) = cell.split_at_checked(minutes_end).ok_or_else(|| not_a_time(cell))?;
        let (nanos, after) = split_seconds(rest);
        let typed = self.respell(cell, before, after)?;
        let minute = typed.first(&self.zone).map_err(|cause| {
            Fault::Ambiguous(format!(
                "{cause} (--tz takes an offset, for a clock without summer time)"
            ))
        })?;
        self.used_zone |= !self.is_stated && !matches!(typed, TypedTime::Instant(_));
        self.minute = (before.to_vec(), after.to_vec(), minute);
        Ok(minute.saturating_add(nanos))
    }

    /// The minute of `cell`, by way of its ISO 8601 spelling.
    fn respell(&self, cell: &[u8], before: &[u8], after: &[u8]) -> Result<TypedTime, Fault> {
        let (fields, clock) = split_date(before).ok_or_else(|| not_a_time(cell))?;
        let [year, month, day] = self.year_month_day(cell, fields)?;
        let clock = iso_clock(clock, after).ok_or_else(|| not_a_time(cell))?;
        format!("{year:04}-{month:02}-{day:02}{clock}").parse().map_err(|_| not_a_time(cell))
    }

    fn year_month_day(&self, cell: &[u8], fields: [&[u8]; 3]) -> Result<[u64; 3], Fault> {
        let [first, second, third] = fields.map(integer);
        let cause = match (fields.map(<[u8]>::len), self.order) {
            ([4, _, _], _) => return Ok([first, second, third]),
            ([_, _, 4], Some(DateOrder::DayFirst)) => return Ok([third, second, first]),
            ([_, _, 4], Some(DateOrder::MonthFirst)) => return Ok([third, first, second]),
            ([_, _, 4], None) => "the day or the month first; give --date-order dmy or mdy",
            // Below a sound line, this is one that was cut off.
            _ if !self.minute.0.is_empty() => return Err(not_a_time(cell)),
            _ => "the day, the month or the year first; write the year with four digits",
        };
        Err(Fault::Ambiguous(format!("{} could have {cause}", quoted(cell))))
    }
}

/// Takes `:SS` or `:SS.fff` off the front, to the nearest nanosecond. A leap second stays, and
/// so makes its time unreadable.
#[inline]
fn split_seconds(text: &[u8]) -> (Nanos, &[u8]) {
    let &[b':', tens @ b'0'..=b'5', ones @ b'0'..=b'9', ref rest @ ..] = text else {
        return (0, text);
    };
    let whole = integer(&[tens, ones]) as Nanos * SECOND;
    let [b'.' | b',', b'0'..=b'9', ..] = rest else { return (whole, rest) };
    let (fraction, rest) = split_digits(&rest[1..]);
    let tenths = &fraction[..fraction.len().min(10)];
    let tenths = integer(tenths) * 10_u64.pow(10 - tenths.len() as u32);
    (whole + (tenths as Nanos + 5) / 10, rest)
}

/// ` 1:05` and ` PM UTC` become `T13:05Z`.
fn iso_clock(clock: &[u8], suffix: &[u8]) -> Option<String> {
    let Some((b'T' | b't' | b' ' | b',', clock)) = clock.split_first() else {
        return (clock.is_empty() && suffix.is_empty()).then(String::new);
    };
    let (hour @ ([_] | [_, _]), minute @ [b':', ..]) = split_digits(clock.trim_ascii()) else {
        return None;
    };
    let suffix = str::from_utf8(suffix).ok()?.to_ascii_uppercase();
    let (hour, offset) = match (integer(hour), suffix.trim_start().split_at_checked(2)) {
        (hour @ 1..=12, Some(("AM", offset))) => (hour % 12, offset),
        (hour @ 1..=12, Some(("PM", offset))) => (hour % 12 + 12, offset),
        (hour, _) => (hour, suffix.as_str()),
    };
    let offset = match offset.trim_start() {
        "UTC" | "GMT" => "Z",
        offset if offset.is_empty() || offset.starts_with(['Z', '+', '-']) => offset,
        _ => return None,
    };
    Some(format!("T{hour:02}{}{offset}", str::from_utf8(minute).ok()?))
}

#[cold]
fn not_a_time(cell: &[u8]) -> Fault {
    Fault::Broken(format!("{} is not a time such as 2026-09-23 12:00:00.5", quoted(cell)))
}
