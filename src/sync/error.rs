//! What ends a run of `sync` or `prune`.

use std::io::ErrorKind;
use std::path::PathBuf;

use crate::archive::part::{Fault, PartError};
use crate::durable::IoError;
use crate::storage::ServerFailure;

#[derive(Debug, thiserror::Error)]
pub enum SyncError {
    #[error(transparent)]
    Disk(#[from] IoError),
    /// A part that could not be read just now. That says nothing about its content.
    #[error(transparent)]
    Part(#[from] PartError),
    #[error("{} is the archive itself, holds it or lies inside it; choose another place", .0.display())]
    Overlapping(PathBuf),
    #[error("{} has no mark of a copy; check that its disk is mounted, and run `avdaq sync` first", .0.display())]
    NeverMarked(PathBuf),
    #[error(
        "{} was a copy, and now has no mark of one; check that its disk is mounted. To begin a new \
         copy there, delete {}", .copy.display(), .record.display()
    )]
    MarkIsGone { copy: PathBuf, record: PathBuf },
    #[error("{} is damaged, or is from a later avdaq; upgrade avdaq, or delete that file", .0.display())]
    UnknownFormat(PathBuf),
}

/// Sorts a failure into one that will pass, and one that is a fact about the file.
pub(super) fn unless_transient<T>(
    read: Result<T, PartError>,
) -> Result<Result<T, PartError>, SyncError> {
    match read {
        Err(error) if has_changed(&error) || is_of_server(&error) => Err(error.into()),
        read => Ok(read),
    }
}

/// Whether upkeep has replaced or removed the file since it was listed.
pub(super) fn has_changed(error: &PartError) -> bool {
    match &error.fault {
        Fault::Io(cause) => cause.kind() == ErrorKind::NotFound,
        fault => matches!(fault, Fault::Changed),
    }
}

fn is_of_server(error: &PartError) -> bool {
    let Fault::Io(cause) = &error.fault else { return false };
    cause.get_ref().is_some_and(|cause| cause.is::<ServerFailure>())
}
