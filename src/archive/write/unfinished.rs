//! Quarantining the in-progress files that a crash left in one folder.

use std::io::ErrorKind;
use std::time::Duration;

use crate::archive::layout::{FileKind, Folder, Quarantine};
use crate::durable::{Disk, IoError};
use crate::model::{Window, explain};

/// The caller holds the channel's lock. `ours` is the inode of the file that its last holder made.
pub(super) fn set_aside(disk: &Disk, folder: &Folder, window: Window, ours: Option<u64>) {
    let two_windows = Duration::from_secs(2 * u64::from(window.secs()));
    let Ok(listing) = folder.list().inspect_err(warn) else { return };
    for file in listing.of_kind(FileKind::InProgress) {
        let modified = file.path.metadata().and_then(|file| file.modified()).ok();
        let age = modified.and_then(|modified| modified.elapsed().ok()).unwrap_or_default();
        if ours == Some(file.inode) || age > two_windows {
            match Quarantine::Unfinished.set_aside(disk, &file.path) {
                Ok(aside) => tracing::info!("set an unfinished file aside as {}", aside.display()),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => warn(&error),
            }
        }
    }
}

pub(super) fn warn(error: &IoError) {
    tracing::warn!("{}; unfinished files stay where they are", explain(error));
}
