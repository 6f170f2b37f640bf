//! The interval of a segment's samples, and whether later steps still keep to it.

use std::cmp::Ordering;

use crate::model::{Nanos, SECOND};

/// Up to so many missing samples in a row count as NaN. More of them end the segment.
const MOST_FILLED: Nanos = 4;
/// avena-rs measures the interval over so many rows.
const FIRST_ROWS: usize = 32;
/// A learned shape needs a better figure if times are rounded or jitter. This is over so long a
/// time or so many rows.
const CLOSE_TIME: Nanos = 30 * SECOND;
const CLOSE_ROWS: usize = 1 << 16;
/// The rate has changed when so many steps in a row are all longer, or all shorter, by this share.
/// Rounded times stay on one side for longer only by a smaller share.
const STEPS_OF_NEW_RATE: usize = 32;
const RATE_TOLERANCE: f64 = 0.05;

/// An interval as far as the rows tell it, and whether more rows could change it.
pub(super) struct Measurement {
    /// A row by itself has none.
    pub interval: Option<Nanos>,
    pub is_final: bool,
}

impl Measurement {
    /// avena-rs's: the upper median of the first steps.
    pub fn of_first_rows(times: impl Iterator<Item = Nanos>) -> Self {
        let times: Vec<_> = times.take(FIRST_ROWS).collect();
        let steps = times.array_windows().map(|[before, after]| after - before);
        let mut steps: Vec<_> = steps.filter(|&step| step > 0).collect();
        steps.sort_unstable();
        Self { interval: steps.get(steps.len() / 2).copied(), is_final: times.len() == FIRST_ROWS }
    }

    /// The mean over more of the same `times`, up to a gap or a new rate.
    pub fn refined(self, mut times: impl Iterator<Item = Nanos>) -> Self {
        let (Some(rough), Some(first)) = (self.interval, times.next()) else { return self };
        let (mut watch, mut last, mut samples) = (RateWatch::new(rough), first, 0);
        let mut interval = rough;
        for (row, time) in times.enumerate() {
            let step = time - std::mem::replace(&mut last, time);
            watch.add(step, 1);
            let is_enough = row >= CLOSE_ROWS || time - first > CLOSE_TIME;
            let missing = missing_before(step, rough);
            let Some(missing) = missing.filter(|_| !is_enough && !watch.has_new_rate()) else {
                return Self { interval: Some(interval), ..self };
            };
            samples += Nanos::from(step > 0) + missing;
            // An odd step may be the first of a new rate.
            if samples > 0 && !watch.is_odd() {
                interval = (time - first + samples / 2) / samples;
            }
        }
        Self { interval: Some(interval), is_final: false }
    }
}

/// How many samples are missing within `step`, unless they are too many to fill in.
pub(super) fn missing_before(step: Nanos, interval: Nanos) -> Option<Nanos> {
    let missing = step.saturating_add(interval / 2) / interval - 1;
    (missing <= MOST_FILLED).then_some(missing.max(0))
}

pub(super) fn rate_hz(interval: Nanos) -> f64 {
    SECOND as f64 / interval as f64
}

/// Notices a new rate that no gap announces.
pub(super) struct RateWatch {
    interval: Nanos,
    /// How the latest steps compare with the interval, and how many in a row do so.
    side: Ordering,
    in_a_row: usize,
}

impl RateWatch {
    pub fn new(interval: Nanos) -> Self {
        Self { interval, side: Ordering::Equal, in_a_row: 0 }
    }

    pub fn add(&mut self, step: Nanos, count: usize) {
        let difference = step.abs_diff(self.interval) as f64 / self.interval as f64;
        let is_odd = step > 0 && difference > RATE_TOLERANCE;
        let side = if is_odd { step.cmp(&self.interval) } else { Ordering::Equal };
        self.in_a_row = if side == self.side { self.in_a_row + count } else { count };
        self.side = side;
    }

    fn is_odd(&self) -> bool {
        self.side.is_ne()
    }

    pub fn has_new_rate(&self) -> bool {
        self.is_odd() && self.in_a_row >= STEPS_OF_NEW_RATE
    }
}
