//! The copy of an open window that lets readers see it. See `archive::open_windows`.

use std::path::PathBuf;

use super::windows::OpenWindow;
use crate::archive::Archive;
use crate::archive::frames::FrameEncoder;
use crate::archive::open_windows::{PREVIEW_FOLDER, preview_name};
use crate::durable::{AtPath, DiskFile, IoError};
use crate::model::{ChannelId, TimeRange};

/// Only for the holder of the channel's lock. The file goes when this is dropped.
pub(super) struct Preview {
    archive: Archive,
    path: PathBuf,
    encoder: FrameEncoder,
    shown: Option<ShownWindow>,
}

struct ShownWindow {
    file: DiskFile,
    /// The mark and the range of the window, which tell it from the next.
    identity: (u64, TimeRange),
    rows: usize,
}

impl Preview {
    /// Removes what a killed recorder has left, which is still on the server.
    pub fn new(archive: &Archive, channel: ChannelId) -> Self {
        let path = archive.state_path(PREVIEW_FOLDER).join(preview_name(channel));
        let mut preview =
            Self { archive: archive.clone(), path, encoder: FrameEncoder::default(), shown: None };
        preview.clear();
        preview
    }

    /// Adds the rows that are new. The windows before `open` must have been stored.
    pub fn show(&mut self, open: &OpenWindow) -> Result<(), IoError> {
        let identity = (open.mark, open.range);
        // If this fails, the file is written anew.
        let mut shown = match self.shown.take().filter(|shown| shown.identity == identity) {
            Some(shown) => shown,
            None => {
                self.clear();
                self.archive.state_dir(PREVIEW_FOLDER)?;
                ShownWindow { file: self.archive.disk().create_new(&self.path)?, identity, rows: 0 }
            }
        };
        for frame in self.encoder.frames_of(&open.label, &open.rows_from(shown.rows)) {
            shown.file.append(&zstd::bulk::compress(&frame, 1).at("compress", &self.path)?)?;
        }
        shown.rows = open.row_count();
        self.shown = Some(shown);
        Ok(())
    }

    pub fn clear(&mut self) {
        self.shown = None;
        if self.path.exists() {
            // One that stays holds true samples, and readers drop those that are in a part.
            let _ = self.archive.disk().remove(&self.path);
        }
    }
}

impl Drop for Preview {
    fn drop(&mut self) {
        self.clear();
    }
}
