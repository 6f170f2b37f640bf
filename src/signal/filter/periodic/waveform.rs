//! One period of a wave, in bins that are narrower than its samples.
//!
//! The interval between two samples is cut into a whole number of bins, so all the samples of one
//! period fall into the same one of their intervals. Such bins are stored side by side, as a strip.
//! A period of samples then meets a slice, which makes the work several times as fast as a look-up.

use std::f64::consts::TAU;
use std::iter::successors;
use std::ops::Range;

use multiversion::multiversion;
use realfft::num_complex::Complex64;

/// Phases are counted in whole ticks, so many to a sample, and so gather no rounding errors.
const TICKS: u64 = 1 << 32;

pub(super) struct Waveform {
    grid: PhaseGrid,
    /// The bins' values, strip by strip.
    values: Vec<f64>,
}

#[derive(Clone, Copy)]
struct PhaseGrid {
    /// The length of a period, in ticks.
    period: u64,
    strips: usize,
}

impl PhaseGrid {
    fn strip_length(self) -> usize {
        self.period.div_ceil(TICKS) as usize
    }

    /// How many bins a period has. The last is mostly not a whole one.
    fn bins(self) -> f64 {
        self.period as f64 / TICKS as f64 * self.strips as f64
    }

    /// Where each bin is stored, in the order of their phases.
    fn places(self) -> impl Iterator<Item = usize> {
        let length = self.strip_length();
        let of_sample = move |sample| (0..self.strips).map(move |strip| strip * length + sample);
        (0..length).flat_map(of_sample).take(self.bins().ceil() as usize)
    }

    /// Cuts `count` samples from the `first` on where periods end. Each cut has its bins' places.
    fn cuts(self, first: usize, count: usize) -> impl Iterator<Item = [Range<usize>; 2]> {
        let strips = self.strips as u64;
        // Beginning in the middle of a bin keeps rounding from moving a sample to the next.
        let mut phase = (first as u64 * TICKS + TICKS / strips / 2) % self.period;
        let mut done = 0;
        std::iter::from_fn(move || {
            let in_period = (self.period - phase).div_ceil(TICKS);
            let length = (count - done).min(in_period as usize);
            let strip = (phase % TICKS * strips / TICKS) as usize;
            let place = strip * self.strip_length() + (phase / TICKS) as usize;
            let cut = [done..done + length, place..place + length];
            phase = phase + in_period * TICKS - self.period;
            done += length;
            (length > 0).then_some(cut)
        })
    }
}

impl Waveform {
    /// Zero throughout. `period` is in samples.
    pub fn flat(period: f64, bins_per_sample: usize) -> Self {
        Self::of(PhaseGrid { period: (period * TICKS as f64) as u64, strips: bins_per_sample }, [])
    }

    fn of(grid: PhaseGrid, bins: impl IntoIterator<Item = f64>) -> Self {
        let mut values = vec![0.0; grid.strips * grid.strip_length()];
        grid.places().zip(bins).for_each(|(place, value)| values[place] = value);
        Self { grid, values }
    }

    /// Empty sums, in the same bins.
    pub fn phase_sums(&self) -> PhaseSums {
        let zeros = vec![0.0; self.values.len()];
        PhaseSums { grid: self.grid, samples: zeros.clone(), squared_weights: zeros }
    }

    /// This and `other` times `factor`, bin by bin.
    pub fn plus(&self, factor: f64, other: &Self) -> Self {
        let values = self.values.iter().zip(&other.values).map(|(own, it)| own + factor * it);
        Self { values: values.collect(), ..*self }
    }

    /// With the bins that are NaN filled from their neighbours, and a mean of zero.
    pub fn completed(&self) -> Option<Self> {
        let mut bins = Vec::from_iter(self.bins());
        interpolate_unknown(&mut bins)?;
        let mean = self.mean_of(bins.iter().copied());
        Some(Self::of(self.grid, bins.iter().map(|value| value - mean)))
    }

    /// The mean of its values to this power.
    pub fn moment(&self, power: i32) -> f64 {
        self.mean_of(self.bins().map(|value| value.powi(power)))
    }

    /// The amplitude and phase of a harmonic.
    pub fn harmonic(&self, multiple: f64) -> Complex64 {
        let terms = || self.bins().zip(self.turns(multiple)).map(|(it, turn)| it * turn.conj());
        let (re, im) = (terms().map(|term| term.re), terms().map(|term| term.im));
        2.0 * Complex64::new(self.mean_of(re), self.mean_of(im))
    }

    /// A harmonic with this amplitude and phase, in the same bins.
    pub fn sine(&self, multiple: f64, phasor: Complex64) -> Self {
        Self::of(self.grid, self.turns(multiple).map(|turn| (phasor * turn).re))
    }

    /// `first` is the place of `samples`, counted from one at the phase zero.
    pub fn subtract_from(&self, samples: &mut [f64], first: usize) {
        subtract(self, samples, first);
    }

    fn bins(&self) -> impl Iterator<Item = f64> {
        self.grid.places().map(|place| self.values[place])
    }

    /// The mean over a period, from a term for each bin.
    fn mean_of(&self, terms: impl Iterator<Item = f64>) -> f64 {
        let bins = self.grid.bins();
        let widths = (0..).map(|bin| (bins - f64::from(bin)).min(1.0));
        terms.zip(widths).map(|(term, width)| term * width).sum::<f64>() / bins
    }

    fn turns(&self, multiple: f64) -> impl Iterator<Item = Complex64> {
        let step = Complex64::cis(TAU * multiple / self.grid.bins());
        successors(Some(Complex64::ONE), move |turn| Some(turn * step))
    }
}

/// The sums from which least squares give a wave, where each sample has it times a known weight.
pub(super) struct PhaseSums {
    grid: PhaseGrid,
    /// The samples, each times its weight.
    samples: Vec<f64>,
    squared_weights: Vec<f64>,
}

impl PhaseSums {
    /// Adds those of `samples` that are not NaN. `first` is their place.
    pub fn add(&mut self, samples: &[f64], first: usize, weight: f64) {
        add(self, samples, first, weight);
    }

    /// Each bin's mean takes in the bins that are less than `pooled` away, the nearer ones more.
    /// With no sample among them it is NaN.
    pub fn means(&self, pooled: usize) -> Waveform {
        if pooled == 1 {
            let means = self.samples.iter().zip(&self.squared_weights).map(|(sum, of)| sum / of);
            return Waveform { grid: self.grid, values: means.collect() };
        }
        let places = Vec::from_iter(self.grid.places());
        let around = |bin: usize, sums: &[f64]| -> f64 {
            let near =
                (bin + places.len() + 1 - pooled..).map(|it| sums[places[it % places.len()]]);
            let weights = (1..pooled).chain((1..=pooled).rev());
            weights.zip(near).map(|(weight, sum)| weight as f64 * sum).sum()
        };
        let mean = |bin| around(bin, &self.samples) / around(bin, &self.squared_weights);
        Waveform::of(self.grid, (0..places.len()).map(mean))
    }

    /// The sums of `wave` times the weight: multiplied with the samples, and squared.
    pub fn against(&self, wave: &Waveform) -> (f64, f64) {
        let products = wave.values.iter().zip(&self.samples).map(|(value, sum)| value * sum);
        let squares = wave.values.iter().zip(&self.squared_weights).map(|(it, sum)| it * it * sum);
        (products.sum(), squares.sum())
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn add(sums: &mut PhaseSums, samples: &[f64], first: usize, weight: f64) {
    for [cut, places] in sums.grid.cuts(first, samples.len()) {
        let bins = sums.samples[places.clone()].iter_mut().zip(&mut sums.squared_weights[places]);
        for (&sample, (sum, squared_weights)) in samples[cut].iter().zip(bins) {
            *sum += if sample.is_nan() { 0.0 } else { weight * sample };
            *squared_weights += if sample.is_nan() { 0.0 } else { weight * weight };
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn subtract(wave: &Waveform, samples: &mut [f64], first: usize) {
    for [cut, places] in wave.grid.cuts(first, samples.len()) {
        for (sample, value) in samples[cut].iter_mut().zip(&wave.values[places]) {
            *sample -= value;
        }
    }
}

/// Fills the bins that are NaN from their neighbours, around the end of the period too.
/// Returns `None` if all are.
fn interpolate_unknown(bins: &mut [f64]) -> Option<()> {
    let count = bins.len();
    let first = bins.iter().position(|value| value.is_finite())?;
    let mut known = first;
    for next in first + 1..=first + count {
        let wrapped = |bin: usize| if bin < count { bin } else { bin - count };
        let (from, to) = (bins[wrapped(known)], bins[wrapped(next)]);
        if to.is_finite() {
            for bin in known + 1..next {
                let share = (bin - known) as f64 / (next - known) as f64;
                bins[wrapped(bin)] = from + share * (to - from);
            }
            known = next;
        }
    }
    Some(())
}

#[test]
fn each_sample_meets_the_bin_of_its_phase() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let period = 4.0 + f64::from(rng.u32(..4800)) / 16.0;
        let (strips, first, count) =
            (2 * rng.usize(..16) + 1, rng.usize(..1 << 24), rng.usize(..999));
        let numbered = Waveform::of(Waveform::flat(period, strips).grid, (0..).map(f64::from));
        // Sixteenths of a sample add up exactly.
        let bin = |sample: usize| ((sample * strips) as f64 + 0.5) % (period * strips as f64);
        let mut left = Vec::from_iter((first..first + count).map(bin));
        numbered.subtract_from(&mut left, first);
        assert!(left.iter().all(|within| (0.0..=1.0).contains(within)), "{period}: {left:?}");
    }
}
