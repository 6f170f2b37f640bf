//! What has been read and not yet stored, shared between the two threads.

use std::collections::BTreeSet;
use std::io::Read;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::PipeError;
use crate::archive::record::{Filled, MAX_CHANNELS, Windows};
use crate::model::{ChannelId, Nanos, SECOND, now};
use crate::transport::wire::{Frame, FrameError, FrameReader};

/// Past this, reading waits for the disk. It holds half an hour of four channels at 2 kHz.
const MAX_BACKLOG_BYTES: usize = 32 << 20;
const MAX_BACKLOG_WINDOWS: usize = 8192;
/// A first sample this close to the system clock comes from a device, not from a recording.
const LIVE_WITHIN: Nanos = 60 * SECOND;

#[derive(Default)]
pub(super) struct Intake {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    pub windows: Windows,
    channels: BTreeSet<ChannelId>,
    /// Set for a channel's first frame, so that its lock is taken at once.
    has_new_channel: bool,
    live: Option<bool>,
    skipped: u64,
    ended: bool,
    error: Option<PipeError>,
}

impl State {
    fn is_backlog_full(&mut self) -> bool {
        let backlog = self.windows.closed();
        backlog.len() > MAX_BACKLOG_WINDOWS
            || backlog.iter().map(|filled| filled.samples.bytes()).sum::<usize>()
                > MAX_BACKLOG_BYTES
    }
}

impl Intake {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn read(&self, input: impl Read) {
        self.end(FrameReader::new(input).try_for_each(|item| match item {
            Ok(frame) => self.push(&frame),
            Err(FrameError::Io(error)) => Err(PipeError::Input(error)),
            Err(skipped) => {
                tracing::warn!("stdin: {skipped}");
                self.state().skipped += 1;
                Ok(())
            }
        }));
    }

    pub fn push(&self, Frame { label, scans }: &Frame) -> Result<(), PipeError> {
        let mut state = self.state();
        if state.ended {
            return Ok(());
        }
        if state.channels.insert(label.channel) {
            if state.channels.len() > MAX_CHANNELS {
                return Err(PipeError::TooManyChannels);
            }
            let is_recent = scans.iter().any(|scan| (now() - scan.last()).abs() < LIVE_WITHIN);
            state.live = state.live.max(Some(is_recent));
            state.has_new_channel = true;
            self.changed.notify_all();
        }
        for scan in scans {
            let waiting = state.windows.closed().len();
            state.windows.push(label, scan, 0);
            if state.windows.closed().len() > waiting {
                self.changed.notify_all();
                let must_wait = |state: &mut State| !state.ended && state.is_backlog_full();
                let woken = self.changed.wait_while(state, must_wait);
                state = woken.unwrap_or_else(PoisonError::into_inner);
            }
        }
        Ok(())
    }

    /// No more frames are taken after this. The first error is the one that counts.
    pub fn end(&self, ending: Result<(), PipeError>) {
        let mut state = self.state();
        state.ended = true;
        state.error = state.error.take().or(ending.err());
        self.changed.notify_all();
    }

    /// Waits for `deadline` or, if `eager`, for work. `false` once the input has ended.
    pub fn wait(&self, deadline: Instant, eager: bool) -> bool {
        let is_idle = |state: &mut State| {
            !(state.ended || eager && (state.has_new_channel || !state.windows.closed().is_empty()))
        };
        let patience = deadline.saturating_duration_since(Instant::now());
        let woken = self.changed.wait_timeout_while(self.state(), patience, is_idle);
        let (mut state, _) = woken.unwrap_or_else(PoisonError::into_inner);
        state.has_new_channel = false;
        !state.ended
    }

    /// Whether the input is a recording, which can be archived again if this run fails.
    pub fn is_one_off(&self) -> bool {
        self.state().live == Some(false)
    }

    pub fn oldest_closed(&self) -> Option<Filled> {
        self.state().windows.closed().front().cloned()
    }

    pub fn forget_oldest_closed(&self) {
        self.state().windows.closed().pop_front();
        self.changed.notify_all();
    }

    /// Closes every window. Returns how the input ended, and how many stretches were skipped.
    pub fn close(&self) -> (Result<(), PipeError>, u64) {
        let mut state = self.state();
        state.windows.close_all();
        (state.error.take().map_or(Ok(()), Err), state.skipped)
    }
}
