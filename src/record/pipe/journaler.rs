//! The thread that takes each channel's lock and keeps its journal up to date.

use std::collections::BTreeMap;
use std::sync::mpsc::Sender;
use std::time::Instant;

use super::JOURNAL_EVERY;
use super::backlog::{Backlog, Closed};
use super::intake::{Intake, State};
use super::journal::{self, Journal, JournalFile, Position, Rows};
use super::retries::Retries;
use crate::archive::Archive;
use crate::archive::write::ChannelWriter;
use crate::durable::IoError;
use crate::model::{ChannelId, explain};

/// A channel whose lock has just been taken, on its way to the storer.
pub(super) struct Opened {
    pub writer: ChannelWriter,
    /// What the last holder of the lock left.
    pub old_journals: Vec<JournalFile>,
}

pub(super) struct Journaler<'a> {
    archive: Archive,
    intake: &'a Intake,
    opened: Sender<Opened>,
    journals: BTreeMap<ChannelId, Journal>,
    retries: Retries,
    /// How many windows had been stored at the last turn.
    stored_before: u64,
}

impl<'a> Journaler<'a> {
    pub fn new(archive: &Archive, intake: &'a Intake, opened: Sender<Opened>) -> Self {
        let (journals, retries) = Default::default();
        Self { archive: archive.clone(), intake, opened, journals, retries, stored_before: 0 }
    }

    pub fn run(&mut self) {
        let mut due = Instant::now() + JOURNAL_EVERY;
        loop {
            let mut state = self.intake.state();
            if state.is_finished() {
                return;
            }
            let (seen, has_long_read) = (state.changes, std::mem::take(&mut state.has_long_read));
            drop(state);
            self.open_new_channels();
            if has_long_read || Instant::now() >= due {
                due = Instant::now() + JOURNAL_EVERY;
                self.write();
            }
            self.intake.wait(seen, due);
        }
    }

    pub fn open_new_channels(&mut self) {
        let state = self.intake.state();
        let wanted = state.backlogs.iter().filter(|(_, backlog)| !backlog.abandoned);
        let mut new: Vec<_> = wanted.map(|(&channel, _)| channel).collect();
        drop(state);
        new.retain(|channel| !self.journals.contains_key(channel));
        for channel in new {
            let opened = self.open(channel);
            if let Err(error) = self.retries.note(self.intake, channel, opened) {
                self.intake.abandon(channel, error);
            }
        }
    }

    fn open(&mut self, channel: ChannelId) -> Result<(), IoError> {
        let writer = ChannelWriter::try_open(&self.archive, channel)?;
        let mut old_journals = journal::files(&self.archive)?;
        old_journals.retain(|file| file.channel == channel);
        self.opened.send(Opened { writer, old_journals }).expect("the storer is dropped last");
        self.journals.insert(channel, Journal::new(&self.archive, channel));
        self.intake.wake(&mut self.intake.state());
        Ok(())
    }

    /// Makes the rows that are in no part outlive a power cut. `false` if some may not.
    pub fn write(&mut self) -> bool {
        let skips_backlogs = self.is_catching_up();
        let mut all_safe = self.journals.len() == self.intake.state().backlogs.len();
        for (&channel, journal) in &mut self.journals {
            if skips_backlogs && !self.intake.state().backlog(channel).is_empty() {
                all_safe = false;
                continue;
            }
            let written = update(journal, channel, self.intake);
            all_safe &= written.is_ok();
            // Once the input has ended, all that counts is whether it can be stored.
            if !self.intake.state().ended
                && let Err(error) = self.retries.note(self.intake, channel, written)
            {
                self.intake.fail(error.into());
            }
        }
        all_safe
    }

    /// Whether a recording comes as fast as it is stored. To journal its closed windows too would
    /// write nine times the bytes.
    fn is_catching_up(&mut self) -> bool {
        let state = self.intake.state();
        let stored = state.backlogs.values().map(Backlog::stored).sum();
        let has_stored_more = std::mem::replace(&mut self.stored_before, stored) < stored;
        !state.is_live && (has_stored_more || state.is_backlog_full())
    }

    /// Leaves in the journals what could not be stored, and nothing else.
    pub fn finish(self) {
        for (channel, mut journal) in self.journals {
            if let Err(error) = update(&mut journal, channel, self.intake) {
                tracing::warn!("{}", explain(&error));
            }
        }
    }
}

fn update(journal: &mut Journal, channel: ChannelId, intake: &Intake) -> Result<(), IoError> {
    let stored = intake.state().backlog(channel).stored();
    let removed = journal.remove_windows_before(stored);
    loop {
        let rows = rows_after(&mut intake.state(), channel, journal.position());
        let Some(rows) = rows else { return removed };
        let path = journal.extend(&rows)?;
        if rows.end.window == rows.window {
            return removed;
        }
        // A device cannot wait for memory to come free. A recording can, and would fill the disk.
        if intake.state().is_live {
            intake.update(|state| state.backlog(channel).leave_to_journal(rows.window, path));
        }
    }
}

/// The rows of one window that come next after `position`, and are in no part.
fn rows_after(state: &mut State, channel: ChannelId, position: Position) -> Option<Rows> {
    let first_unstored = Position { window: state.backlog(channel).stored(), row: 0 };
    let Position { window, row } = position.max(first_unstored);
    if let Some(Closed::InMemory(filled)) = state.backlog(channel).get(window) {
        let end = Position { window: window + 1, row: 0 };
        let (label, samples) = (filled.label.clone(), filled.at_least_rows_from(row));
        return Some(Rows { window, label, samples, end });
    }
    let open = state.windows.open_window(channel).filter(|open| open.row_count() > row)?;
    let end = Position { window, row: open.row_count() };
    Some(Rows { window, label: open.label.clone(), samples: open.rows_from(row), end })
}
