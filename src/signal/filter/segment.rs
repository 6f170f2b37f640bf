//! Rows into evenly spaced samples, and the filtered samples back into a value for each row.

use std::collections::VecDeque;
use std::iter::repeat_n;

use super::chain::{Chain, SkippedStage};
use super::rate::{RateWatch, missing_before, rate_hz};
use crate::model::{Batch, FilterStage, Filters, Nanos};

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
    is_for_search: bool,
    last_time: Option<Nanos>,
    watch: RateWatch,
    /// The stages that have not been named as skipped.
    running: Vec<FilterStage>,
    chain: Chain,
    /// What has gone into the chain and not come out, each with how many in a row.
    origins: VecDeque<(Origin, usize)>,
    samples: Vec<f64>,
}

impl EvenSegment {
    pub fn new(filters: &Filters, interval: Nanos, is_for_search: bool) -> Self {
        let new_chain = if is_for_search { Chain::for_search } else { Chain::new };
        let chain = new_chain(filters, rate_hz(interval));
        let runs = |stage: &FilterStage| chain.skipped.iter().all(|it| it.stage != *stage);
        Self {
            interval,
            is_for_search,
            last_time: None,
            watch: RateWatch::new(interval),
            running: filters.stages().filter(runs).collect(),
            chain,
            origins: VecDeque::new(),
            samples: Vec::new(),
        }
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
            let Some(missing) = missing_before(step, self.interval) else { break };
            self.watch.add(step, count);
            if self.watch.has_new_rate() {
                if self.is_for_search {
                    break;
                }
                // avena-rs goes on, and the values must be the same.
                self.name_stages_at_old_rate(step);
            }
            match missing {
                _ if step == 0 => self.note(Origin::Repeated, count),
                ..=0 => {
                    self.note(Origin::Row, count);
                    rows.append_to(&mut self.samples);
                }
                1.. => {
                    for volts in rows.iter() {
                        self.note(Origin::Filled, missing as usize);
                        self.note(Origin::Row, 1);
                        self.samples.extend(repeat_n(f64::NAN, missing as usize).chain([volts]));
                    }
                }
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

    fn name_stages_at_old_rate(&mut self, step: Nanos) {
        let named = |stage| SkippedStage::at_old_rate(stage, rate_hz(step), rate_hz(self.interval));
        self.chain.skipped.extend(self.running.drain(..).map(named));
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
