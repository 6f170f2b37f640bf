//! Second-order sections in transposed direct form II, for one signal or for several at once.

use std::array::from_fn;
use std::f64::consts::{PI, SQRT_2};

/// The highest frequency that a section takes, as a share of the rate.
pub const HIGHEST_SHARE_OF_RATE: f64 = 0.45;
/// A notch's frequency over its width. Mains wanders by a small share of that width.
pub(super) const NOTCH_Q: f64 = 30.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct Biquad {
    b: [f64; 3],
    a: [f64; 2],
    /// Whether time goes on across a missing sample. A notch that stood still would lose the phase
    /// of the hum, and ring.
    runs_across_holes: bool,
}

impl Biquad {
    pub fn highpass(hz: f64, rate_hz: f64) -> Self {
        Self::butterworth(hz, rate_hz, |cos| [(1.0 + cos) / 2.0, -(1.0 + cos)])
    }

    pub fn lowpass(hz: f64, rate_hz: f64) -> Self {
        Self::butterworth(hz, rate_hz, |cos| [(1.0 - cos) / 2.0, 1.0 - cos])
    }

    fn butterworth(hz: f64, rate_hz: f64, numerator: fn(f64) -> [f64; 2]) -> Self {
        let angle = 2.0 * PI * hz / rate_hz;
        let (cos, damping) = (angle.cos(), angle.sin() / SQRT_2);
        let [b0, b1] = numerator(cos).map(|b| b / (1.0 + damping));
        let a = [-2.0 * cos, 1.0 - damping].map(|a| a / (1.0 + damping));
        Self { b: [b0, b1, b0], a, runs_across_holes: false }
    }

    pub fn notch(hz: f64, rate_hz: f64) -> Self {
        let angle = 2.0 * PI * hz / rate_hz;
        let gain = 1.0 / (1.0 + (angle / NOTCH_Q / 2.0).tan());
        let middle = -2.0 * gain * angle.cos();
        Self { b: [gain, middle, gain], a: [middle, 2.0 * gain - 1.0], runs_across_holes: true }
    }

    /// Whether 64 bits can tell its frequency from zero.
    pub fn is_stable(self) -> bool {
        1.0 + self.a[0] + self.a[1] > 0.0
    }
}

/// A biquad at work on `LANES` signals side by side.
#[derive(Clone, Copy)]
pub(super) struct Section<const LANES: usize> {
    biquad: Biquad,
    /// NaN until the lane has had a finite input.
    s1: [f64; LANES],
    s2: [f64; LANES],
    latest: [f64; LANES],
}

impl<const LANES: usize> Section<LANES> {
    pub fn new(biquad: Biquad) -> Self {
        Self { biquad, s1: [f64::NAN; LANES], s2: [0.0; LANES], latest: [0.0; LANES] }
    }

    /// The plain recurrence. It is right only as long as its results are finite.
    #[inline(always)]
    pub fn step(&mut self, x: [f64; LANES]) -> [f64; LANES] {
        let Biquad { b: [b0, b1, b2], a: [a1, a2], .. } = self.biquad;
        let y: [f64; LANES] = from_fn(|lane| b0 * x[lane] + self.s1[lane]);
        self.s1 = from_fn(|lane| b1 * x[lane] - a1 * y[lane] + self.s2[lane]);
        self.s2 = from_fn(|lane| b2 * x[lane] - a2 * y[lane]);
        self.latest = y;
        y
    }

    /// Whether every [`Self::step`] so far was right. NaN and infinity never leave the state.
    pub fn is_finite(&self) -> bool {
        self.s1.iter().all(|state| state.is_finite())
    }

    /// The same for any input, including a lane's first.
    pub fn careful_step(&mut self, x: [f64; LANES]) -> [f64; LANES] {
        from_fn(|lane| {
            let mut alone = Section {
                biquad: self.biquad,
                s1: [self.s1[lane]],
                s2: [self.s2[lane]],
                latest: [self.latest[lane]],
            };
            let y = alone.step_with_any(x[lane]);
            [self.s1[lane], self.s2[lane], self.latest[lane]] =
                [alone.s1[0], alone.s2[0], alone.latest[0]];
            y
        })
    }
}

impl Section<1> {
    fn step_with_any(&mut self, x: f64) -> f64 {
        let Biquad { b: [b0, b1, b2], a: [a1, a2], runs_across_holes } = self.biquad;
        if !x.is_finite() {
            if runs_across_holes {
                // The input that leaves the output where it is.
                self.step([(self.latest[0] - self.s1[0]) / b0]);
            }
            return f64::NAN;
        }
        if self.s1[0].is_nan() {
            // As if the input had always been this.
            let steady = x * ((b0 + b1 + b2) / (1.0 + a1 + a2));
            self.s2[0] = b2 * x - a2 * steady;
            self.s1[0] = b1 * x - a1 * steady + self.s2[0];
        }
        self.step([x])[0]
    }
}
