//! The public API: what a program can ask of an [`Archive`](crate::Archive).

#![warn(missing_docs)]

mod query;
mod read;
mod store;
#[cfg(test)]
mod tests;

pub use query::{Query, VerifyReport};
pub use read::{Batch, Batches};
