//! Looking at an archive: what is there, what is missing, and what it looked like.

mod cadence;
pub mod gaps;
pub mod inventory;
pub mod plot;

use crate::archive::part::Part;

/// The nanoseconds from one sample to the next. Another writer's footer gives only their mean.
fn step_of(part: &Part) -> Option<f64> {
    let span = part.span.filter(|_| part.rows > 1)?;
    let mean = (span.end - 1 - span.start) as f64 / (part.rows - 1) as f64;
    let step = part.summary().map_or(mean, |summary| summary.median_step_ns as f64);
    (step >= 1.0).then_some(step)
}
