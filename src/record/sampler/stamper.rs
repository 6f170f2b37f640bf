//! Turns a device's interleaved values into numbered scans with times.

use std::time::{Duration, Instant};

use super::SamplingError;
use crate::device::Read;
use crate::model::{Nanos, Rfc3339, SECOND, Scan, now};
use crate::record::clock::{CLOCK_IS_SET, Jump, SampleClock, StepWatch};

enum Timeline {
    System(Box<SampleClock>),
    /// The time of the next scan, and how long the rest may span.
    Counted(Nanos, Option<Nanos>),
}

pub struct Stamper {
    timeline: Timeline,
    run: DeviceRun,
}

/// What is known of one run of the device.
#[derive(Default)]
struct DeviceRun {
    channels: usize,
    rate_hz: f64,
    interval: Nanos,
    sequence: u64,
    scans_left: Option<usize>,
    steps: StepWatch,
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
        Ok(Self { timeline, run: DeviceRun::default() })
    }

    pub fn begin(&mut self, channels: usize, rate_hz: f64) {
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
        self.run = DeviceRun { channels, rate_hz, interval, scans_left, ..DeviceRun::default() };
    }

    /// Whether a counted timeline has all of its scans.
    pub fn is_finished(&self) -> bool {
        self.run.scans_left == Some(0)
    }

    /// A scan for each channel. There are none once a counted timeline is finished.
    pub fn stamp(&mut self, read: &Read) -> Result<Option<Vec<Scan>>, SamplingError> {
        let DeviceRun { channels, rate_hz, sequence, scans_left, .. } = self.run;
        let count = (read.values.len() / channels).min(scans_left.unwrap_or(usize::MAX));
        if count == 0 {
            return Ok(None);
        }
        let times = self.times(count, read.arrived);
        let (first, interval) = times.ok_or(SamplingError::TimeOverflow)?;
        let values = &read.values[..count * channels];
        let scan = |channel| {
            let values = values.chunks_exact(channels).map(|scan| scan[channel]).collect();
            Scan { first, interval, rate_hz, sequence, values }
        };
        self.run.sequence += 1;
        self.run.scans_left = scans_left.map(|left| left - count);
        Ok(Some((0..channels).map(scan).collect()))
    }

    /// The time of the first of the next `count` scans, and their interval.
    fn times(&mut self, count: usize, arrived: Instant) -> Option<(Nanos, Nanos)> {
        let interval = self.run.interval;
        let span = interval.checked_mul(count as Nanos)?;
        match &mut self.timeline {
            Timeline::Counted(next, left) => {
                *left = left.map(|left| left - span);
                let first = *next;
                *next = first.checked_add(span)?;
                Some((first, interval))
            }
            Timeline::System(clock) => {
                let (system_time, instant) = (now(), Instant::now());
                let step = self.run.steps.observe(system_time, instant);
                let arrived = system_time - (instant - arrived).as_nanos() as Nanos;
                let stamp = clock.stamp(count, interval, arrived);
                if self.run.sequence == 0 && arrived < CLOCK_IS_SET {
                    log_unset_clock(arrived);
                }
                if let Some(by) = step {
                    log_step(by, arrived);
                }
                if let Some(jump) = stamp.jump {
                    log_jump(jump, stamp.first);
                }
                Some((stamp.first, stamp.interval))
            }
        }
    }
}

fn seconds(span: Nanos) -> f64 {
    span as f64 / SECOND as f64
}

fn log_unset_clock(time: Nanos) {
    tracing::warn!(
        "the system clock says {}, so it has not been set; timestamps are wrong until it is",
        Rfc3339(time)
    );
}

fn log_step(by: Nanos, time: Nanos) {
    tracing::warn!("saw a step of the system clock by {:+.3} s, to {}", seconds(by), Rfc3339(time));
}

fn log_jump(jump: Jump, time: Nanos) {
    let time = Rfc3339(time);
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
