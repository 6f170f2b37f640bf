//! How full a disk is.

use std::io;
use std::path::Path;

use crate::durable::{AtPath, IoError};

pub struct DiskSpace {
    /// What a user other than root can still write.
    pub free_bytes: u64,
    pub total_bytes: u64,
}

impl DiskSpace {
    pub fn at(folder: &Path) -> Result<Self, IoError> {
        let disk = rustix::fs::statvfs(folder).map_err(io::Error::from).at("look at", folder)?;
        let bytes = |blocks: u64| blocks.saturating_mul(disk.f_frsize);
        Ok(Self { free_bytes: bytes(disk.f_bavail), total_bytes: bytes(disk.f_blocks) })
    }
}
