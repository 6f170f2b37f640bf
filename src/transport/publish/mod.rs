//! Publishing to JetStream by way of a spool, so that sampling never waits for the network.
//!
//! A [`SpoolWriter`] puts reads on disk, and a [`Publisher`] sends them on from there. Whenever
//! it has reason to doubt the server, it first finds out what the server still has.

mod publisher;
mod resume;
mod send;
mod session;
mod setup;
mod spool;

pub use publisher::{Publisher, PublisherOptions};
pub use spool::{Destination, Spool, SpoolError, SpoolFolder, SpoolReport, SpoolWriter};
