//! One channel's closed windows that are in no part yet.

use std::collections::VecDeque;
use std::path::PathBuf;

use crate::archive::write::FilledWindow;

#[derive(Clone)]
pub(super) enum ClosedWindow {
    InMemory(FilledWindow),
    InJournal { path: PathBuf, rows: usize },
}

impl ClosedWindow {
    fn rows(&self) -> usize {
        match self {
            Self::InMemory(filled) => filled.samples.len(),
            Self::InJournal { rows, .. } => *rows,
        }
    }

    fn bytes(&self) -> usize {
        match self {
            Self::InMemory(filled) => filled.samples.bytes(),
            Self::InJournal { .. } => 0,
        }
    }
}

/// A channel's windows are numbered from 0, in the order in which they close and are stored.
#[derive(Default)]
pub(super) struct WindowBacklog {
    /// How many have been stored, which is also the number of the oldest that waits.
    stored: u64,
    waiting: VecDeque<ClosedWindow>,
    bytes: usize,
    /// Set once this run has given up storing the channel.
    pub abandoned: bool,
}

impl WindowBacklog {
    pub fn stored(&self) -> u64 {
        self.stored
    }

    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn rows(&self) -> usize {
        self.waiting.iter().map(ClosedWindow::rows).sum()
    }

    /// The memory that the windows take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The oldest window, unless the channel was abandoned.
    pub fn next_to_store(&self) -> Option<&ClosedWindow> {
        self.waiting.front().filter(|_| !self.abandoned)
    }

    pub fn get(&self, window: u64) -> Option<&ClosedWindow> {
        self.waiting.get(self.index_of(window)?)
    }

    pub fn push(&mut self, filled: FilledWindow) {
        self.bytes += filled.samples.bytes();
        self.waiting.push_back(ClosedWindow::InMemory(filled));
    }

    pub fn note_oldest_stored(&mut self) {
        if let Some(oldest) = self.waiting.pop_front() {
            self.bytes -= oldest.bytes();
            self.stored += 1;
        }
    }

    /// Frees the memory of a window that is whole in the journal file at `path`.
    pub fn leave_to_journal(&mut self, window: u64, path: PathBuf) {
        if let Some(closed) = self.index_of(window).and_then(|index| self.waiting.get_mut(index)) {
            self.bytes -= closed.bytes();
            *closed = ClosedWindow::InJournal { path, rows: closed.rows() };
        }
    }

    fn index_of(&self, window: u64) -> Option<usize> {
        window.checked_sub(self.stored).map(|index| index as usize)
    }
}
