//! In-progress files whose writer is gone.

use std::io::ErrorKind;
use std::time::Duration;

use super::ChannelWriter;
use crate::archive::layout::{FileKind, Folder, FolderKind, Listing, Quarantine};
use crate::archive::part::Part;
use crate::archive::{Archive, Selection};
use crate::durable::{Disk, IoError};
use crate::model::{SECOND, TimeRange, Window};

/// Quarantines the leftovers of every channel that no avdaq is recording, in each asset's newest
/// `days` folders. Call it before opening any writer.
///
/// Another program takes no lock, so its file counts as left over only after two windows:
/// `window`, or that of the parts beside the file if it is longer.
pub fn set_leftovers_aside(archive: &Archive, window: Window, days: usize) -> Result<(), IoError> {
    for asset in archive.assets()? {
        let Some(oldest) = archive.days(asset)?.into_iter().rev().take(days).min() else {
            continue;
        };
        let range = TimeRange { start: oldest.range().start, ..TimeRange::ALL };
        let folders = archive.folders(&Selection { asset: Some(asset), channels: None, range })?;
        for folder in folders.iter().filter(|folder| folder.kind == FolderKind::Parts) {
            // A folder that someone else keeps to themselves is no reason not to record.
            let Ok(listing) = folder.list() else { continue };
            if listing.of_kind(FileKind::InProgress).next().is_some() {
                let window = window_in_use(&listing).map_or(window, |used| used.max(window));
                let tidy = |writer: &mut ChannelWriter| writer.set_leftovers_aside(folder, window);
                ChannelWriter::borrow(archive, folder.channel, tidy)?;
            }
        }
    }
    Ok(())
}

fn window_in_use(listing: &Listing) -> Option<Window> {
    let newest =
        listing.of_kind(FileKind::Part).rev().take(2).flat_map(|file| Part::open(&file.path));
    let window = |part: Part| {
        let spanned = || Window::from_secs(((part.span?.end - part.span?.start) / SECOND) as u32);
        part.summary().and_then(|summary| summary.window).or_else(spanned)
    };
    newest.filter_map(window).max()
}

/// The caller holds the channel's lock. `ours` is the inode of the file that its last holder made.
pub(super) fn in_folder(
    disk: &Disk,
    folder: &Folder,
    window: Window,
    ours: Option<u64>,
) -> Result<(), IoError> {
    let two_windows = Duration::from_secs(2 * u64::from(window.secs()));
    for file in folder.list()?.of_kind(FileKind::InProgress) {
        let modified = file.path.metadata().and_then(|file| file.modified()).ok();
        let age = modified.and_then(|modified| modified.elapsed().ok()).unwrap_or_default();
        if ours == Some(file.inode) || age > two_windows {
            match Quarantine::Unfinished.set_aside(disk, &file.path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                aside => tracing::info!("set an unfinished file aside as {}", aside?.display()),
            }
        }
    }
    Ok(())
}
