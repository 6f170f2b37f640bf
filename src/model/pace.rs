//! What counts as an even pace of samples, in a part's footer as in the search for gaps.

use super::time::Nanos;

/// How many steps on each side of a step it is compared with.
pub const NEIGHBOURS: usize = 12;

/// Whether `step` is no more than a nudged `usual`.
pub fn keeps_pace(step: Nanos, usual: Nanos) -> bool {
    step - usual <= usual / 2
}
