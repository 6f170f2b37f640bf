//! What is missing from an archive, and what it holds twice.
//!
//! `expected` says which channels should have data, and `check` goes through one of them.

mod check;
mod collector;
mod expected;
mod irregularity;
mod job;
mod overlaps;
#[cfg(test)]
mod tests;

pub use irregularity::{Coverage, Irregularity, IrregularityKind};
pub use job::{GapReport, find};
