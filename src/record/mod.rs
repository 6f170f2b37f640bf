//! The services that record: from a device to a pipe or JetStream, and from those into the archive.

mod clock;
pub mod jetstream;
pub mod pipe;
mod publish;
mod sampler;
pub mod stream;
pub mod tail;
