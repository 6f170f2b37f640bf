//! Rows into evenly spaced samples, and the filtered samples back into a value for each row.

use std::collections::VecDeque;
use std::iter::{once, repeat_n};

use super::chain::{Chain, SkippedStage};
use crate::model::{Filters, Nanos, Rate};
use crate::signal::segments::{Latency, SegmentRows};

/// Whether rows are samples for the filters, and samples rows.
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
    last_time: Option<Nanos>,
    chain: Chain,
    /// What has gone into the chain and not come out, each with how many in a row.
    origins: VecDeque<(Origin, usize)>,
    samples: Vec<f64>,
}

impl EvenSegment {
    pub fn new(filters: &Filters, rate: Rate, latency: Latency) -> Self {
        let chain = Chain::new(filters, rate.hz(), latency);
        Self { last_time: None, chain, origins: VecDeque::new(), samples: Vec::new() }
    }

    pub fn skipped(&self) -> &[SkippedStage] {
        self.chain.skipped()
    }

    /// See [`Chain::starved`].
    pub fn starved(&self) -> impl Iterator<Item = SkippedStage> {
        self.chain.starved()
    }

    /// See [`Chain::retune`].
    pub fn retune(&mut self, filters: &Filters, rate: Rate) -> bool {
        self.chain.retune(filters, rate.hz())
    }

    /// Appends to `values` those of the rows that are done.
    pub fn push(&mut self, SegmentRows { batch, gap, .. }: &SegmentRows, values: &mut Vec<f64>) {
        let Some(span) = batch.samples.span() else { return };
        let before = self.last_time.replace(span.end - 1);
        if let Some(gap) = gap.filter(|_| before.is_some()) {
            self.add_origins(Origin::Filled, gap.missing as usize);
            self.samples.extend(repeat_n(f64::NAN, gap.missing as usize));
        }
        let (volts, mut row) = (batch.samples.values(), 0);
        let repeats = batch.samples.steps().map(|(step, count)| (step == 0, count));
        for (is_repeated, count) in once((before == Some(span.start), 1)).chain(repeats) {
            if is_repeated {
                self.add_origins(Origin::Repeated, count);
            } else {
                self.add_origins(Origin::Row, count);
                volts.slice(row..row + count).append_to(&mut self.samples);
            }
            row += count;
        }
        self.chain.push(&mut self.samples, span.start, &batch.calibration);
        self.hand_out(values);
    }

    /// Appends to `values` those of all the rows that are left.
    pub fn finish(mut self, values: &mut Vec<f64>) {
        self.chain.finish(&mut self.samples);
        self.hand_out(values);
    }

    fn add_origins(&mut self, origin: Origin, count: usize) {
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
