//! The column of times: dated, or counted from 1970, 1904 or `--start`.

use std::ops::Range;

use super::dates::{DateOrder, Dates};
use super::heading::Heading;
use super::numbers::{Decimal, Numbers};
use super::{Fault, Options, quoted};
use crate::model::{Nanos, SECOND};

const YEAR: Nanos = 31_556_952 * SECOND;

/// From 1980 to 2080. Other counts fall outside: elapsed seconds, a spreadsheet's days since
/// 1900, LabVIEW's seconds since 1904, and digits such as 202609231200.
const LIKELY_UNIX_TIMES: Range<Nanos> = 10 * YEAR..110 * YEAR;

/// 1904-01-01T00:00:00Z, which LabVIEW and the programs made with it count from.
const LABVIEW_EPOCH: Nanos = -2_082_844_800 * SECOND;

pub enum Clock {
    Dated(Dates),
    Counted { numbers: Numbers, unit: Unit, origin: Origin },
}

#[derive(Clone, Copy)]
pub enum Origin {
    Start(Nanos),
    /// The epoch that the heading names.
    Stated(Nanos),
    /// Only the size of the numbers points to 1970, and each is checked.
    LikelyUnix,
}

/// `factor` times ten to the `power` nanoseconds.
#[derive(Clone, Copy)]
pub struct Unit {
    power: i32,
    factor: i64,
}

impl Unit {
    const SECONDS: Self = Self::decimal(9);

    const fn decimal(power: i32) -> Self {
        Self { power, factor: 1 }
    }

    fn named(word: &str) -> Option<Self> {
        Some(match word.strip_prefix("time").unwrap_or(word) {
            "d" | "day" | "days" => Self { power: 9, factor: 86_400 },
            "h" | "hr" | "hrs" | "hour" | "hours" => Self { power: 9, factor: 3600 },
            "min" | "mins" | "minute" | "minutes" => Self { power: 9, factor: 60 },
            "s" | "sec" | "secs" | "second" | "seconds" => Self::SECONDS,
            "ms" | "msec" | "millis" | "milliseconds" => Self::decimal(6),
            "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => Self::decimal(3),
            "ns" | "nsec" | "nanos" | "nanoseconds" => Self::decimal(0),
            _ => return None,
        })
    }

    #[inline]
    fn nanos(self, count: Decimal) -> Option<Nanos> {
        count.times(self.factor)?.scaled(self.power)
    }

    fn makes_unix_time(self, count: Decimal) -> bool {
        self.nanos(count).is_some_and(|time| self.is_likely_unix(time))
    }

    fn is_likely_unix(self, time: Nanos) -> bool {
        // Nothing else is counted in numbers as large as Unix nanoseconds.
        self.factor == 1
            && (LIKELY_UNIX_TIMES.contains(&time) || self.power == 0 && time >= 3 * YEAR)
    }
}

impl Clock {
    /// `cells` are the first times of the file, at least one of which looks like a time.
    pub fn new(
        heading: &Heading,
        cells: &[&[u8]],
        mut numbers: Numbers,
        options: &Options,
    ) -> Result<Self, String> {
        let first = cells.first().copied().unwrap_or_default();
        let count = match (numbers.read(first, Decimal::parse), options.start) {
            (Ok(count), _) => count,
            (Err(Fault::Ambiguous(cause)), _) => return Err(cause),
            (Err(Fault::Broken(_)), Some(_)) if !cells.is_empty() => {
                return Err(format!("--start needs elapsed seconds, and {} is not", quoted(first)));
            }
            (Err(Fault::Broken(_)), _) => {
                let order = options.date_order.or(DateOrder::proven_by(cells.iter().copied()));
                return Ok(Self::Dated(Dates::new(heading.zone(), &options.zone, order)));
            }
        };
        let (unit, origin) = counting(heading, count, options.start)
            .map_err(|cause| format!("{} {cause}", quoted(first)))?;
        Ok(Self::Counted { numbers, unit, origin })
    }

    #[inline]
    pub fn read(&mut self, cell: &[u8]) -> Result<Nanos, Fault> {
        let time = match self {
            Self::Dated(dates) => Some(dates.read(cell)?),
            Self::Counted { numbers, unit, origin } => {
                let count = numbers.read(cell, Decimal::parse)?;
                match *origin {
                    Origin::Start(start) => unit.nanos(count).and_then(|n| start.checked_add(n)),
                    _ if count.exponent + unit.power > 9 => return Err(rounded(cell)),
                    Origin::Stated(epoch) => unit.nanos(count).and_then(|n| n.checked_add(epoch)),
                    Origin::LikelyUnix => match unit.nanos(count) {
                        Some(time) if unit.is_likely_unix(time) => Some(time),
                        _ => return Err(broken(cell, "is not a Unix time like the first")),
                    },
                }
            }
        };
        time.filter(|time| (0..Nanos::MAX).contains(time))
            .ok_or_else(|| broken(cell, "is not a time between the years 1970 and 2262"))
    }

    /// Whether the times count from `--start`.
    pub fn is_elapsed(&self) -> bool {
        matches!(self, Self::Counted { origin: Origin::Start(_), .. })
    }

    pub fn used_zone(&self) -> bool {
        matches!(self, Self::Dated(dates) if dates.used_zone)
    }
}

/// What the numbers under `heading` count, and from when. The error is about the `first` of them.
fn counting(
    heading: &Heading,
    first: Decimal,
    start: Option<Nanos>,
) -> Result<(Unit, Origin), String> {
    let stated = heading.words().find_map(Unit::named);
    let units = stated.map_or(Vec::from([9, 6, 3, 0].map(Unit::decimal)), |unit| vec![unit]);
    let likely = units.into_iter().find(|unit| unit.makes_unix_time(first));
    let unit = stated.unwrap_or(Unit::SECONDS);
    let is_years = unit.nanos(first).is_none_or(|length| length >= LIKELY_UNIX_TIMES.start);
    let cause = match (start, likely) {
        (None, _) if heading.has_any("1904") => return Ok((unit, Origin::Stated(LABVIEW_EPOCH))),
        (None, _) if stated.is_some() && heading.has_any("unix epoch") => {
            return Ok((unit, Origin::Stated(0)));
        }
        (None, Some(unit)) => return Ok((unit, Origin::LikelyUnix)),
        (Some(_), _) if heading.has_any("1904") => "counts from 1904, so leave out --start",
        (Some(_), Some(_)) => "is a Unix time, so leave out --start",
        _ if is_years => {
            "is neither a date, a likely Unix time nor an elapsed time; \
             for LabVIEW's times, head the column \"time (s since 1904)\""
        }
        _ if stated.is_none() && heading.has_any("date datetime") => {
            "is no date; have the spreadsheet show the column as date and time, and save again"
        }
        _ if stated.is_none() && heading.unit().is_some() => {
            return Err(format!("is in an unknown unit, under {heading}; use s, ms, us or ns"));
        }
        (Some(start), None) => return Ok((unit, Origin::Start(start))),
        (None, None) => {
            "is neither a date nor a likely Unix time; if the times are elapsed seconds, say since \
             when with --start; if they are a spreadsheet's days, have it show them as dates"
        }
    };
    Err(cause.into())
}

#[cold]
fn broken(cell: &[u8], why: &str) -> Fault {
    Fault::Broken(format!("{} {why}", quoted(cell)))
}

#[cold]
fn rounded(cell: &[u8]) -> Fault {
    Fault::Ambiguous(format!(
        "the time {} has lost its last digits; have the spreadsheet show them all, and save again",
        quoted(cell)
    ))
}
