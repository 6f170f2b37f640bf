//! Learns the shape of each periodic disturbance, and subtracts it.

use crate::model::Filters;

const MEMORY_SECONDS: f64 = 30.0;
const MEMORY_PERIODS: f64 = 30.0;
const FEWEST_SAMPLES_IN_PERIOD: f64 = 4.0;
const MOST_SAMPLES_IN_PERIOD: f64 = 250_000.0;
/// Where a period is no whole number of samples, each sample's worth of it has so many bins.
const BINS_PER_SAMPLE: usize = 4;

/// How long a shape takes to follow a change.
pub(super) fn memory_seconds(hz: f64) -> f64 {
    MEMORY_SECONDS.max(MEMORY_PERIODS / hz)
}

/// The plain mean at first, and then one that forgets.
#[derive(Clone, Copy, Default)]
struct RunningMean {
    value: f64,
    count: f64,
}

impl RunningMean {
    #[inline]
    fn learn(&mut self, sample: f64, least_weight: f64) {
        // Spares the division once the mean has begun to forget.
        let weight = if self.count * least_weight > 1.0 {
            least_weight
        } else {
            self.count += 1.0;
            least_weight.max(1.0 / self.count)
        };
        self.value += weight * (sample - self.value);
    }

    fn known(self) -> Option<f64> {
        (self.count > 0.0).then_some(self.value)
    }
}

pub(super) struct PeriodicShape {
    /// The periods in one sample, unless a period is a whole number of samples with a bin each.
    periods_per_sample: Option<f64>,
    bins: Vec<RunningMean>,
    /// Each stands in for those of its bins that have learned nothing.
    coarse_bins: Vec<RunningMean>,
    overall: RunningMean,
    least_weight: f64,
    samples: u64,
    /// The bin of the latest sample, and what the shape said there.
    bin: usize,
    estimate: f64,
}

impl PeriodicShape {
    /// The error says what the rate lacks.
    pub fn new(hz: f64, rate_hz: f64, needs_multiple: bool) -> Result<Self, String> {
        let period = rate_hz / hz;
        let is_ten = hz == Filters::TEN_HZ;
        // avena-rs's tolerance would smear the shape of a higher frequency.
        let tolerance = if is_ten { 0.01 } else { 1e-9 };
        let is_whole = (period - period.round()).abs() <= tolerance;
        let period = if is_whole { period.round() } else { period };
        if period < FEWEST_SAMPLES_IN_PERIOD {
            return Err(format!("a rate of {} Hz or more", FEWEST_SAMPLES_IN_PERIOD * hz));
        }
        if period > MOST_SAMPLES_IN_PERIOD {
            return Err(format!("a rate of {} Hz or less", MOST_SAMPLES_IN_PERIOD * hz));
        }
        if is_ten && needs_multiple && !is_whole {
            return Err(
                "a multiple of 10 Hz as the web app's remove_10hz, though not as a flag".into()
            );
        }
        let coarse_bins = if is_whole { 0 } else { (period.ceil() as usize).max(16) };
        let bins = if is_whole { period as usize } else { BINS_PER_SAMPLE * coarse_bins };
        Ok(Self {
            periods_per_sample: (!is_whole).then_some(hz / rate_hz),
            bins: vec![RunningMean::default(); bins],
            coarse_bins: vec![RunningMean::default(); coarse_bins],
            overall: RunningMean::default(),
            least_weight: 1.0 / (memory_seconds(hz) * rate_hz),
            samples: 0,
            bin: bins - 1,
            estimate: 0.0,
        })
    }

    /// Goes back to the first sample, with all that it has learned.
    pub fn rewind(&mut self) {
        (self.samples, self.bin) = (0, self.bins.len() - 1);
    }

    /// Moves on by one sample, and returns the disturbance there.
    #[inline]
    fn advance(&mut self) -> f64 {
        let last_bin = self.bins.len() - 1;
        self.bin = match self.periods_per_sample {
            None if self.bin == last_bin => 0,
            None => self.bin + 1,
            Some(ratio) => {
                // `fract` would call the C library, and 64 bits without a sign convert slowly.
                let periods = self.samples.cast_signed() as f64 * ratio;
                let phase = periods - periods as i64 as f64;
                last_bin.min((phase * self.bins.len() as u32 as f64) as u32 as usize)
            }
        };
        self.samples += 1;
        let coarse = || self.coarse_bins.get(self.bin / BINS_PER_SAMPLE)?.known();
        let mean = self.bins[self.bin].known().or_else(coarse);
        self.estimate = mean.map_or(0.0, |mean| mean - self.overall.value);
        self.estimate
    }

    #[inline]
    fn learn(&mut self, sample: f64) {
        let [fine_weight, coarse_weight] = [&self.bins, &self.coarse_bins]
            .map(|bins| self.least_weight * bins.len() as u32 as f64);
        self.bins[self.bin].learn(sample, fine_weight);
        if let Some(coarse) = self.coarse_bins.get_mut(self.bin / BINS_PER_SAMPLE) {
            coarse.learn(sample, coarse_weight);
        }
        self.overall.learn(sample, self.least_weight);
    }
}

/// Each shape learns its own estimate plus the part of what is left that `to_learn` gives.
pub(super) fn subtract(
    shapes: &mut [PeriodicShape],
    samples: &mut [f64],
    mut to_learn: impl FnMut(f64) -> f64,
) {
    if shapes.is_empty() {
        return;
    }
    for sample in samples {
        let disturbance: f64 = shapes.iter_mut().map(PeriodicShape::advance).sum();
        *sample -= disturbance;
        if sample.is_finite() {
            let rest = to_learn(*sample);
            shapes.iter_mut().for_each(|shape| shape.learn(rest + shape.estimate));
        }
    }
}
