//! Reading from JetStream: into the archive with each sample once, or live for a person to see.
//!
//! Nothing rests on the server's consumer state. Each subject has a [`Checkpoint`], which `resume`
//! checks against the stream and the archive; a fresh consumer then `feed`s the `recorder` from
//! there. Storing is idempotent, so any doubt is settled by reading more of the stream again.

mod checkpoint;
mod continuity;
mod feed;
mod inspect;
mod labels;
mod lane;
mod live;
mod recorder;
mod resume;
mod run;
mod source;
#[cfg(test)]
mod tests;

pub use checkpoint::{Checkpoint, Checkpoints};
pub use inspect::{Inspection, Status, inspect};
pub use live::Live;
pub use run::{Job, Mode};
pub use source::Request;

use crate::durable::IoError;
use crate::nats::NatsError;

#[derive(Debug, thiserror::Error)]
pub enum ConsumeError {
    #[error(transparent)]
    Nats(#[from] NatsError),
    #[error(transparent)]
    Disk(#[from] IoError),
}
