//! Subtracts periodic disturbances from samples as they come, by averages of those before them.
//!
//! An average is used for a second and then learned anew, so it keeps in phase with a frequency
//! that is a little off. Only a segment's first samples wait, since nothing came before them.

use super::average::{self, SynchronousAverage};
use super::{Frequencies, change};

/// Each length is in seconds, and in periods where those are longer.
const OPENING: (f64, f64) = (1.5, 5.0);
const LEARNED_FROM: (f64, f64) = (15.0, 30.0);
const USED_FOR: (f64, f64) = (1.0, 1.0);

pub struct RunningPeriodic {
    frequencies: Frequencies,
    rate_hz: f64,
    /// The samples that the averages were learned from, and all that came after them.
    samples: Vec<f64>,
    done: usize,
    averages: Vec<SynchronousAverage>,
    /// The place among the samples up to which the averages hold.
    good_until: usize,
}

impl RunningPeriodic {
    pub fn new(frequencies: Frequencies, rate_hz: f64) -> Self {
        let (samples, averages) = Default::default();
        Self { frequencies, rate_hz, samples, done: 0, averages, good_until: 0 }
    }

    /// For the next averages.
    pub fn retune(&mut self, rate_hz: f64) {
        self.rate_hz = rate_hz;
    }

    /// Takes `samples`, and puts in their place those that are done.
    pub fn run(&mut self, samples: &mut Vec<f64>, is_last: bool) {
        self.samples.append(samples);
        if self.done == 0 && self.samples.len() < self.count(OPENING) && !is_last {
            return;
        }
        while self.done < self.samples.len() {
            if self.done == self.good_until {
                self.learn();
            }
            let (given, end) = (samples.len(), self.good_until.min(self.samples.len()));
            samples.extend_from_slice(&self.samples[self.done..end]);
            average::subtract(&self.averages, &mut samples[given..], self.done);
            self.done = end;
        }
    }

    fn learn(&mut self) {
        self.learn_from(self.done.saturating_sub(self.count(LEARNED_FROM)));
        let past = &self.samples[..self.done];
        if let Some(change) = change::find(past, &self.averages, &self.frequencies, self.rate_hz) {
            self.learn_from(change);
        }
    }

    /// Forgets the samples before `first`.
    fn learn_from(&mut self, first: usize) {
        self.samples.drain(..first);
        self.done -= first;
        let known = self.done.max(self.count(OPENING)).min(self.samples.len());
        self.averages = average::fit(&self.samples[..known], &self.frequencies, self.rate_hz);
        self.good_until = known + self.count(USED_FOR);
    }

    /// How many samples a length has.
    fn count(&self, (seconds, periods): (f64, f64)) -> usize {
        let longest =
            self.frequencies.periodic_hz.iter().map(|hz| periods / hz).fold(seconds, f64::max);
        (longest * self.rate_hz).ceil() as usize
    }
}
