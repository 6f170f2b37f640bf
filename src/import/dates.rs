//! How dates and times of day are spelled.

use std::str::FromStr;

use jiff::civil::{Date, Time};
use jiff::fmt::strtime;
use jiff::tz::Offset;

use super::digits::{eight_digits, integer, split_digits};
use crate::model::{Nanos, ParseError, SECOND, TypedTime, parse_offset};

/// How to read a date that does not begin with a year of four digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

impl FromStr for DateOrder {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.to_ascii_lowercase().as_str() {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            "ymd" => Ok(Self::YearFirst),
            _ => Err(ParseError("give dmy, mdy or ymd".into())),
        }
    }
}

impl DateOrder {
    /// The order that the dates allow, if it is one and the same for all that allow only one.
    pub(super) fn proven_by<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let mut proven = cells.filter_map(|cell| match split_date(cell)?.0 {
            [_, _, year] if year.len() != 4 => None,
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
    split_date(cell).is_some() || is_dated(cell)
}

/// Whether all of `cell` is a date, with or without a time of day.
pub fn is_dated(cell: &[u8]) -> bool {
    (6..100).contains(&cell.len())
        && cell.iter().any(u8::is_ascii_digit)
        && WrittenTime::parse(cell).is_some()
}

pub fn is_time_of_day(cell: &[u8]) -> bool {
    matches!(split_digits(cell), ([_] | [_, _], [b':', ..]))
}

/// A date and a time of day, to the minute, as a cell spells them.
pub struct WrittenTime<'a> {
    pub date: WrittenDate<'a>,
    /// The hour, up to 24, and the minute.
    pub clock: Option<(i8, i8)>,
    pub offset: Option<Offset>,
}

pub enum WrittenDate<'a> {
    Numbers([&'a [u8]; 3]),
    /// A month by its name, and the two numbers in their order.
    Named(u64, [&'a [u8]; 2]),
}

impl<'a> WrittenTime<'a> {
    pub fn parse(cell: &'a [u8]) -> Option<Self> {
        let Some(colon) = memchr::memchr(b':', cell) else {
            return Some(Self { date: WrittenDate::parse(cell, None)?, clock: None, offset: None });
        };
        let hour_digits =
            cell[..colon].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let (date, hour) = cell[..colon].split_at(colon - hour_digits);
        let (minute, rest) = split_digits(&cell[colon + 1..]);
        let (b'T' | b't' | b' ' | b',', date) = date.split_last()? else { return None };
        if !(1..=2).contains(&hour.len()) || minute.len() != 2 {
            return None;
        }

        // JavaScript ends with the zone's name in brackets, and C with the year.
        let mut suffixes = split_seconds(rest).1.split(|byte| b"()".contains(byte));
        let suffix = suffixes.next()?.trim_ascii();
        let in_brackets = str::from_utf8(suffixes.next().unwrap_or_default()).ok()?;
        let (suffix, year) = match suffix.split_last_chunk::<4>() {
            Some((rest @ ([] | [.., b' ']), year)) if year.iter().all(u8::is_ascii_digit) => {
                (rest, Some(&year[..]))
            }
            _ => (suffix, None),
        };
        let suffix = str::from_utf8(suffix).ok()?.to_ascii_uppercase();
        let (hour, zone) = match (integer(hour) as i8, suffix.split_at_checked(2)) {
            (hour @ 1..=12, Some(("AM", zone))) => (hour % 12, zone),
            (hour @ 1..=12, Some(("PM", zone))) => (hour % 12 + 12, zone),
            (hour, _) => (hour, suffix.as_str()),
        };
        let zone = if zone.trim().is_empty() { in_brackets } else { zone };
        let offset = match zone.trim() {
            "" => None,
            "Z" | "UTC" | "GMT" => Some(Offset::UTC),
            zone => Some(parse_offset(zone)?),
        };
        let date = WrittenDate::parse(date.trim_ascii_end(), year)?;
        Some(Self { date, clock: Some((hour, integer(minute) as i8)), offset })
    }

    pub fn minute_on(&self, [year, month, day]: [u64; 3]) -> Option<TypedTime> {
        let date =
            Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
        let local = match self.clock {
            None => return Some(TypedTime::Date(date)),
            Some((24, 0)) => date.tomorrow().ok()?.to_datetime(Time::midnight()),
            Some((hour, minute)) => date.to_datetime(Time::new(hour, minute, 0, 0).ok()?),
        };
        match self.offset {
            Some(offset) => offset.to_timestamp(local).ok().map(TypedTime::Instant),
            None => Some(TypedTime::Local(local)),
        }
    }
}

impl<'a> WrittenDate<'a> {
    /// `late_year` is a year that stood after the time of day.
    fn parse(text: &'a [u8], late_year: Option<&'a [u8]>) -> Option<Self> {
        if let Some((fields, [] | [b','])) = split_date(text) {
            return late_year.is_none().then_some(Self::Numbers(fields));
        }
        let words = text.split(|byte| b" ,-/.".contains(byte)).filter(|word| !word.is_empty());
        let (mut month, mut numbers) = (None, Vec::new());
        for (index, word) in words.chain(late_year).enumerate() {
            if word.len() <= 4 && word.iter().all(u8::is_ascii_digit) {
                numbers.push(word);
            } else if !(index == 0 && is_weekday(word))
                && month.replace(month_named(word)?).is_some()
            {
                return None;
            }
        }
        Some(Self::Named(month?, numbers.try_into().ok()?))
    }

    pub fn has_short_year(&self) -> bool {
        let numbers: &[&[u8]] = match self {
            Self::Numbers(numbers) => numbers,
            Self::Named(_, numbers) => numbers,
        };
        numbers.iter().all(|number| number.len() < 4)
    }

    /// The error says what is in doubt.
    pub fn year_month_day(&self, order: Option<DateOrder>) -> Result<[u64; 3], &'static str> {
        use DateOrder::{DayFirst, MonthFirst, YearFirst};
        let is_year_first =
            |first: &[u8]| first.len() == 4 || order == Some(YearFirst) && self.has_short_year();
        match (self, order) {
            (&Self::Numbers([year, month, day]), _) if is_year_first(year) => {
                Ok([full_year(year), integer(month), integer(day)])
            }
            (&Self::Named(month, [year, day]), _) if is_year_first(year) => {
                Ok([full_year(year), month, integer(day)])
            }
            (_, None) if self.has_short_year() => Err("the day, the month or the year first"),
            (&Self::Named(month, [day, year]), _) => Ok([full_year(year), month, integer(day)]),
            (&Self::Numbers([day, month, year]), Some(DayFirst))
            | (&Self::Numbers([month, day, year]), Some(MonthFirst)) => {
                Ok([full_year(year), integer(month), integer(day)])
            }
            (Self::Numbers(_), _) => Err("the day or the month first"),
        }
    }
}

/// Two digits stand for a year from 1970 to 2069.
fn full_year(digits: &[u8]) -> u64 {
    match (digits.len(), integer(digits)) {
        (2, year @ ..70) => 2000 + year,
        (2, year) => 1900 + year,
        (_, year) => year,
    }
}

fn month_named(word: &[u8]) -> Option<u64> {
    let word = if word.eq_ignore_ascii_case(b"sept") { b"sep" } else { word };
    let parsed = ["%b", "%B"].into_iter().find_map(|format| strtime::parse(format, word).ok())?;
    parsed.month()?.try_into().ok()
}

fn is_weekday(word: &[u8]) -> bool {
    ["%a", "%A"].into_iter().any(|format| strtime::parse(format, word).is_ok())
}

/// Takes `:SS` or `:SS.fff` off the front, to the nearest nanosecond. A leap second stays, and
/// so makes its time unreadable.
#[inline]
pub fn split_seconds(text: &[u8]) -> (Nanos, &[u8]) {
    let &[b':', tens @ b'0'..=b'5', ones @ b'0'..=b'9', ref rest @ ..] = text else {
        return (0, text);
    };
    let whole = integer(&[tens, ones]) as Nanos * SECOND;
    let [b'.' | b',', b'0'..=b'9', ..] = rest else { return (whole, rest) };
    // An export has nine decimals.
    if let Some((&eight, &[ninth @ b'0'..=b'9', ref rest @ ..])) = rest[1..].split_first_chunk()
        && !matches!(rest, [b'0'..=b'9', ..])
        && let Some(tens) = eight_digits(eight)
    {
        return (whole + (10 * tens + integer(&[ninth])) as Nanos, rest);
    }
    let (fraction, rest) = split_digits(&rest[1..]);
    let tenths = &fraction[..fraction.len().min(10)];
    let tenths = integer(tenths) * 10_u64.pow(10 - tenths.len() as u32);
    (whole + (tenths as Nanos + 5) / 10, rest)
}

/// `5:00.5` as minutes and seconds. The minutes have no limit.
pub fn minutes_and_seconds(cell: &[u8]) -> Option<Nanos> {
    let (minutes @ [_, ..], rest @ [b':', ..]) = split_digits(cell) else { return None };
    let (nanos, []) = split_seconds(rest) else { return None };
    (minutes.len() <= 6).then(|| integer(minutes) as Nanos * 60 * SECOND + nanos)
}

/// How long after the full hour a time is, whatever its date and its zone.
pub fn past_the_hour(cell: &[u8]) -> Option<Nanos> {
    let (minutes @ [_, _], rest) = split_digits(&cell[memchr::memchr(b':', cell)? + 1..]) else {
        return None;
    };
    match rest {
        [b'.' | b',', ..] => minutes_and_seconds(cell),
        _ => Some(integer(minutes) as Nanos * 60 * SECOND + split_seconds(rest).0),
    }
}

/// `1:05:00.5` as hours, minutes and seconds. The hours have no limit.
pub fn clock_duration(cell: &[u8]) -> Option<Nanos> {
    let (hours @ [_, ..], [b':', rest @ ..]) = split_digits(cell) else { return None };
    let (minutes @ [b'0'..=b'5', _], rest @ [b':', ..]) = split_digits(rest) else { return None };
    let (nanos, []) = split_seconds(rest) else { return None };
    (hours.len() <= 5)
        .then(|| (integer(hours) * 60 + integer(minutes)) as Nanos * 60 * SECOND + nanos)
}
