//! Turns a device's interleaved values into numbered scans with times.

use std::time::Duration;

use super::SamplingError;
use crate::acquire::clock::{Clock, Jump};
use crate::model::{Nanos, Rfc3339, SECOND, Scan, now};

enum Timeline {
    System(Box<Clock>),
    /// The time of the next scan, and how long the rest may span.
    Counted(Nanos, Option<Nanos>),
}

pub struct Stamper {
    timeline: Timeline,
    run: Run,
}

/// What is known of one run of the device.
#[derive(Default)]
struct Run {
    channels: usize,
    scans_per_read: usize,
    rate_hz: f64,
    interval: Nanos,
    sequence: u64,
    scans_left: Option<usize>,
    values: Vec<f64>,
    /// When the last of the values arrived.
    arrived: Nanos,
}

impl Stamper {
    pub fn new(start: Option<Nanos>, duration: Option<Duration>) -> Result<Self, SamplingError> {
        let span = duration.map(|duration| duration.as_nanos() as Nanos);
        let timeline = match start {
            None => Timeline::System(Box::default()),
            Some(start) if start < 0 || start.checked_add(span.unwrap_or(1)).is_none() => {
                return Err(SamplingError::TimeOverflow);
            }
            Some(start) => Timeline::Counted(start, span),
        };
        Ok(Self { timeline, run: Run::default() })
    }

    pub fn begin(&mut self, channels: usize, scans_per_read: usize, rate_hz: f64) {
        let scans_left = match &mut self.timeline {
            Timeline::System(clock) => {
                clock.restart();
                None
            }
            Timeline::Counted(_, span) => {
                span.map(|span| (span as f64 / 1e9 * rate_hz).round() as usize)
            }
        };
        // Rounded, because a LabJack reports its rate as a float32.
        let interval = (1e9 / rate_hz).round() as Nanos;
        self.run =
            Run { channels, scans_per_read, rate_hz, interval, scans_left, ..Run::default() };
    }

    /// Takes values that have only just arrived.
    pub fn add(&mut self, values: &[f64]) {
        self.run.arrived = now();
        self.run.values.extend(values);
    }

    /// Whether a counted timeline has all of its scans.
    pub fn is_finished(&self) -> bool {
        self.run.scans_left == Some(0)
    }

    pub fn whole_read(&mut self) -> Result<Option<Vec<Scan>>, SamplingError> {
        if self.run.scans_held() < self.run.scans_per_read { Ok(None) } else { self.rest() }
    }

    /// A read, even if it is short.
    pub fn rest(&mut self) -> Result<Option<Vec<Scan>>, SamplingError> {
        let run = &self.run;
        let count = run.scans_held().min(run.scans_per_read).min(run.scans_left.unwrap_or(!0));
        if count == 0 {
            return Ok(None);
        }
        let (first, interval) = self.times(count).ok_or(SamplingError::TimeOverflow)?;
        let Run { channels, rate_hz, sequence, ref mut values, .. } = self.run;
        let read = &values[..count * channels];
        let scan = |channel| {
            let values = read.chunks_exact(channels).map(|scan| scan[channel]).collect();
            Scan { first, interval, rate_hz, sequence, values }
        };
        let scans = (0..channels).map(scan).collect();
        values.drain(..count * channels);
        self.run.sequence += 1;
        self.run.scans_left = self.run.scans_left.map(|left| left - count);
        Ok(Some(scans))
    }

    /// The time of the first of the next `count` scans, and their interval.
    fn times(&mut self, count: usize) -> Option<(Nanos, Nanos)> {
        let Run { interval, arrived, .. } = self.run;
        let span = interval.checked_mul(count as Nanos)?;
        match &mut self.timeline {
            Timeline::Counted(next, left) => {
                *left = left.map(|left| left - span);
                Some((std::mem::replace(next, next.checked_add(span)?), interval))
            }
            Timeline::System(clock) => {
                let later_scans = (self.run.scans_held() - count) as Nanos;
                let stamp = clock.stamp(count, interval, arrived - later_scans * interval);
                stamp.jump.inspect(|&jump| log(jump, stamp.first));
                Some((stamp.first, stamp.interval))
            }
        }
    }
}

impl Run {
    fn scans_held(&self) -> usize {
        self.values.len().checked_div(self.channels).unwrap_or(0)
    }
}

fn log(jump: Jump, time: Nanos) {
    let (seconds, time) = (|by| by as f64 / SECOND as f64, Rfc3339(time));
    match jump {
        Jump::Anchor(by) => tracing::info!(
            "corrected the clock anchor: timestamps jump by {:+.3} s, to {time}",
            seconds(by)
        ),
        Jump::Step(by) => tracing::warn!(
            "followed a step of the system clock: timestamps jump by {:+.3} s, to {time}",
            seconds(by)
        ),
    }
}
