//! Reads on disk, within a limit: a row of segments, written at one end and sent from the other.

mod aside;
mod folder;
mod format;
mod memory;
mod queue;
mod room;
mod segment;
#[cfg(test)]
mod tests;
mod writer;

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use tokio::sync::Notify;

use crate::durable::{AtPath, IoError};
use crate::model::Label;
use aside::SetAside;
pub(super) use folder::SeenStreams;
pub use folder::SpoolFolder;
pub use format::Destination;
pub(super) use format::{Receipt, SegmentName, Stored};
pub(super) use queue::Queue;
pub(super) use segment::{Batch, Message, Segment};
pub use writer::SpoolWriter;

/// About a minute of four channels at 2 kHz. A small spool has smaller segments.
const SEGMENT_BYTES: u64 = 4 << 20;

#[derive(Debug, thiserror::Error)]
pub enum SpoolError {
    #[error(transparent)]
    Io(#[from] IoError),
    #[error("{0} has version {1}, and this avdaq reads version {ours}; upgrade it", ours = format::VERSION)]
    Version(PathBuf, u32),
}

/// What has not reached the server.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct SpoolReport {
    /// Still in the spool's files.
    pub undelivered_bytes: u64,
    /// Kept for the next start.
    pub set_aside_bytes: u64,
    /// Gone for lack of room.
    pub dropped_samples: u64,
    pub damaged_segments: usize,
}

pub struct Spool {
    folder: SpoolFolder,
    max_bytes: u64,
    /// Names what this process writes.
    run: u64,
    state: Mutex<State>,
    grown: Notify,
}

struct State {
    /// Where reads go now, and what they are.
    source: Arc<Destination>,
    labels: Vec<Label>,
    /// Oldest first. Only the last one grows.
    segments: VecDeque<Segment>,
    set_aside: VecDeque<SetAside>,
    last_number: u64,
    /// On disk.
    bytes: u64,
    dropped_samples: u64,
    loss_logged: Option<Instant>,
    damaged: BTreeSet<SegmentName>,
}

impl Spool {
    /// Takes over what earlier runs left for `source`.
    pub fn open(
        mut folder: SpoolFolder,
        max_bytes: u64,
        source: &Destination,
    ) -> Result<Self, SpoolError> {
        let loaded = folder.disk().is_ok().then(|| State::load(&folder, source));
        let state = match loaded {
            None => State::new(source),
            Some(Err(SpoolError::Io(error))) => {
                folder.do_without(error)?;
                State::new(source)
            }
            Some(loaded) => loaded?,
        };
        let run = uuid::Uuid::new_v4().as_u64_pair().1;
        Ok(Self { folder, max_bytes, run, state: Mutex::new(state), grown: Notify::new() })
    }

    pub fn folder(&self) -> &SpoolFolder {
        &self.folder
    }

    pub fn report(&self) -> SpoolReport {
        let state = self.state();
        let on_disk = state.segments.iter().filter(|segment| segment.is_on_disk());
        SpoolReport {
            undelivered_bytes: on_disk.map(Segment::undelivered_bytes).sum(),
            set_aside_bytes: state.set_aside.iter().map(|file| file.bytes).sum(),
            dropped_samples: state.dropped_samples,
            damaged_segments: state.damaged.len(),
        }
    }

    pub(super) async fn grows(&self) {
        self.grown.notified().await;
    }

    fn segment_bytes(&self) -> u64 {
        SEGMENT_BYTES.min(self.max_bytes / 8)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder of this lock can panic")
    }
}

impl State {
    fn new(source: &Destination) -> Self {
        Self {
            source: source.clone().into(),
            labels: Vec::new(),
            segments: VecDeque::new(),
            set_aside: VecDeque::new(),
            last_number: 0,
            bytes: 0,
            dropped_samples: 0,
            loss_logged: None,
            damaged: BTreeSet::new(),
        }
    }

    fn load(folder: &SpoolFolder, source: &Destination) -> Result<Self, SpoolError> {
        let (disk, path, mut names) = (folder.disk()?, folder.path(), BTreeSet::new());
        for entry in fs::read_dir(path).at("list", path)? {
            let file = entry.at("list", path)?.path();
            names.extend(SegmentName::of(&file));
            if memory::is_unfinished_save(&file) {
                disk.remove(&file)?;
            }
        }
        let mut state = Self::new(source);
        state.last_number = names.last().map_or(0, |name| name.number);
        let (segments, others): (Vec<_>, _) =
            names.into_iter().partition(|name| name.frames(path).exists());
        for name in segments {
            state.load_segment(folder, name)?;
        }
        if let Some(last) = state.segments.back() {
            // A run that was killed has left its last second unsynced.
            disk.sync_file(&last.name.frames(path))?;
        }
        for name in others {
            disk.remove(&name.receipts(path))?;
            if name.set_aside(path).exists() {
                // Anywhere but at the end, a later receipt would make it count as delivered.
                let renamed = state.next_name(name.run);
                disk.rename(&name.set_aside(path), &renamed.frames(path))?;
                state.load_segment(folder, renamed)?;
            }
        }
        disk.sync_dir(path)?;
        Ok(state)
    }

    fn load_segment(&mut self, folder: &SpoolFolder, name: SegmentName) -> Result<(), SpoolError> {
        match Segment::load(folder.path(), name, &self.source) {
            Ok(segment) => {
                self.bytes += segment.bytes_on_disk();
                self.segments.push_back(segment);
            }
            Err(SpoolError::Io(error)) => self.set_aside_unreadable(folder, name, &error.source)?,
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn next_name(&mut self, run: u64) -> SegmentName {
        self.last_number += 1;
        SegmentName { number: self.last_number, run }
    }
}
