//! A bounded queue of reads on disk: a row of segments, written at one end and sent from the other.

mod folder;
mod format;
mod segment;
#[cfg(test)]
mod tests;
mod writer;

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use crate::durable::{AtPath, IoError};
use crate::model::now;
pub use folder::SpoolFolder;
pub use format::Destination;
pub(super) use format::{Receipt, SegmentName, Stored};
pub(super) use segment::{Batch, Message, Segment};
use segment::{Damage, KEEP_AFTER_ACK};
pub use writer::SpoolWriter;

/// A spool that stays full says so this often.
const REPEAT_LOSS_AFTER: Duration = Duration::from_secs(60);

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
    /// Still in the spool.
    pub undelivered_bytes: u64,
    /// Gone for lack of room.
    pub dropped_samples: u64,
    pub damaged_segments: usize,
}

pub struct Spool {
    folder: SpoolFolder,
    max_bytes: u64,
    state: Mutex<State>,
    grown: Notify,
}

#[derive(Default)]
struct State {
    /// Oldest first. Only the last one grows.
    segments: VecDeque<Segment>,
    last_number: u64,
    bytes: u64,
    dropped_samples: u64,
    loss_logged: Option<Instant>,
    damaged: BTreeSet<SegmentName>,
}

impl Spool {
    /// Takes over what earlier runs left for `source`.
    pub fn open(
        folder: SpoolFolder,
        max_bytes: u64,
        source: &Destination,
    ) -> Result<Self, SpoolError> {
        let (path, mut names) = (folder.path(), BTreeSet::new());
        for entry in fs::read_dir(path).at("list", path)? {
            names.extend(SegmentName::of(&entry.at("list", path)?.path()));
        }
        let mut state = State::default();
        for name in names {
            if name.frames(path).exists() {
                state.segments.push_back(Segment::load(path, name, source)?);
            } else {
                folder.disk.remove(&name.receipts(path))?;
            }
        }
        if let Some(last) = state.segments.back() {
            // A run that was killed has left its last second, and its last removal, unsynced.
            folder.disk.sync_file(&last.name.frames(path))?;
            folder.disk.sync_dir(path)?;
            state.last_number = last.name.number;
        }
        state.bytes = state.segments.iter().map(Segment::bytes).sum();
        Ok(Self { folder, max_bytes, state: Mutex::new(state), grown: Notify::new() })
    }

    pub fn folder(&self) -> &SpoolFolder {
        &self.folder
    }

    pub fn report(&self) -> SpoolReport {
        let state = self.state();
        SpoolReport {
            undelivered_bytes: state.segments.iter().map(Segment::undelivered_bytes).sum(),
            dropped_samples: state.dropped_samples,
            damaged_segments: state.damaged.len(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder of this lock can panic")
    }

    /// Removes the oldest segment if it is `due`, and tells whether it did.
    fn remove_oldest(&self, due: impl Fn(&State, &Segment) -> bool) -> Result<bool, IoError> {
        let (SpoolFolder { disk, path, .. }, mut state) = (&self.folder, self.state());
        let Some(oldest) = state.segments.front().filter(|oldest| due(&state, oldest)) else {
            return Ok(false);
        };
        let (name, samples) = (oldest.name, oldest.undelivered_samples(path));
        disk.remove(&name.frames(path))?;
        state.bytes -= oldest.bytes();
        state.segments.pop_front();
        self.note_dropped(&mut state, samples, "is full (--spool-max)");
        drop(state);
        // If it came back without its successors, later reads would be sent twice. That is no
        // reason to give up on a full disk.
        let _ = disk.sync_dir(path);
        disk.remove(&name.receipts(path)).map(|()| true)
    }

    fn note_dropped(&self, state: &mut State, samples: u64, why: &str) {
        state.dropped_samples += samples;
        if samples > 0 && state.loss_logged.is_none_or(|at| at.elapsed() > REPEAT_LOSS_AFTER) {
            state.loss_logged = Some(Instant::now());
            let (path, total) = (self.folder.path.display(), state.dropped_samples);
            tracing::warn!("the spool {path} {why}: dropped {total} undelivered samples so far");
        }
    }
}

/// The publisher's side.
impl Spool {
    pub(super) fn segments(&self) -> Vec<Segment> {
        self.state().segments.iter().cloned().collect()
    }

    /// The latest first.
    pub(super) fn receipts(&self, name: SegmentName) -> Result<Vec<Receipt>, IoError> {
        let content = format::read_receipts(&name.receipts(&self.folder.path))?;
        Ok(format::standing_receipts(&content).collect())
    }

    /// Makes all that follows this receipt undelivered, and all before it delivered. With none,
    /// the whole spool is undelivered. Returns how many bytes had counted as delivered in error.
    pub(super) fn resume_after(&self, point: Option<(SegmentName, &Receipt)>) -> u64 {
        let (mut guard, mut again) = (self.state(), 0);
        let state = &mut *guard;
        for segment in &mut state.segments {
            let before = segment.delivered;
            match point {
                Some((name, _)) if segment.name < name => segment.set_delivered(u64::MAX),
                Some((name, receipt)) if segment.name == name => {
                    segment.set_delivered(receipt.end);
                    if segment.delivered < before {
                        state.bytes += self.write_receipt(segment, receipt);
                    }
                }
                _ if segment.receipt_bytes == 0 => segment.set_delivered(0),
                _ => {
                    segment.set_delivered(0);
                    // Receipts that stay behind fail their next check too.
                    if self.folder.disk.remove(&segment.name.receipts(&self.folder.path)).is_ok() {
                        state.bytes -= std::mem::take(&mut segment.receipt_bytes);
                    }
                }
            }
            again += before.saturating_sub(segment.delivered);
        }
        again
    }

    /// Up to `limit` of the oldest undelivered messages. They stay so until they are acknowledged.
    pub(super) fn next_batch(&self, limit: usize) -> Result<Option<Batch>, IoError> {
        let state = self.state();
        let mut waiting = state.segments.iter().skip_while(|old| old.undelivered_bytes() == 0);
        let Some(segment) = waiting.next().cloned() else { return Ok(None) };
        // A writer syncs a segment before it begins the next.
        let was_synced = waiting.next().is_some_and(|next| next.name.run == segment.name.run);
        drop(state);
        segment.read_batch(&self.folder.path, limit, was_synced).map(Some)
    }

    /// The server has all of `batch`, and `newest` is the last of ours that it stored.
    pub(super) fn acknowledge(&self, batch: &Batch, newest: Option<&Stored>) {
        let mut guard = self.state();
        let state = &mut *guard;
        let found = state.segments.iter_mut().find(|segment| segment.name == batch.segment);
        let Some(segment) = found else { return };
        segment.set_delivered(batch.end);
        segment.keep_until = Instant::now() + KEEP_AFTER_ACK;
        if let Some(message) = newest.cloned() {
            let receipt = Receipt { end: batch.end, time: now(), message };
            state.bytes += self.write_receipt(segment, &receipt);
        }
        let path = || batch.segment.frames(&self.folder.path).display().to_string();
        match &batch.damage {
            Some(Damage::TornEnd(bytes)) => {
                tracing::info!("{}: skipped an unfinished write of {bytes} bytes", path());
            }
            Some(Damage::Lost(cause)) if state.damaged.insert(batch.segment) => {
                tracing::warn!("{} is damaged, and samples are lost: {cause}", path());
            }
            _ => {}
        }
    }

    /// Receipts only save time, so they are not synced and a failure does not matter.
    fn write_receipt(&self, segment: &mut Segment, receipt: &Receipt) -> u64 {
        // The newline ends a line that was torn.
        let line = format!("\n{}", format::encode_line(receipt).trim_end());
        let file = self.folder.disk.append(&segment.name.receipts(&self.folder.path));
        let _ = file.and_then(|mut file| file.append(line.as_bytes()));
        segment.receipt_bytes += line.len() as u64;
        line.len() as u64
    }

    /// Removes what was acknowledged long enough before `now`. Only for a caller that has checked
    /// the receipts on a connection that is still unbroken.
    pub(super) fn trim(&self, now: Instant) -> Result<(), IoError> {
        let is_done = |state: &State, oldest: &Segment| {
            state.segments.len() > 1 && oldest.undelivered_bytes() == 0 && oldest.keep_until <= now
        };
        while self.remove_oldest(is_done)? {}
        Ok(())
    }

    /// Whether more than the last two segments are waiting.
    pub(super) fn has_backlog(&self) -> bool {
        self.state().segments.iter().nth_back(2).is_some_and(|old| old.undelivered_bytes() > 0)
    }

    pub(super) async fn grows(&self) {
        self.grown.notified().await;
    }
}
