//! Publishing to JetStream by way of a spool, so that sampling never waits for the network.
//!
//! A [`SpoolWriter`] puts reads on disk, and a [`Publisher`] sends them on from there. Whenever
//! it has reason to doubt the server, it first finds out what the server still has.

mod publisher;
pub(crate) mod resume;
mod send;
mod session;
mod setup;

pub use crate::spool::{Destination, Spool, SpoolError, SpoolFolder, SpoolReport, SpoolWriter};
pub use publisher::{Publisher, PublisherOptions};
