//! The column of times: dated, counted from 1970, or counted from `--start`.

use std::ops::Range;

use super::columns::Heading;
use super::dates::{DateOrder, Dates};
use super::numbers::{Decimal, Numbers};
use super::{Fault, Options, quoted};
use crate::model::{Nanos, SECOND};

const YEAR: Nanos = 31_556_952 * SECOND;

/// From 1980 to 2080. Other counts fall outside: elapsed seconds, a spreadsheet's days since
/// 1900, LabVIEW's seconds since 1904, and digits such as 202609231200.
const LIKELY_UNIX_TIMES: Range<Nanos> = 10 * YEAR..110 * YEAR;

pub enum Clock {
    Dated(Dates),
    Counted { numbers: Numbers, unit: Unit, origin: Origin },
}

#[derive(Clone, Copy)]
pub enum Origin {
    Start(Nanos),
    /// The heading says so.
    StatedUnix,
    /// Only the size of the numbers says so, and each is checked.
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
        Some(match word {
            "d" | "day" | "days" => Self { power: 9, factor: 86_400 },
            "h" | "hr" | "hours" => Self { power: 9, factor: 3600 },
            "min" | "minutes" => Self { power: 9, factor: 60 },
            "s" | "sec" | "secs" | "seconds" => Self::SECONDS,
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
                return Ok(Self::Dated(Dates::new(options.zone.clone(), order)));
            }
        };
        let stated = heading.words().find_map(Unit::named);
        let units = stated.map_or(Vec::from([9, 6, 3, 0].map(Unit::decimal)), |unit| vec![unit]);
        let likely = units.into_iter().find(|unit| unit.makes_unix_time(count));
        let is_unix = heading.words().any(|word| word == "unix" || word == "epoch");
        let (unit, origin) = match (options.start, likely, stated) {
            (Some(start), None, _) => (stated.unwrap_or(Unit::SECONDS), Origin::Start(start)),
            (Some(_), Some(_), _) => {
                return Err(format!("{} is a Unix time, so leave out --start", quoted(first)));
            }
            (None, _, Some(unit)) if is_unix => (unit, Origin::StatedUnix),
            (None, Some(unit), _) => (unit, Origin::LikelyUnix),
            (None, None, _) => {
                return Err(format!(
                    "{} is neither a date nor a likely Unix time; \
                     if the times are elapsed seconds, say since when with --start",
                    quoted(first)
                ));
            }
        };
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
                    Origin::StatedUnix => unit.nanos(count),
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

    pub fn used_zone(&self) -> bool {
        matches!(self, Self::Dated(dates) if dates.used_zone)
    }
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
