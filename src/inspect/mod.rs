//! Looking at an archive: what is there, what is missing, and what it looked like.

mod cadence;
pub mod gaps;
pub mod inventory;
pub mod plot;
