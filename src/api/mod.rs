//! The public API: what a program can ask of a [`Source`] or an [`Archive`](crate::Archive).

#![warn(missing_docs)]

mod jobs;
mod query;
mod read;
mod reports;
mod source;
mod store;
#[cfg(test)]
mod tests;

pub use query::Query;
pub use read::Batches;
pub use reports::VerifyReport;
pub use source::Source;
