//! One channel's batches to its spectrum. No I/O.

use super::lines::{self, SpectralLine};
use crate::model::{ChannelId, Nanos, SECOND, Samples, significant};
use crate::signal::Welch;
use crate::signal::filter::FilteredBatch;

/// The samples that a window may have. The upper limit bounds memory.
const WINDOW_LENGTHS: std::ops::RangeInclusive<f64> = 4.0..=(1 << 21) as f64;
/// A channel is rarely set up in more ways than this, and each takes memory.
const MAX_SETUPS: usize = 8;

#[derive(Debug)]
pub struct ChannelSpectrum {
    pub channel: ChannelId,
    pub name: Option<String>,
    pub unit: Option<String>,
    pub rate_hz: f64,
    /// From one density to the next. The first is at zero.
    pub step_hz: f64,
    pub densities: Vec<f64>,
    pub windows: u64,
    /// Those with a skipped sample.
    pub windows_left_out: u64,
    /// The strongest first.
    pub lines: Vec<SpectralLine>,
}

/// The windows of one rate and unit. Those of two cannot be averaged.
struct Average {
    interval: Nanos,
    unit: Option<String>,
    welch: Welch,
    /// All the steps between samples, and those that differ from `interval` only by rounding.
    steps: StepTotals,
    exact_steps: StepTotals,
}

#[derive(Default, Clone, Copy)]
struct StepTotals {
    count: f64,
    nanos: f64,
}

impl StepTotals {
    fn add(&mut self, step: Nanos, count: usize) {
        self.count += count as f64;
        self.nanos += step as f64 * count as f64;
    }
}

impl Average {
    fn takes(&self, interval: Nanos, unit: Option<&str>) -> bool {
        // A logger that rounds its times to milliseconds has medians that differ.
        8 * (interval - self.interval).abs() <= self.interval && unit == self.unit.as_deref()
    }

    /// `first_step` is from the sample before, if that was in this average too.
    fn push(&mut self, samples: &Samples, mut values: &[f64], first_step: Option<Nanos>) {
        for (step, count) in [(first_step.unwrap_or(0), 1)].into_iter().chain(samples.steps()) {
            let (these, later) = values.split_at(count);
            values = later;
            if (step - self.interval).abs() > self.interval / 2 {
                self.welch.interrupt();
                self.welch.push(&these[count - 1..]);
                continue;
            }
            self.welch.push(these);
            self.steps.add(step, count);
            if (step - self.interval).abs() <= 1 {
                self.exact_steps.add(step, count);
            }
        }
    }

    /// The nudges that keep a recorder on the clock do not count, but a logger's jitter does.
    fn rate_hz(&self) -> f64 {
        let is_steady = self.exact_steps.count >= 0.99 * self.steps.count;
        let StepTotals { count, nanos } = if is_steady { self.exact_steps } else { self.steps };
        SECOND as f64 * count / nanos
    }
}

pub(super) struct SpectrumBuilder {
    channel: ChannelId,
    resolution_hz: f64,
    name: Option<String>,
    averages: Vec<Average>,
    /// Which of them had the latest sample, and its time.
    latest: Option<(usize, Nanos)>,
    /// Why some samples are in none.
    refusal: Option<String>,
    pub has_samples: bool,
}

impl SpectrumBuilder {
    pub fn new(channel: ChannelId, resolution_hz: f64) -> Self {
        Self {
            channel,
            resolution_hz,
            name: None,
            averages: Vec::new(),
            latest: None,
            refusal: None,
            has_samples: false,
        }
    }

    pub fn push(&mut self, batch: &FilteredBatch) {
        let Some(span) = batch.raw.samples.span() else { return };
        self.has_samples = true;
        self.name.clone_from(&batch.raw.sensor.name);
        let before = self.latest.take();
        let earlier_interval = before.map(|(index, _)| self.averages[index].interval);
        let Some(interval) = batch.raw.samples.usual_step(earlier_interval) else { return };
        let Some(index) = self.average_for(interval, batch.raw.calibration.known_unit()) else {
            return;
        };
        let first_step = before.filter(|it| it.0 == index).map(|(_, time)| span.start - time);
        self.averages[index].push(&batch.raw.samples, batch.values(), first_step);
        self.latest = Some((index, span.end - 1));
    }

    fn average_for(&mut self, interval: Nanos, unit: Option<&str>) -> Option<usize> {
        if let Some(index) = self.averages.iter().position(|it| it.takes(interval, unit)) {
            return Some(index);
        }
        let rate_hz = SECOND as f64 / interval as f64;
        let length = (rate_hz / self.resolution_hz).round();
        if !WINDOW_LENGTHS.contains(&length) {
            let [rate, finest, coarsest] = [1.0, *WINDOW_LENGTHS.end(), *WINDOW_LENGTHS.start()]
                .map(|length| significant(rate_hz / length, 4));
            self.refusal =
                Some(format!("at {rate} Hz, --resolution must be from {finest} to {coarsest}"));
            return None;
        }
        if self.averages.len() == MAX_SETUPS {
            self.refusal = Some(format!("it has more than {MAX_SETUPS} rates and units"));
            return None;
        }
        self.averages.push(Average {
            interval,
            unit: unit.map(str::to_owned),
            welch: Welch::new(length as usize),
            steps: StepTotals::default(),
            exact_steps: StepTotals::default(),
        });
        Some(self.averages.len() - 1)
    }

    /// The spectrum of the rate and unit that has most windows, and a remark if it is not of all.
    pub fn finish(mut self) -> (Option<ChannelSpectrum>, Option<String>) {
        let channel = self.channel;
        self.averages.retain(|average| average.welch.windows > 0);
        self.averages.sort_by_key(|average| average.welch.windows);
        let Some(average) = self.averages.pop() else {
            let seconds = significant(1.0 / self.resolution_hz, 4);
            let cause = self.refusal.unwrap_or(format!(
                "it has no {seconds} s without a gap or a skipped sample; select more, or raise \
                 --resolution"
            ));
            return (None, Some(format!("{channel} has no spectrum: {cause}")));
        };
        let (rate_hz, Average { unit, welch, .. }) = (average.rate_hz(), average);
        let others = (!self.averages.is_empty()).then(|| "its rate or unit changes".to_owned());
        let remark = others.or(self.refusal).map(|cause| {
            let (rate, unit) =
                (significant(rate_hz, 6), unit.as_deref().unwrap_or("an unknown unit"));
            format!(
                "the spectrum of {channel} is only of the samples at {rate} Hz in {unit}: {cause}"
            )
        });
        let densities = welch.density(rate_hz);
        let spectrum = ChannelSpectrum {
            channel,
            name: self.name,
            unit,
            rate_hz,
            step_hz: rate_hz / welch.length() as f64,
            lines: lines::strongest(&welch, &densities, rate_hz),
            densities,
            windows: welch.windows,
            windows_left_out: welch.windows_left_out,
        };
        (Some(spectrum), remark)
    }
}
