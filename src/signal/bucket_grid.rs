//! Where buckets begin and end.

use jiff::civil::{Date, Time, date};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, ToSpan};

use crate::model::{DAY, HOUR, Nanos, TimeRange, saturating_nanos, timestamp};

#[derive(Debug, Clone)]
pub struct BucketGrid {
    every: Nanos,
    /// The zone at whose midnights buckets begin. Without one, they are counted from the epoch.
    zone: Option<TimeZone>,
}

impl BucketGrid {
    /// The error says what is wrong with `every`.
    pub fn new(every: Nanos, zone: Option<TimeZone>) -> Result<Self, &'static str> {
        if every <= 0 {
            return Err("a bucket must be longer than zero");
        }
        if zone.is_some() && every > DAY && every % DAY != 0 {
            return Err("stretches that begin at midnight must be whole days, or shorter than one");
        }
        Ok(Self { every, zone })
    }

    pub fn every(&self) -> Nanos {
        self.every
    }

    /// The bucket that holds `time`.
    pub fn around(&self, time: Nanos) -> TimeRange {
        let local = self.zone.as_ref().and_then(|zone| self.around_in(zone, time));
        let bucket = local.unwrap_or_else(|| self.counted_from(0, time));
        TimeRange { start: bucket.start.max(0), ..bucket }
    }

    fn counted_from(&self, origin: Nanos, time: Nanos) -> TimeRange {
        let start = time - (time - origin) % self.every;
        TimeRange { start, end: start.saturating_add(self.every) }
    }

    /// `None` only at the ends of the calendar.
    fn around_in(&self, zone: &TimeZone, time: Nanos) -> Option<TimeRange> {
        let wall = zone.to_datetime(timestamp(time));
        let instant = |day: Date, after_midnight: Nanos| {
            let wall = day.to_datetime(Time::midnight());
            let wall = wall.checked_add(SignedDuration::from_nanos(after_midnight)).ok()?;
            zone.to_timestamp(wall).ok().map(saturating_nanos)
        };
        let days = (self.every / DAY).max(1);
        // A Monday, so that weeks begin as people expect.
        let day_number = wall.date().duration_since(date(1970, 1, 5)).as_hours() / 24;
        let first_day = wall.date().checked_sub(day_number.rem_euclid(days).days()).ok()?;
        let whole =
            TimeRange { start: instant(first_day, 0)?, end: instant(first_day, days * DAY)? };
        let bucket = if self.every >= DAY {
            whole
        } else if self.every <= HOUR {
            self.counted_from(whole.start, time).intersect(whole)
        } else {
            // Longer buckets follow the wall clock across a change to or from summer time.
            let borders = (0..=DAY / self.every).filter_map(|n| instant(first_day, n * self.every));
            let start = borders.clone().filter(|&border| border <= time).max()?;
            let end = borders.filter(|&border| border > time).fold(whole.end, Nanos::min);
            TimeRange { start, end }
        };
        bucket.contains(time).then_some(bucket)
    }
}

#[test]
fn buckets_in_a_zone_begin_at_its_midnight_whatever_its_clocks_do() {
    use crate::model::{Rfc3339, TypedTime, parse_zone};

    for (zone, every, time, start, hours) in [
        ("Europe/Berlin", DAY, "2026-10-25 23:30", "2026-10-25T00:00:00+02:00", 25),
        ("Europe/Berlin", DAY, "2026-03-29 00:00", "2026-03-29T00:00:00+01:00", 23),
        ("Europe/Berlin", 6 * HOUR, "2026-10-25 05:59", "2026-10-25T00:00:00+02:00", 7),
        ("Europe/Berlin", 6 * HOUR, "2026-10-25 19:00", "2026-10-25T18:00:00+01:00", 6),
        ("Europe/Berlin", HOUR, "2026-10-25T02:30+01:00", "2026-10-25T02:00:00+01:00", 1),
        ("Europe/Berlin", 7 * HOUR, "2026-09-23 22:00", "2026-09-23T21:00:00+02:00", 3),
        ("Asia/Kolkata", HOUR, "2026-09-23 12:10", "2026-09-23T12:00:00+05:30", 1),
        // Its clocks skip midnight.
        ("America/Havana", DAY, "2026-03-08 12:00", "2026-03-08T01:00:00-04:00", 23),
        ("America/Chicago", 7 * DAY, "2026-09-23 12:00", "2026-09-21T00:00:00-05:00", 168),
    ] {
        let zone = parse_zone(zone).unwrap();
        let time = time.parse::<TypedTime>().unwrap().first(&zone).unwrap();
        let bucket = BucketGrid::new(every, Some(zone.clone())).unwrap().around(time);
        assert_eq!(
            (&*Rfc3339(bucket.start).in_zone(&zone), bucket.length()),
            (start, hours * HOUR)
        );
    }
}
