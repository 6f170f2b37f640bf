//! What the kernel says of the disk and the clock.

use std::io;
use std::path::Path;

use crate::durable::{AtPath, IoError};

/// What a user other than root can still write.
pub(super) fn free_bytes(folder: &Path) -> Result<u64, IoError> {
    let disk = rustix::fs::statvfs(folder).map_err(io::Error::from).at("look at", folder)?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// By the rule of `timedatectl`: a time service keeps the kernel's bound on the error below 16 s.
#[allow(unsafe_code)]
pub(super) fn is_clock_synced() -> Option<bool> {
    // SAFETY: the struct has only numbers, and with `modes` at zero the call only fills it in.
    let (code, clock) = unsafe {
        let mut clock: libc::timex = std::mem::zeroed();
        (libc::adjtimex(&mut clock), clock)
    };
    (code >= 0).then_some(clock.maxerror < 16_000_000)
}
