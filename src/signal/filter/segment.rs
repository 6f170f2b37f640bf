//! Rows into evenly spaced samples, and the filtered samples back into a value for each row.

use std::collections::VecDeque;
use std::iter::repeat_n;

use super::chain::{Chain, SkippedStage};
use crate::model::{Batch, Filters, Nanos, SECOND};

/// Up to so many missing samples in a row count as NaN. More of them end the segment.
const MOST_FILLED: Nanos = 4;

/// How some rows or samples relate to the other kind.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// Samples that are rows.
    Row,
    /// Samples that stand for missing rows.
    Filled,
    /// Rows at the time of the row before, which are no samples.
    Repeated,
}

pub(super) struct EvenSegment {
    interval: Nanos,
    last_time: Option<Nanos>,
    chain: Chain,
    /// What has gone into the chain and not come out, each with how many in a row.
    origins: VecDeque<(Origin, usize)>,
    samples: Vec<f64>,
}

impl EvenSegment {
    pub fn new(filters: &Filters, interval: Nanos, limits_outliers: bool) -> Self {
        let rate_hz = SECOND as f64 / interval as f64;
        let mut chain = Chain::new(filters, rate_hz);
        if limits_outliers {
            chain.limit_outliers(filters, rate_hz);
        }
        Self { interval, last_time: None, chain, origins: VecDeque::new(), samples: Vec::new() }
    }

    pub fn skipped(&self) -> &[SkippedStage] {
        &self.chain.skipped
    }

    /// Takes rows up to the first that begins another segment, and returns how many it took.
    /// Appends to `values` those of the rows that are done.
    pub fn push(&mut self, batch: &Batch, values: &mut Vec<f64>) -> usize {
        let (volts, mut taken) = (batch.samples.values(), 0);
        let first_step = batch
            .samples
            .first()
            .map(|(time, _)| (self.last_time.map_or(self.interval, |last| time - last), 1));
        for (step, count) in first_step.into_iter().chain(batch.samples.steps()) {
            let rows = volts.slice(taken..taken + count);
            match step.saturating_add(self.interval / 2) / self.interval - 1 {
                _ if step == 0 => self.note(Origin::Repeated, count),
                ..=0 => {
                    self.note(Origin::Row, count);
                    rows.append_to(&mut self.samples);
                }
                missing @ 1..=MOST_FILLED => {
                    for volts in rows.iter() {
                        self.note(Origin::Filled, missing as usize);
                        self.note(Origin::Row, 1);
                        self.samples.extend(repeat_n(f64::NAN, missing as usize).chain([volts]));
                    }
                }
                _ => break,
            }
            taken += count;
        }
        if let Some((time, _)) = taken.checked_sub(1).and_then(|last| batch.samples.get(last)) {
            self.last_time = Some(time);
            self.chain.push(&mut self.samples, &batch.calibration);
            self.hand_out(values);
        }
        taken
    }

    /// Appends to `values` those of all the rows that are left.
    pub fn finish(mut self, values: &mut Vec<f64>) {
        self.chain.finish(&mut self.samples);
        self.hand_out(values);
    }

    fn note(&mut self, origin: Origin, count: usize) {
        match self.origins.back_mut() {
            Some((latest, total)) if *latest == origin => *total += count,
            _ => self.origins.push_back((origin, count)),
        }
    }

    fn hand_out(&mut self, values: &mut Vec<f64>) {
        if values.is_empty()
            && let Some((Origin::Row, count)) = self.origins.front_mut()
            && *count > self.samples.len()
        {
            *count -= self.samples.len();
            return std::mem::swap(values, &mut self.samples);
        }
        let mut done = &self.samples[..];
        while let Some((origin, count)) = self.origins.front_mut() {
            if *origin == Origin::Repeated {
                values.extend(repeat_n(f64::NAN, std::mem::take(count)));
            }
            let (these, later) = done.split_at(done.len().min(*count));
            if *origin == Origin::Row {
                values.extend_from_slice(these);
            }
            *count -= these.len();
            done = later;
            if self.origins.pop_front_if(|(_, count)| *count == 0).is_none() {
                break;
            }
        }
        self.samples.clear();
    }
}
