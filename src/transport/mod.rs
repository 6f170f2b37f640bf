//! How scans get from a device to the archive: over a pipe, or through NATS JetStream.

pub mod consume;
pub mod nats;
pub mod pipe;
pub mod publish;
pub mod wire;
