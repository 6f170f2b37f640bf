//! The channels whose folder another program has locked. Each long wait is logged once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::durable::{IoError, Lock};
use crate::model::{Channel, explain};

#[derive(Default)]
pub(super) struct LockedFolders(BTreeMap<Channel, LockedFolder>);

struct LockedFolder {
    path: PathBuf,
    since: Instant,
    /// Whether the lock has outlasted a swap of files.
    is_lasting: bool,
}

impl LockedFolders {
    /// Notes that storing `channel` has failed with the [busy](IoError::is_busy) `error`.
    pub fn note_busy(&mut self, channel: Channel, error: &IoError) {
        let (path, since) = (error.path.clone(), Instant::now());
        let folder =
            self.0.entry(channel).or_insert(LockedFolder { path, since, is_lasting: false });
        if !folder.is_lasting && folder.since.elapsed() >= Lock::BRIEF_WAIT {
            folder.is_lasting = true;
            tracing::warn!("{}; the samples of {channel} wait on the server", explain(error));
        }
    }

    pub fn note_stored(&mut self, channel: Channel) {
        if let Some(folder) = self.0.remove(&channel).filter(|folder| folder.is_lasting) {
            tracing::info!("{channel}: {} is free again", folder.path.display());
        }
    }

    pub fn holds_up(&self, channel: Channel) -> bool {
        self.0.contains_key(&channel)
    }

    /// Whether some lock is so new that it may be that of a swap.
    pub fn has_brief(&self) -> bool {
        self.0.values().any(|folder| !folder.is_lasting)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.values().map(|folder| folder.path.as_path())
    }
}

pub(super) fn is_locked(folder: &Path) -> bool {
    Lock::try_folder_shared(folder).is_err_and(|error| error.is_busy())
}
