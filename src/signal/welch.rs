//! Power spectral density by Welch's method: Hann windows that overlap by half, each less its mean.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::f64::consts::TAU;
use std::sync::Arc;

use realfft::num_complex::Complex64;
use realfft::{RealFftPlanner, RealToComplex};

use super::totals::Totals;

/// What a level leaves out of a power, so that billions of them can be summed.
const LOWER_BITS: u32 = 32;

/// What turns a window into its bins. Making it costs as much as transforming dozens of windows.
struct Transform {
    fft: Arc<dyn RealToComplex<f64>>,
    taper: Vec<f64>,
}

impl Transform {
    fn new(length: usize) -> Self {
        let hann = |index| 0.5 - 0.5 * (TAU * index as f64 / length as f64).cos();
        let fft = RealFftPlanner::new().plan_fft_forward(length);
        Self { fft, taper: (0..length).map(hann).collect() }
    }

    fn bins(&self, window: &[f64], mean: f64) -> Vec<Complex64> {
        let tapered = window.iter().zip(&self.taper).map(|(value, taper)| (value - mean) * taper);
        let mut bins = self.fft.make_output_vec();
        self.fft
            .process(&mut Vec::from_iter(tapered), &mut bins)
            .expect("the lengths are the plan's");
        bins
    }
}

/// Averages the windows of evenly spaced values that it is given.
///
/// It costs nothing before its first whole window. Where two recordings take turns, each row can
/// begin a new one.
pub struct Welch {
    length: usize,
    transform: OnceCell<Transform>,
    /// From the start of the next window on.
    waiting: Vec<f64>,
    power: Vec<f64>,
    /// The sum of each power's upper bits, which rise like its logarithm and cost much less.
    levels: Vec<u64>,
    /// The transforms of up to two windows before this one, if nothing lies between.
    recent: VecDeque<Vec<Complex64>>,
    /// Each bin times its conjugate two windows before. The angle tells a line's exact frequency.
    turns: Vec<Complex64>,
    pub windows: u64,
    /// The windows that had a value that is not finite.
    pub windows_left_out: u64,
}

impl Welch {
    /// For windows of `length` samples, which must be at least two.
    pub fn new(length: usize) -> Self {
        Self {
            length,
            transform: OnceCell::new(),
            waiting: Vec::new(),
            power: Vec::new(),
            levels: Vec::new(),
            recent: VecDeque::new(),
            turns: Vec::new(),
            windows: 0,
            windows_left_out: 0,
        }
    }

    pub fn length(&self) -> usize {
        self.length
    }

    fn transform(&self) -> &Transform {
        self.transform.get_or_init(|| Transform::new(self.length))
    }

    fn hop(&self) -> usize {
        self.length().div_ceil(2)
    }

    pub fn push(&mut self, values: &[f64]) {
        self.waiting.extend_from_slice(values);
        let mut start = 0;
        while start + self.length() <= self.waiting.len() {
            self.add_window(start);
            start += self.hop();
        }
        self.waiting.drain(..start);
    }

    /// The next window begins with the next value.
    pub fn interrupt(&mut self) {
        self.waiting.clear();
        self.recent.clear();
    }

    fn add_window(&mut self, start: usize) {
        let window = &self.waiting[start..][..self.length()];
        let totals = Totals::of(window, |value| value);
        if totals.count < window.len() as u64 || !totals.sum.is_finite() {
            self.windows_left_out += 1;
            return self.recent.clear();
        }
        let bins = self.transform().bins(window, totals.mean());
        self.power.resize(bins.len(), 0.0);
        self.levels.resize(bins.len(), 0);
        self.turns.resize(bins.len(), Complex64::ZERO);
        for ((power, level), bin) in self.power.iter_mut().zip(&mut self.levels).zip(&bins) {
            *power += bin.norm_sqr();
            *level += bin.norm_sqr().to_bits() >> LOWER_BITS;
        }
        if self.recent.len() == 2
            && let Some(earlier) = self.recent.pop_front()
        {
            for ((turn, bin), earlier) in self.turns.iter_mut().zip(&bins).zip(earlier) {
                *turn += bin * earlier.conj();
            }
        }
        self.recent.push_back(bins);
        self.windows += 1;
    }

    /// One-sided, from zero up to half of `rate_hz`, in the square of the unit per hertz.
    pub fn density(&self, rate_hz: f64) -> Vec<f64> {
        let energy: f64 = self.transform().taper.iter().map(|taper| taper * taper).sum();
        let scale = 1.0 / (rate_hz * energy * self.windows as f64);
        let sides = |bin: usize| if bin == 0 || 2 * bin == self.length() { 1.0 } else { 2.0 };
        self.power.iter().enumerate().map(|(bin, power)| power * scale * sides(bin)).collect()
    }

    /// About the geometric mean of each bin's power, on which a few loud windows have little effect.
    pub fn usual_powers(&self) -> Vec<f64> {
        self.levels.iter().map(|sum| f64::from_bits((sum / self.windows) << LOWER_BITS)).collect()
    }

    /// Where exactly, in bins, the steady line lies that is at about `rough`.
    pub fn refine(&self, rough: f64) -> f64 {
        let Some(turn) =
            self.turns.get(rough.round() as usize).filter(|&&it| it != Complex64::ZERO)
        else {
            return rough;
        };
        let turns_per_bin = 2.0 * self.hop() as f64 / self.length() as f64;
        let fraction = turn.arg() / TAU;
        ((rough * turns_per_bin - fraction).round() + fraction) / turns_per_bin
    }
}

#[test]
fn nothing_is_prepared_for_a_window_that_never_fills() {
    // No machine has the memory for this one.
    let mut welch = Welch::new(1 << 60);
    welch.push(&[1.0, 2.0, 3.0]);
    assert_eq!((welch.windows, welch.transform.get().is_some()), (0, false));
}
