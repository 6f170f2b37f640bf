//! How the system clock runs against the device's, judged by the promptest reads.

use std::collections::VecDeque;

use crate::model::Nanos;

/// A quarter of an hour of windows.
const KEPT: usize = 90;
/// Two minutes of them.
const ENOUGH: usize = 12;
/// How many must be on a line for it to be believed.
const MIN_ON_THE_LINE: usize = 8;
/// No two working crystals differ by more.
const MAX_CRYSTAL_DRIFT: f64 = 300e-6;
/// A device rounds its interval to this, and may not report that it did.
const TICK: f64 = 100.0;
/// Arrivals this close to a line are on it, however steady they are.
const ON_THE_LINE: f64 = 250_000.0;

/// When the last scan of a read was taken, and when it arrived.
#[derive(Debug, Clone, Copy)]
pub struct Arrival {
    /// The time since the run began, at the reported interval.
    pub elapsed: Nanos,
    /// The system clock at arrival, less `elapsed`.
    pub offset: Nanos,
}

impl Arrival {
    fn slope_to(self, later: Self) -> f64 {
        (later.offset - self.offset) as f64 / (later.elapsed - self.elapsed) as f64
    }

    fn offset_at(self, elapsed: Nanos, drift: f64) -> Nanos {
        self.offset + (drift * (elapsed - self.elapsed) as f64) as Nanos
    }
}

pub struct Arrivals {
    recent: VecDeque<Arrival>,
    drift: f64,
    plausible: f64,
}

impl Arrivals {
    pub fn new(interval: Nanos) -> Self {
        Self {
            recent: VecDeque::new(),
            drift: 0.0,
            plausible: MAX_CRYSTAL_DRIFT + TICK / interval as f64,
        }
    }

    pub fn push(&mut self, arrival: Arrival) {
        if self.recent.len() == KEPT {
            self.recent.pop_front();
        }
        self.recent.push_back(arrival);
    }

    /// Forgets the arrivals by a system clock that has since been set, but not the drift.
    pub fn start_over(&mut self, arrivals: impl Iterator<Item = Arrival>) {
        self.recent = arrivals.collect();
    }

    /// By what share the true interval is longer than the reported one.
    pub fn drift(&self) -> f64 {
        self.drift
    }

    /// The offset that a read with no delay would have.
    pub fn offset_at(&self, elapsed: Nanos) -> Option<Nanos> {
        self.recent.iter().map(|arrival| arrival.offset_at(elapsed, self.drift)).min()
    }

    /// Takes the slope of the line that the arrivals rest on, if they do rest on one.
    pub fn measure_drift(&mut self) {
        if let Some((from, slope)) = self.floor()
            && slope.abs() <= self.plausible
            && self.rest_on(from, slope)
        {
            self.drift = slope;
        }
    }

    /// The edge of the lower convex hull that spans the middle. Late reads lie above it and
    /// cannot tilt it, as long as each half has a prompt one.
    fn floor(&mut self) -> Option<(Arrival, f64)> {
        let all = Some(&*self.recent.make_contiguous()).filter(|all| all.len() >= ENOUGH)?;
        let (older, newer) = all.split_at(all.len() / 2);
        let middle = older.last()?.elapsed.midpoint(newer[0].elapsed);
        let chords = older.iter().flat_map(|&a| newer.iter().map(move |&b| (a, a.slope_to(b))));
        chords.min_by_key(|&(from, slope)| from.offset_at(middle, slope))
    }

    /// Whether enough of them are as near to a line as their own scatter allows. A line that a
    /// small step of the system clock or minutes of late reads have tilted touches only a few.
    fn rest_on(&self, from: Arrival, slope: f64) -> bool {
        let height = |at: &Arrival| (at.offset - from.offset_at(at.elapsed, slope)) as f64;
        let heights: Vec<_> = self.recent.iter().map(height).collect();
        let steps = heights.windows(2).map(|pair| (pair[1] - pair[0]).abs());
        let mut steps: Vec<_> = steps.collect();
        let scatter = *steps.select_nth_unstable_by(MIN_ON_THE_LINE / 2, f64::total_cmp).1;
        heights.iter().filter(|&&height| height <= 2.0 * scatter + ON_THE_LINE).count()
            >= MIN_ON_THE_LINE
    }
}
