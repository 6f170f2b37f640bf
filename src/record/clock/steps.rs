//! Noticing that the system clock has been set, long before the timeline follows it.

use std::time::Instant;

use super::STEP;
use crate::model::Nanos;

/// Compares the system clock with the monotonic one, so a late read is never taken for a step.
#[derive(Default)]
pub struct StepWatch {
    last: Option<(Nanos, Instant)>,
}

impl StepWatch {
    /// Takes both clocks at one moment. Returns the step since the last call, if there was one.
    pub fn observe(&mut self, system: Nanos, monotonic: Instant) -> Option<Nanos> {
        let (last_system, last_monotonic) = self.last.replace((system, monotonic))?;
        let passed = (monotonic - last_monotonic).as_nanos() as Nanos;
        let step = system - last_system - passed;
        (step.abs() >= STEP).then_some(step)
    }
}
