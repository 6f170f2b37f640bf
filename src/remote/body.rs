//! The chunks of an answer as one stream of bytes, for a reader of any speed.
//!
//! A box gives up unless a chunk is acknowledged every 30 s, and one chunk can be minutes of work
//! for a slow reader. So whenever the reader has taken none for a while, a thread takes one for it
//! and puts it in a backlog. That asks nothing of the box beyond avena-rs's protocol.

use std::io::{self, BufRead, Read};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};

use super::backlog::ChunkBacklog;
use super::protocol::ACK_TIMEOUT;
use super::replies::Replies;

/// Leaves the rest of the box's time-out for a slow link.
const LONGEST_SILENCE: Duration = Duration::from_secs(ACK_TIMEOUT.as_secs() / 3);
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Has `reader` read the chunks of `replies`. Those that have to wait do so in `backlog_folder`.
pub(super) fn read<T>(
    replies: &mut Replies<'_>,
    backlog_folder: &Path,
    reader: impl FnOnce(&mut (dyn BufRead + Send)) -> T,
) -> T {
    let backlog = ChunkBacklog::new(backlog_folder);
    let chunks =
        &Mutex::new(Chunks { replies, backlog, failure: None, last_taken: Instant::now() });
    std::thread::scope(|scope| {
        let (_reading, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            while finished.recv_timeout(CHECK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                lock(chunks).keep_box_going();
            }
        });
        reader(&mut Body { chunks, unread: Bytes::new() })
    })
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("another thread has panicked")
}

struct Chunks<'a, 'fetch> {
    replies: &'a mut Replies<'fetch>,
    backlog: ChunkBacklog<'a>,
    /// What went wrong after the last chunk in the backlog.
    failure: Option<io::Error>,
    /// When a chunk was last taken from `replies`, which acknowledges it.
    last_taken: Instant,
}

impl Chunks<'_, '_> {
    fn next(&mut self) -> io::Result<Option<Bytes>> {
        if let Some(bytes) = self.backlog.pop()? {
            return Ok(Some(bytes));
        }
        if let Some(failure) = &self.failure {
            return Err(io::Error::other(failure.to_string()));
        }
        let chunk = self.replies.next_chunk()?;
        self.last_taken = Instant::now();
        Ok(chunk)
    }

    fn keep_box_going(&mut self) {
        if self.failure.is_none() && self.last_taken.elapsed() >= LONGEST_SILENCE {
            self.failure = self.take_one_ahead().err();
        }
    }

    fn take_one_ahead(&mut self) -> io::Result<()> {
        let Some(chunk) = self.replies.arrived_chunk()? else { return Ok(()) };
        self.last_taken = Instant::now();
        self.backlog.push(&chunk)
    }
}

struct Body<'a, 'chunks, 'fetch> {
    chunks: &'a Mutex<Chunks<'chunks, 'fetch>>,
    unread: Bytes,
}

impl BufRead for Body<'_, '_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.unread.is_empty()
            && let Some(bytes) = lock(self.chunks).next()?
        {
            self.unread = bytes;
        }
        Ok(&self.unread)
    }

    fn consume(&mut self, count: usize) {
        self.unread.advance(count);
    }
}

impl Read for Body<'_, '_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&count| self.consume(count))
    }
}
