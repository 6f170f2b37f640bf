//! What is missing from an archive, and what it holds twice.
//!
//! [`expected_channels`] says which channels should have data, and [`check`] walks one of them.

mod collector;
mod expected;
mod irregularity;
mod overlaps;
#[cfg(test)]
mod tests;
mod walk;

pub use expected::expected_channels;
pub use irregularity::{Coverage, Irregularity, IrregularityKind};
pub use walk::check;
