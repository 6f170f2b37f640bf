//! Publishing to JetStream by way of a spool, so that sampling never waits for the network.
//!
//! The spool keeps reads on disk, and a [`Publisher`] sends them on from there. Whenever
//! it has reason to doubt the server, it first finds out what the server still has.

mod publisher;
mod send;
mod session;
mod setup;

pub use publisher::Publisher;
pub use setup::PublisherOptions;
