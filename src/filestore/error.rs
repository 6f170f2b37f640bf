//! What can go wrong in a store.

use std::io;
use std::path::PathBuf;

use super::Uri;
use crate::durable::IoError;
use crate::model::{ParseError, Reason};
#[cfg(feature = "s3")]
use crate::storage::s3::S3Error;

#[derive(Debug, thiserror::Error)]
pub enum FileStoreError {
    #[error(transparent)]
    Disk(#[from] IoError),
    #[error("cannot use {place}: {cause}")]
    S3 { place: String, cause: Reason },
    #[error("cannot tell where the store is: {0}")]
    Location(String),
    #[error("cannot read it")]
    Input(#[source] io::Error),
    #[error("its sidecar would be unreadable: {0}")]
    Description(ParseError),
    #[error(transparent)]
    Output(io::Error),
    #[error("cannot read {0}")]
    Read(Uri, #[source] io::Error),
    #[error("there is no {0}")]
    Missing(Uri),
    #[error("the sidecar of {uri} cannot be used: {cause}")]
    Sidecar { uri: Uri, cause: ParseError },
    #[error("{uri} is damaged: its size is {found} bytes, but its sidecar says {expected}")]
    WrongSize { uri: Uri, expected: u64, found: u64 },
    #[error("{uri} is damaged: its sha256 is {found}, but its sidecar says {expected}")]
    WrongHash { uri: Uri, expected: String, found: String },
    #[error("{} is a symbolic link, and none is followed inside a store", .0.display())]
    Link(PathBuf),
    #[error("{} is not a regular file", .0.display())]
    NotAFile(PathBuf),
    #[error("the store's root, {}, is not a folder", .0.display())]
    RootIsNoFolder(PathBuf),
    #[error(
        "{0:?} cannot be listed: its name does not fit into a URI, which is one line of UTF-8; rename it"
    )]
    Unprintable(PathBuf),
}

#[cfg(feature = "s3")]
impl From<S3Error> for FileStoreError {
    fn from(S3Error { place, cause, .. }: S3Error) -> Self {
        Self::S3 { place, cause }
    }
}
