//! A line or a parabola through the readings of a window, which vehicles and steps do not move.

use crate::model::Nanos;
use crate::signal::median;

const FEWEST_POINTS: usize = 8;
/// Slopes are taken over this part of the window. Few such pairs have a step between them.
const PAIRS_APART: usize = 8;
/// The standard deviation of normal noise over its median distance from the middle.
const DEVIATIONS_PER_MEDIAN: f64 = 1.4826;
/// A parabola is taken only if it leaves no more than this share of what a line leaves.
const CLEARLY_BETTER: f64 = 0.8;

type Point = (Nanos, f64);

#[derive(Debug, Clone, Copy)]
pub(super) struct Trend {
    time: Nanos,
    pub level: f64,
    /// For each nanosecond, at `time`.
    slope: f64,
    /// The factor of the square of the nanoseconds from `time`.
    bend: f64,
    /// The standard deviation of the points about it.
    pub deviation: f64,
}

impl Trend {
    pub fn through(points: &[Point]) -> Option<Self> {
        if points.len() < FEWEST_POINTS {
            return None;
        }
        let pairs = points.iter().zip(&points[points.len() / PAIRS_APART..]);
        let slopes: Vec<_> = pairs.map(|(a, b)| (a.0.midpoint(b.0), slope(*a, *b))).collect();
        let line = Self::with_bend(0.0, points, &slopes)?;

        let (early, late) = slopes.split_at(slopes.len() / 2);
        let bend = slope(middle(early)?, middle(late)?) / 2.0;
        let bend_at_ends = bend * ((line.time - points[0].0) as f64).powi(2);
        if bend_at_ends.abs() <= line.deviation {
            return Some(line);
        }
        let parabola = Self::with_bend(bend, points, &slopes)?;
        Some(if parabola.deviation <= CLEARLY_BETTER * line.deviation { parabola } else { line })
    }

    fn with_bend(bend: f64, points: &[Point], slopes: &[Point]) -> Option<Self> {
        let (time, _) = points[points.len() / 2];
        let slope = median(slopes.iter().map(|&(at, it)| it - 2.0 * bend * (at - time) as f64))?;
        let shape = Self { time, level: 0.0, slope, bend, deviation: 0.0 };
        let levelled = || points.iter().map(|&(at, value)| value - shape.at(at));
        let level = median(levelled())?;
        let spread = median(levelled().map(|value| (value - level).abs()))?;
        Some(Self { level, deviation: DEVIATIONS_PER_MEDIAN * spread, ..shape })
    }

    #[inline]
    pub fn at(&self, time: Nanos) -> f64 {
        let elapsed = (time - self.time) as f64;
        self.level + (self.slope + self.bend * elapsed) * elapsed
    }
}

fn slope(from: Point, to: Point) -> f64 {
    (to.1 - from.1) / (to.0 - from.0) as f64
}

/// The median time and the median value.
fn middle(points: &[Point]) -> Option<Point> {
    let (time, _) = *points.get(points.len() / 2)?;
    Some((time, median(points.iter().map(|&(_, value)| value))?))
}
