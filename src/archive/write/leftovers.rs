//! In-progress files whose writer is gone. Setting them aside is housekeeping, so a failure is
//! only a warning.

use super::ChannelWriter;
use super::unfinished::warn;
use crate::archive::layout::{FileKind, Folder, FolderKind, Listing};
use crate::archive::part::Part;
use crate::archive::{Archive, Selection};
use crate::durable::IoError;
use crate::model::{Asset, SECOND, TimeRange, Window};

/// The folders that have in-progress files, each with the window that its writers use.
pub struct Leftovers(Vec<(Folder, Window)>);

impl Leftovers {
    /// Searches each asset's newest `days` folders.
    ///
    /// Another program takes no lock, so its file counts as left over only after two windows:
    /// `window`, or that of the parts beside the file if it is longer.
    pub fn find(archive: &Archive, window: Window, days: usize) -> Self {
        let assets = archive.assets().inspect_err(warn).unwrap_or_default();
        let folders = assets.into_iter().flat_map(|asset| {
            recent_folders(archive, asset, days).inspect_err(warn).unwrap_or_default()
        });
        let mut found = Vec::new();
        for folder in folders.filter(|folder| folder.kind == FolderKind::Parts) {
            // A folder that cannot be listed belongs to another user, and is left alone.
            let Ok(listing) = folder.list() else { continue };
            if listing.of_kind(FileKind::InProgress).next().is_some() {
                let window = window_in_use(&listing).map_or(window, |used| used.max(window));
                found.push((folder, window));
            }
        }
        Self(found)
    }

    /// Quarantines those of every channel that no avdaq is recording, this one included.
    pub fn set_idle_aside(&mut self, archive: &Archive) {
        self.0.retain(|(folder, window)| {
            let tidy = |writer: &mut ChannelWriter| {
                writer.set_leftovers_aside(folder, *window);
                Ok(())
            };
            let borrowed = ChannelWriter::borrow(archive, folder.channel, tidy).inspect_err(warn);
            matches!(borrowed, Ok(None))
        });
    }

    /// Quarantines those of `writer`'s channel. Call it before `writer` stores or announces.
    pub fn set_own_aside(&mut self, writer: &ChannelWriter) {
        let own = self.0.extract_if(.., |(folder, _)| folder.channel == writer.channel());
        for (folder, window) in own {
            writer.set_leftovers_aside(&folder, window);
        }
    }
}

fn recent_folders(archive: &Archive, asset: Asset, days: usize) -> Result<Vec<Folder>, IoError> {
    let Some(oldest) = archive.days(asset)?.into_iter().rev().take(days).min() else {
        return Ok(Vec::new());
    };
    let range = TimeRange { start: oldest.range().start, ..TimeRange::ALL };
    archive.folders(&Selection { asset: Some(asset), channels: None, range })
}

fn window_in_use(listing: &Listing) -> Option<Window> {
    let newest =
        listing.of_kind(FileKind::Part).rev().take(2).flat_map(|file| Part::open(&file.path));
    let window = |part: Part| {
        let spanned = || {
            let span = part.span?;
            Window::from_secs(((span.end - span.start) / SECOND) as u32)
        };
        part.summary().and_then(|summary| summary.window).or_else(spanned)
    };
    newest.filter_map(window).max()
}
