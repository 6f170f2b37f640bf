//! Copying an archive to a folder or a bucket, and freeing the days that the copy is shown to hold.
//!
//! Either side may rewrite its parts, so all that matters is decided by samples, in `comparison`.
//! Names, digests and receipts only save reading them.

#[cfg(feature = "s3")]
mod bucket_store;
mod check;
mod claim;
mod comparison;
mod copy;
mod correction;
mod error;
mod folder_store;
mod group;
mod proof;
mod prune;
mod receipts;
mod report;
mod send;
mod store;
#[cfg(test)]
mod tests;
mod unsent;
mod update;
mod uploader;

pub use check::check;
pub use copy::ArchiveCopy;
pub use error::SyncError;
pub use prune::{PruneGoal, PruneJob, PruneReport, PrunedDayReport};
pub use report::{CheckReport, SyncFinding, SyncReport};
pub use send::SyncJob;
pub use unsent::unsent_bytes;
pub use uploader::Limits;
