//! The narrow peaks of a spectrum.

use crate::signal::filter::remedies::{self, LineRemedy};
use crate::signal::{Welch, median};

const LISTED: usize = 10;
/// A Hann window spreads a line over so many bins on each side.
const SPREAD: usize = 2;
/// The floor beside a line is taken over so many bins on each side.
const FLOOR_BINS: usize = 8;
/// Weaker lines, relative to the strongest bin, are rounding errors.
const LEAST_SHARE: f64 = 1e-12;
/// Vehicles that are alike make lines too, but in few windows and below so many times the floor.
const ABOVE_TRAFFIC: f64 = 100.0;

/// A disturbance at one frequency.
#[derive(Debug, Clone, PartialEq)]
pub struct SpectralLine {
    pub hz: f64,
    /// The amplitude of a sine wave with the line's power, in the channel's unit.
    pub amplitude: f64,
    pub above_floor_db: f64,
    pub remedy: LineRemedy,
}

/// The strongest first.
pub(super) fn strongest(welch: &Welch, densities: &[f64], rate_hz: f64) -> Vec<SpectralLine> {
    let step_hz = rate_hz / welch.length() as f64;
    // The fewer windows there are, the higher the peaks that are only chance.
    let windows = welch.windows as f64;
    let least_ratio = (1.0 + 6.0 / windows.sqrt() + 30.0 / windows).max(1.5);
    let least_floor = densities.iter().copied().fold(0.0, f64::max) * LEAST_SHARE;
    let usual = welch.usual_powers();

    let mut peaks = Vec::new();
    for bin in SPREAD + 1..densities.len().saturating_sub(SPREAD + 1) {
        let line = &densities[bin - SPREAD..=bin + SPREAD];
        if line[..SPREAD].iter().any(|&it| it >= densities[bin])
            || line.iter().any(|&it| it > densities[bin])
        {
            continue;
        }
        let floor = floor_beside(bin, densities).max(least_floor);
        let is_steady = || usual[bin] > least_ratio * floor_beside(bin, &usual);
        let ratio = densities[bin] / floor;
        if ratio > least_ratio && (ratio > ABOVE_TRAFFIC || is_steady()) {
            let excess = |offset: usize| (line[offset] - floor).max(0.0);
            let power: f64 = (0..line.len()).map(excess).sum();
            let centre =
                (0..line.len()).map(|offset| offset as f64 * excess(offset)).sum::<f64>() / power;
            let hz = welch.refine((bin - SPREAD) as f64 + centre) * step_hz;
            peaks.push((hz, (2.0 * power * step_hz).sqrt(), 10.0 * ratio.log10()));
        }
    }
    peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
    peaks.truncate(LISTED);

    let tones: Vec<_> = peaks.iter().map(|&(hz, amplitude, _)| (hz, amplitude)).collect();
    let lines = peaks.into_iter().zip(remedies::of(&tones, rate_hz));
    let line = |((hz, amplitude, above_floor_db), remedy)| SpectralLine {
        hz,
        amplitude,
        above_floor_db,
        remedy,
    };
    lines.map(line).collect()
}

fn floor_beside(bin: usize, powers: &[f64]) -> f64 {
    let below = median(powers[..bin - SPREAD].iter().rev().take(FLOOR_BINS).copied());
    let above = median(powers[bin + SPREAD + 1..].iter().take(FLOOR_BINS).copied());
    [below, above].into_iter().flatten().fold(0.0, f64::max)
}

#[test]
fn trucks_that_are_alike_make_no_line_and_a_tone_among_them_does() {
    let mut rng = fastrand::Rng::with_seed(1);
    let bell = |seconds: f64| (-0.5 * (seconds / 0.03).powi(2)).exp();
    let truck = |seconds: f64| [5.0, 5.2, 5.33, 5.8, 5.93].map(|axle| bell(seconds - axle));
    let mut value = |row: u32| {
        let seconds = f64::from(row) / 200.0;
        let tone = 0.01 * (std::f64::consts::TAU * 20.5 * seconds).sin();
        truck(seconds % 27.3).iter().sum::<f64>() + tone + 0.007 * rng.f64()
    };
    let mut welch = Welch::new(800);
    welch.push(&Vec::from_iter((0..120_000).map(&mut value)));
    let lines = strongest(&welch, &welch.density(200.0), 200.0);
    assert_eq!(Vec::from_iter(lines.iter().map(|it| (10.0 * it.hz).round() / 10.0)), [20.5]);
}
