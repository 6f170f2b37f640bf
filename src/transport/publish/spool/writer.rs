//! The end of the spool that reads enter.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::format::{self, Destination, SegmentName};
use super::{Segment, Spool, SpoolFolder, State};
use crate::durable::{DiskFile, IoError};
use crate::model::{Config, Label, Scan, explain};
use crate::transport::wire::FrameEncoder;

/// About a minute of four channels at 2 kHz. A small spool has smaller segments.
const SEGMENT_BYTES: u64 = 4 << 20;
/// What waits in memory while the disk is full: over three minutes of the same.
const MAX_HELD_BYTES: usize = 16 << 20;
const SYNC_EVERY: Duration = Duration::from_secs(1);
const RETRY_EVERY: Duration = Duration::from_secs(1);

/// A read as frames.
struct Read {
    destination: Arc<Destination>,
    frames: Vec<u8>,
    samples: u64,
}

struct OpenSegment {
    file: DiskFile,
    destination: Arc<Destination>,
    bytes: u64,
}

pub struct SpoolWriter {
    spool: Arc<Spool>,
    run: u64,
    pub(super) segment_bytes: u64,
    destination: Arc<Destination>,
    labels: Vec<Label>,
    encoder: FrameEncoder,
    open: Option<OpenSegment>,
    /// Every read that is not synced yet, since after a failed sync it must be written anew.
    held: VecDeque<Read>,
    held_bytes: usize,
    /// How many of them are in the open segment, and since when.
    written: usize,
    written_since: Option<Instant>,
    pushed: Option<Instant>,
    /// When writing last failed, if it has not worked since.
    failed: Option<Instant>,
}

impl SpoolWriter {
    /// A spool has one writer.
    pub fn new(spool: Arc<Spool>, config: &Config) -> Self {
        Self {
            segment_bytes: SEGMENT_BYTES.min(spool.max_bytes / 8),
            spool,
            run: uuid::Uuid::new_v4().as_u64_pair().1,
            destination: Destination::of(config).into(),
            labels: config.labels(),
            encoder: FrameEncoder::default(),
            open: None,
            held: VecDeque::new(),
            held_bytes: 0,
            written: 0,
            written_since: None,
            pushed: None,
            failed: None,
        }
    }

    pub fn configure(&mut self, config: &Config) {
        (self.destination, self.labels) = (Destination::of(config).into(), config.labels());
    }

    /// Adds one read, a scan for each channel of the config. A full disk is not an error: reads
    /// then wait in memory.
    pub fn push(&mut self, scans: &[Scan]) -> Result<(), IoError> {
        let mut frames = Vec::new();
        for (label, scan) in self.labels.iter().zip(scans) {
            self.encoder.encode(label, std::slice::from_ref(scan), &mut frames);
        }
        let samples = scans.iter().map(|scan| scan.values.len() as u64).sum();
        self.held_bytes += frames.len();
        self.held.push_back(Read { destination: Arc::clone(&self.destination), frames, samples });
        if self.failed.is_some_and(|at| at.elapsed() < RETRY_EVERY) {
            self.shed_held();
            return Ok(());
        }
        let read = self.pushed.replace(Instant::now()).map_or(SYNC_EVERY, |last| last.elapsed());
        let unsynced = self.written_since.map_or(Duration::ZERO, |since| since.elapsed());
        // The oldest sample was one read old when it came, and the next chance is one read away.
        self.store(unsynced + 2 * read >= SYNC_EVERY)
    }

    /// Like [`Self::flush`], but a full disk is not an error.
    pub fn rest(&mut self) -> Result<(), IoError> {
        self.store(true)
    }

    /// Makes every read outlive a power cut.
    pub fn flush(&mut self) -> Result<(), IoError> {
        self.write().and_then(|()| self.sync())
    }

    /// Whether reads are waiting in memory for room on the disk.
    pub fn is_stalled(&self) -> bool {
        self.failed.is_some()
    }

    /// The samples that a power cut would lose.
    pub fn unsynced_samples(&self) -> u64 {
        self.held.iter().map(|read| read.samples).sum()
    }

    fn store(&mut self, sync: bool) -> Result<(), IoError> {
        loop {
            // Only a sync shows that a disk which has failed works again.
            match if sync || self.is_stalled() { self.flush() } else { self.write() } {
                Ok(()) => break,
                Err(error) if !error.may_pass() => return Err(error),
                Err(error) if self.make_way(&error)? => {}
                Err(error) => {
                    if self.failed.replace(Instant::now()).is_none() {
                        tracing::warn!("{}; reads wait in memory for now", explain(&error));
                    }
                    self.shed_held();
                    return Ok(());
                }
            }
        }
        if self.failed.take().is_some() {
            tracing::info!("the spool can be written again");
        }
        Ok(())
    }

    /// On a full disk, reads that the server has make way for those that it has not.
    fn make_way(&self, error: &IoError) -> Result<bool, IoError> {
        let helps = matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
            && self.open.is_none();
        self.spool.remove_oldest(|_, oldest| helps && oldest.undelivered_bytes() == 0)
    }

    fn shed_held(&mut self) {
        while self.held_bytes > MAX_HELD_BYTES
            && let Some(read) = self.held.pop_front()
        {
            self.held_bytes -= read.frames.len();
            self.written = self.written.saturating_sub(1);
            self.spool.note_dropped(&mut self.spool.state(), read.samples, "cannot be written");
        }
    }

    fn write(&mut self) -> Result<(), IoError> {
        while let Some(read) = self.held.get(self.written) {
            let open = match &mut self.open {
                None => self.open.insert(self.spool.add_segment(self.run, &read.destination)?),
                Some(open)
                    if open.bytes < self.segment_bytes && open.destination == read.destination =>
                {
                    open
                }
                Some(_) => {
                    self.close()?;
                    continue;
                }
            };
            let bytes = read.frames.len() as u64;
            self.spool.make_room(bytes)?;
            if let Err(error) = open.file.append(&read.frames) {
                // Nothing may follow a torn write.
                return self.close().and(Err(error));
            }
            open.bytes += bytes;
            self.spool.grow(bytes);
            self.written += 1;
            self.written_since.get_or_insert_with(Instant::now);
        }
        Ok(())
    }

    fn sync(&mut self) -> Result<(), IoError> {
        self.written_since = None;
        let written = std::mem::take(&mut self.written);
        if let Some(open) = self.open.as_ref().filter(|_| written > 0) {
            open.file.sync().inspect_err(|_| self.open = None)?;
        }
        self.held_bytes -= self.held.drain(..written).map(|read| read.frames.len()).sum::<usize>();
        Ok(())
    }

    fn close(&mut self) -> Result<(), IoError> {
        self.sync().inspect(|()| self.open = None)
    }
}

/// The writer's side.
impl Spool {
    fn add_segment(
        &self,
        run: u64,
        destination: &Arc<Destination>,
    ) -> Result<OpenSegment, IoError> {
        let SpoolFolder { disk, path, .. } = &self.folder;
        let number = self.state().last_number + 1;
        let (name, header) = (SegmentName { number, run }, format::encode_line(&**destination));
        let mut file = disk.create_new(&name.frames(path))?;
        if let Err(error) = file.append(header.as_bytes()).and_then(|()| disk.sync_dir(path)) {
            return disk.remove(file.path()).and(Err(error));
        }
        let (bytes, mut state) = (header.len() as u64, self.state());
        state.segments.push_back(Segment::new(name, Arc::clone(destination), bytes..bytes));
        (state.bytes, state.last_number) = (state.bytes + bytes, number);
        Ok(OpenSegment { file, destination: Arc::clone(destination), bytes: 0 })
    }

    fn make_room(&self, bytes: u64) -> Result<(), IoError> {
        let is_full =
            |state: &State| state.bytes + bytes > self.max_bytes && state.segments.len() > 1;
        while self.remove_oldest(|state, _| is_full(state))? {}
        Ok(())
    }

    fn grow(&self, bytes: u64) {
        let mut state = self.state();
        state.bytes += bytes;
        state.segments.back_mut().expect("the open segment is never removed").frames.end += bytes;
        self.grown.notify_one();
    }
}
