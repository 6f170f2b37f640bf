//! The services that record: from a device to a pipe or JetStream, and from those into the archive.

mod clock;
pub mod jetstream;
pub mod pipe;
pub mod publish;
pub mod sampler;
