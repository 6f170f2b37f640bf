//! Why a spool cannot be opened.

use std::path::PathBuf;

use crate::durable::IoError;

#[derive(Debug, thiserror::Error)]
pub enum SpoolError {
    #[error(transparent)]
    Io(#[from] IoError),
    #[error("{path} has version {found}, and this avdaq reads version {supported}; upgrade it")]
    Version { path: PathBuf, found: u32, supported: u32 },
}
