//! Reading from JetStream: into the archive with each sample once, or live for a person to see.
//!
//! Nothing rests on the server's consumer state. Each subject has a [`Checkpoint`], which `resume`
//! checks against the stream and the archive; a fresh consumer then `feed`s the `recorder` from
//! there. Storing is idempotent, so any doubt is settled by reading more of the stream again.

mod checkpoint;
mod continuity;
mod feed;
mod incidents;
mod inspect;
mod labels;
mod live;
mod locked;
mod recorder;
mod resume;
mod run;
mod schedule;
mod source;
mod subject;
#[cfg(test)]
mod tests;

pub use checkpoint::{Checkpoint, Checkpoints};
pub use inspect::{CheckpointStatus, Inspection, inspect};
pub use live::LiveSubscription;
pub use run::{ArchiveJob, ArchiveMode};
pub use source::SourceRequest;

use crate::durable::IoError;
use crate::nats::NatsError;

#[derive(Debug, thiserror::Error)]
pub enum ConsumeError {
    #[error(transparent)]
    Nats(#[from] NatsError),
    #[error(transparent)]
    Disk(#[from] IoError),
}
