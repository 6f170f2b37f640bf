//! The times of the rows: dated, counted from 1970, 1904 or `--start`, or at a stated rate.

use std::ops::Range;

use jiff::tz::TimeZone;

use super::dated::DatedTimes;
use super::dates::{DateOrder, clock_duration, is_time_of_day};
use super::heading::ColumnHeading;
use super::numbers::{Decimal, NumberReader};
use super::options::{ImportOptions, TimeUnit};
use super::problems::{CellProblem, quoted};
use crate::model::{DAY, Nanos, Rfc3339, SECOND, now, timestamp};

const YEAR: Nanos = 31_556_952 * SECOND;

/// From 1980 to 2080. Other counts fall outside: elapsed seconds, a spreadsheet's days since
/// 1900, LabVIEW's seconds since 1904, and digits such as 202609231200.
const LIKELY_UNIX_TIMES: Range<Nanos> = 10 * YEAR..110 * YEAR;

/// From 2000 to 2080, in the days since 1900 that a spreadsheet keeps its dates in.
const SPREADSHEET_DAYS: Range<i64> = 36_526..65_746;

/// 1904-01-01T00:00:00Z, which LabVIEW and the programs made with it count from.
const LABVIEW_EPOCH: Nanos = -2_082_844_800 * SECOND;

pub enum TimeReader {
    Dated(DatedTimes),
    Counted {
        numbers: NumberReader,
        tick: TimeScale,
        origin: Epoch,
    },
    /// Hours, minutes and seconds since `start`.
    Stopwatch {
        start: Nanos,
    },
}

#[derive(Clone, Copy)]
pub enum Epoch {
    Start(Nanos),
    /// The epoch that the heading or the user names.
    Stated(Nanos),
    /// The size of the numbers points to 1970. Each is checked, and must be before `until`.
    LikelyUnix {
        until: Nanos,
    },
}

/// What a number counts: `factor` times ten to the `power` nanoseconds.
#[derive(Clone, Copy)]
pub struct TimeScale {
    power: i32,
    factor: i64,
}

impl TimeScale {
    const SECONDS: Self = Self::decimal(9);

    const fn decimal(power: i32) -> Self {
        Self { power, factor: 1 }
    }

    fn of(unit: TimeUnit) -> Self {
        match unit {
            TimeUnit::Seconds | TimeUnit::SecondsSince1904 => Self::SECONDS,
            TimeUnit::Milliseconds => Self::decimal(6),
            TimeUnit::Microseconds => Self::decimal(3),
            TimeUnit::Nanoseconds => Self::decimal(0),
        }
    }

    fn named(word: &str) -> Option<Self> {
        Some(match word.strip_prefix("time").unwrap_or(word) {
            "d" | "day" | "days" => Self { power: 9, factor: 86_400 },
            "h" | "hr" | "hrs" | "hour" | "hours" => Self { power: 9, factor: 3600 },
            "min" | "mins" | "minute" | "minutes" => Self { power: 9, factor: 60 },
            "s" | "sec" | "secs" | "second" | "seconds" => Self::SECONDS,
            "ms" | "msec" | "millis" | "milliseconds" => Self::decimal(6),
            "us" | "µs" | "μs" | "\u{fffd}s" | "usec" | "micros" | "microseconds" => {
                Self::decimal(3)
            }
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

/// Why the times cannot be read, and the flag that is missing if that is all.
pub struct TimeRefusal {
    pub cause: String,
    pub missing_flag: Option<&'static str>,
}

impl TimeRefusal {
    fn new(cause: impl Into<String>, missing_flag: Option<&'static str>) -> Self {
        Self { cause: cause.into(), missing_flag }
    }
}

const START_FLAG: Option<&str> = Some("--start T");

impl TimeReader {
    /// `cells` are the first times of the file, at least one of which looks like a time.
    pub fn new(
        heading: &ColumnHeading,
        cells: &[&[u8]],
        mut numbers: NumberReader,
        options: &ImportOptions,
    ) -> Result<Self, TimeRefusal> {
        let first = cells.first().copied().unwrap_or_default();
        let clock = match numbers.read(first, Decimal::parse) {
            Ok(count) => counting(heading, count, options).map(|(tick, origin)| Self::Counted {
                numbers,
                tick,
                origin,
            }),
            Err(CellProblem::Ambiguous(cause)) => return Err(TimeRefusal::new(cause, None)),
            Err(CellProblem::Broken(_))
                if is_time_of_day(first) || clock_duration(first).is_some() =>
            {
                stopwatch(heading, first, options)
            }
            Err(CellProblem::Broken(_)) if options.start.is_some() && !cells.is_empty() => Err(
                TimeRefusal::new("is no elapsed time, and --start needs those; leave it out", None),
            ),
            Err(CellProblem::Broken(_)) if options.time_unit.is_some() && !cells.is_empty() => {
                Err(TimeRefusal::new("is no number, so leave out --time-unit", None))
            }
            Err(CellProblem::Broken(_)) => {
                let order = options.date_order.or(DateOrder::proven_by(cells.iter().copied()));
                Ok(Self::Dated(DatedTimes::new(heading.zone(), &options.zone, order)))
            }
        };
        clock.map_err(|refusal| TimeRefusal {
            cause: format!("{} {}", quoted(first), refusal.cause),
            ..refusal
        })
    }

    #[inline]
    pub fn read(&mut self, cell: &[u8]) -> Result<Nanos, CellProblem> {
        let time = match self {
            Self::Dated(dates) => Some(dates.read(cell)?),
            Self::Stopwatch { start } => {
                let elapsed = clock_duration(cell)
                    .ok_or_else(|| broken(cell, "is not an elapsed time such as 00:00:01"))?;
                start.checked_add(elapsed)
            }
            Self::Counted { numbers, tick, origin } => {
                let count = numbers.read(cell, Decimal::parse)?;
                match (*origin, tick.nanos(count)) {
                    (Epoch::Start(_), Some(LEAP..)) => {
                        return Err(broken(
                            cell,
                            "is not an elapsed time like the first; the clock may have been set",
                        ));
                    }
                    (Epoch::Start(start), nanos) => {
                        nanos.and_then(|nanos| start.checked_add(nanos))
                    }
                    _ if count.exponent + tick.power > 9 => return Err(rounded(cell)),
                    (Epoch::Stated(epoch), nanos) => {
                        nanos.and_then(|nanos| nanos.checked_add(epoch))
                    }
                    (Epoch::LikelyUnix { until }, Some(time))
                        if tick.is_likely_unix(time) && time < until =>
                    {
                        Some(time)
                    }
                    (Epoch::LikelyUnix { .. }, _) => {
                        return Err(broken(cell, "is not a past Unix time like the first"));
                    }
                }
            }
        };
        time.filter(|time| (0..Nanos::MAX).contains(time))
            .ok_or_else(|| broken(cell, "is not a time between the years 1970 and 2262"))
    }

    /// Whether the times count from `--start`.
    pub fn is_elapsed(&self) -> bool {
        matches!(self, Self::Counted { origin: Epoch::Start(_), .. } | Self::Stopwatch { .. })
    }

    pub fn used_zone(&self) -> bool {
        matches!(self, Self::Dated(dates) if dates.used_zone)
    }
}

/// No recording has run for this long, so such an elapsed time is a Unix time.
const LEAP: Nanos = LIKELY_UNIX_TIMES.start;

/// What the numbers under `heading` count, and from when. A refusal is about the `first` of them.
fn counting(
    heading: &ColumnHeading,
    first: Decimal,
    options: &ImportOptions,
) -> Result<(TimeScale, Epoch), TimeRefusal> {
    let stated =
        options.time_unit.map(TimeScale::of).or(heading.words().find_map(TimeScale::named));
    let ticks = stated.map_or(Vec::from([9, 6, 3, 0].map(TimeScale::decimal)), |tick| vec![tick]);
    let likely = ticks.into_iter().find(|tick| tick.makes_unix_time(first));
    let tick = stated.unwrap_or(TimeScale::SECONDS);
    let since_1904 = match options.time_unit {
        Some(unit) => unit == TimeUnit::SecondsSince1904,
        None => heading.has_any("1904"),
    };
    let is_years = tick.nanos(first).is_none_or(|length| length >= LEAP);
    let tomorrow = now().saturating_add(DAY);
    let as_1904 =
        TimeScale::SECONDS.nanos(first).and_then(|length| length.checked_add(LABVIEW_EPOCH));
    let as_1904 = as_1904.filter(|time| (LEAP..tomorrow).contains(time));
    let may_be_spreadsheet_days =
        first.scaled(0).is_some_and(|days| SPREADSHEET_DAYS.contains(&days));
    let flag_for_1904 = as_1904.and(Some("--time-unit s1904"));

    let (cause, missing_flag) = match (options.start, likely) {
        (None, _) if since_1904 => return Ok((tick, Epoch::Stated(LABVIEW_EPOCH))),
        (None, _) if stated.is_some() && heading.has_any("unix epoch") => {
            // A logger whose clock is not set counts seconds from 0, and leaps when it is set.
            let is_unset = tick.power == 9 && tick.nanos(first).is_some_and(|time| time < YEAR);
            return Ok((tick, if is_unset { Epoch::Start(0) } else { Epoch::Stated(0) }));
        }
        (None, Some(tick)) if options.time_unit.is_some() => {
            return Ok((tick, Epoch::LikelyUnix { until: Nanos::MAX }));
        }
        (None, Some(tick)) => match tick.nanos(first).filter(|&time| time >= tomorrow) {
            None => return Ok((tick, Epoch::LikelyUnix { until: tomorrow })),
            Some(future) => {
                let other =
                    as_1904.map(|time| format!(", and {} as seconds since 1904", Rfc3339(time)));
                let (future, other) = (Rfc3339(future), other.unwrap_or_default());
                let cause = format!(
                    "is in the future as a Unix time ({future}){other}; say what it counts with --time-unit"
                );
                return Err(TimeRefusal::new(cause, flag_for_1904));
            }
        },
        (Some(_), _) if since_1904 => ("counts from 1904, so leave out --start", None),
        (Some(_), Some(_)) => ("is a Unix time, so leave out --start", None),
        _ if is_years && as_1904.is_none() => {
            ("is neither a date, a likely Unix time nor an elapsed time; check --time-unit", None)
        }
        _ if is_years => (
            "is neither a date, a likely Unix time nor an elapsed time; \
             for LabVIEW's and LabJack's seconds since 1904, give --time-unit s1904",
            flag_for_1904,
        ),
        _ if stated.is_none() && heading.has_any("date datetime") => (
            "is no date; have the spreadsheet show the column as date and time, and save again",
            None,
        ),
        _ if stated.is_none() && heading.unit.is_some() => {
            let cause = format!(
                "is in an unknown unit, under {heading}; say which with --time-unit, or give --rate"
            );
            return Err(TimeRefusal::new(cause, None));
        }
        (Some(start), None) => return Ok((tick, Epoch::Start(start))),
        (None, None) => (
            "is neither a date nor a likely Unix time; if the times are elapsed, say since when \
             with --start; if they are a spreadsheet's days, have it show them as dates",
            START_FLAG.filter(|_| stated.is_some() || !may_be_spreadsheet_days),
        ),
    };
    Err(TimeRefusal::new(cause, missing_flag))
}

/// For a `first` time like `00:00:01`, which is either elapsed or a time of day without its date.
fn stopwatch(
    heading: &ColumnHeading,
    first: &[u8],
    options: &ImportOptions,
) -> Result<TimeReader, TimeRefusal> {
    let Some(elapsed) = clock_duration(first) else {
        return Err(TimeRefusal::new("has no date, and is no elapsed time such as 00:00:01", None));
    };
    let Some(start) = options.start else {
        let cause =
            "has no date; with --start, give the time that it has elapsed since, or the day";
        return Err(TimeRefusal::new(cause, START_FLAG));
    };
    let time_of_day = options.zone.to_datetime(timestamp(start)).time();
    let since_midnight =
        time_of_day.duration_since(jiff::civil::Time::midnight()).as_nanos() as Nanos;
    let is_stated = options.time_unit.is_some() || heading.has_any("elapsed duration relative");
    if is_stated {
        return Ok(TimeReader::Stopwatch { start });
    }
    // From midnight the two readings are the same, if the clock keeps to one offset all day.
    let offset_at = |zone: &TimeZone, time| zone.to_offset(timestamp(time));
    let zone = heading.zone().unwrap_or_else(|| options.zone.clone());
    let offset = offset_at(&options.zone, start);
    if since_midnight == 0 && offset_at(&zone, start.saturating_add(DAY)) != offset {
        let cause = "could be a time of day, and the clock's offset is in doubt that day; \
                     give it with --tz, as in UTC-5, or add --time-unit s if the times are elapsed";
        return Err(TimeRefusal::new(cause, None));
    }
    if since_midnight == 0 || elapsed < 60 * SECOND {
        return Ok(TimeReader::Stopwatch { start });
    }
    let cause = "could be a time of day; if so, give only the day with --start; \
                 if it has elapsed since --start, add --time-unit s";
    Err(TimeRefusal::new(cause, None))
}

#[cold]
fn broken(cell: &[u8], why: &str) -> CellProblem {
    CellProblem::Broken(format!("{} {why}", quoted(cell)))
}

#[cold]
fn rounded(cell: &[u8]) -> CellProblem {
    CellProblem::Ambiguous(format!(
        "the time {} has lost its last digits; have the spreadsheet show them all, and save again",
        quoted(cell)
    ))
}
