//! The thread that takes each channel's lock and keeps its journal up to date.

use std::collections::BTreeMap;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::backlog::{ClosedWindow, WindowBacklog};
use super::input::{InputState, SharedInput};
use super::retries::Retries;
use crate::archive::Archive;
use crate::archive::journal::{self, ChannelJournal, JournalFile, JournalPosition, JournalRows};
use crate::archive::write::ChannelWriter;
use crate::durable::IoError;
use crate::model::{ChannelId, explain};

/// A little under a second, which leaves time for a read and for the syncs.
const JOURNAL_EVERY: Duration = Duration::from_millis(700);

/// A channel whose lock has just been taken, on its way to the storer.
pub(super) struct LockedChannel {
    pub writer: ChannelWriter,
    /// What the last holder of the lock left.
    pub old_journals: Vec<JournalFile>,
}

pub(super) struct Journaler<'a> {
    archive: Archive,
    input: &'a SharedInput,
    opened: Sender<LockedChannel>,
    journals: BTreeMap<ChannelId, ChannelJournal>,
    retries: Retries,
    /// How many windows had been stored at the last turn.
    stored_before: u64,
}

impl<'a> Journaler<'a> {
    pub fn new(archive: &Archive, input: &'a SharedInput, opened: Sender<LockedChannel>) -> Self {
        Self {
            archive: archive.clone(),
            input,
            opened,
            journals: BTreeMap::new(),
            retries: Retries::default(),
            stored_before: 0,
        }
    }

    pub fn run(&mut self) {
        let mut due = Instant::now() + JOURNAL_EVERY;
        loop {
            let mut state = self.input.state();
            if state.is_finished() {
                return;
            }
            let seen = state.changes;
            let has_long_read = std::mem::take(&mut state.has_long_read);
            drop(state);
            self.open_new_channels();
            if has_long_read || Instant::now() >= due {
                due = Instant::now() + JOURNAL_EVERY;
                self.write();
            }
            self.input.wait(seen, due);
        }
    }

    pub fn open_new_channels(&mut self) {
        let state = self.input.state();
        let wanted = state.backlogs.iter().filter(|(_, backlog)| !backlog.abandoned);
        let mut new: Vec<_> = wanted.map(|(&channel, _)| channel).collect();
        drop(state);
        new.retain(|channel| !self.journals.contains_key(channel));
        for channel in new {
            let opened = self.open(channel);
            if let Err(error) = self.retries.note(self.input, channel, opened) {
                self.input.abandon(channel, error);
            }
        }
    }

    fn open(&mut self, channel: ChannelId) -> Result<(), IoError> {
        let writer = ChannelWriter::try_open(&self.archive, channel)?.keeping_index();
        let mut old_journals = journal::files(&self.archive)?;
        old_journals.retain(|file| file.channel == channel);
        self.opened
            .send(LockedChannel { writer, old_journals })
            .expect("the storer is dropped last");
        self.journals.insert(channel, ChannelJournal::new(&self.archive, channel));
        self.input.wake(&mut self.input.state());
        Ok(())
    }

    /// Makes the rows that are in no part outlive a power cut. `false` if some may not.
    pub fn write(&mut self) -> bool {
        let skips_backlogs = self.is_catching_up();
        let mut all_safe = self.journals.len() == self.input.state().backlogs.len();
        for (&channel, journal) in &mut self.journals {
            if skips_backlogs && !self.input.state().backlog(channel).is_empty() {
                all_safe = false;
                continue;
            }
            let written = update(journal, channel, self.input);
            all_safe &= written.is_ok();
            // Once the input has ended, all that counts is whether it can be stored.
            if !self.input.state().ended
                && let Err(error) = self.retries.note(self.input, channel, written)
            {
                self.input.fail(error.into());
            }
        }
        all_safe
    }

    /// Whether a recording comes as fast as it is stored. To journal its closed windows too would
    /// write nine times the bytes.
    fn is_catching_up(&mut self) -> bool {
        let state = self.input.state();
        let stored = state.backlogs.values().map(WindowBacklog::stored).sum();
        let has_stored_more = stored > self.stored_before;
        self.stored_before = stored;
        !state.is_live && (has_stored_more || state.is_backlog_full())
    }

    /// Leaves in the journals what could not be stored, and nothing else.
    pub fn finish(self) {
        for (channel, mut journal) in self.journals {
            if let Err(error) = update(&mut journal, channel, self.input) {
                tracing::warn!("{}", explain(&error));
            }
        }
    }
}

fn update(
    journal: &mut ChannelJournal,
    channel: ChannelId,
    input: &SharedInput,
) -> Result<(), IoError> {
    let stored = input.state().backlog(channel).stored();
    let removed = journal.remove_windows_before(stored);
    loop {
        let rows = rows_after(&mut input.state(), channel, journal.position());
        let Some(rows) = rows else { return removed };
        let path = journal.extend(&rows)?;
        if rows.end.window == rows.window {
            return removed;
        }
        // A device cannot wait for memory to come free. A recording can, and would fill the disk.
        if input.state().is_live {
            input.update(|state| state.backlog(channel).leave_to_journal(rows.window, path));
        }
    }
}

/// The rows of one window that come next after `position`, and are in no part.
fn rows_after(
    state: &mut InputState,
    channel: ChannelId,
    position: JournalPosition,
) -> Option<JournalRows> {
    let first_unstored = JournalPosition { window: state.backlog(channel).stored(), row: 0 };
    let JournalPosition { window, row } = position.max(first_unstored);
    if let Some(ClosedWindow::InMemory(filled)) = state.backlog(channel).get(window) {
        let end = JournalPosition { window: window + 1, row: 0 };
        let (label, samples) = (filled.label.clone(), filled.at_least_rows_from(row));
        return Some(JournalRows { window, label, samples, end });
    }
    let open = state.windows.open_window(channel).filter(|open| open.row_count() > row)?;
    let end = JournalPosition { window, row: open.row_count() };
    Some(JournalRows { window, label: open.label.clone(), samples: open.rows_from(row), end })
}
