//! The pipe recorder's side that faces the disk. Any call that fails can be made again.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::Recorded;
use super::intake::Intake;
use super::journal::{self, Journal};
use crate::archive::Archive;
use crate::archive::record::{ChannelWriter, set_leftovers_aside};
use crate::durable::IoError;
use crate::model::{ChannelId, Day, Label, Window};

/// How many recorded days are searched for leftovers. The first samples wait for the search.
const LEFTOVER_DAYS: usize = 31;

struct Channel {
    journal: Journal,
    writer: ChannelWriter,
}

pub(super) struct Keeper {
    archive: Archive,
    channels: BTreeMap<ChannelId, Channel>,
    recovered: bool,
    tidied: bool,
    recorded: Recorded,
}

impl Keeper {
    pub fn new(archive: &Archive) -> Self {
        let (archive, recorded) = (archive.clone(), Recorded::default());
        Self { archive, channels: BTreeMap::new(), recovered: false, tidied: false, recorded }
    }

    /// Takes the locks of new channels, and stores the oldest closed window. `false` if none waits.
    pub fn store_next(&mut self, intake: &Intake) -> Result<bool, IoError> {
        self.recover()?;
        for label in open_labels(intake) {
            self.channel(&label)?;
        }
        let Some(filled) = intake.oldest_closed() else { return Ok(false) };
        let channel = self.channel(&filled.label)?;
        let stored = channel.writer.store(&filled)?;
        channel.journal.begin_window();
        self.recorded.stored += stored;
        intake.forget_oldest_closed();
        Ok(true)
    }

    /// Makes the rows of the open windows outlive a power cut.
    pub fn journal(&mut self, intake: &Intake) -> Result<(), IoError> {
        let mut outcome = Ok(());
        for (&id, Channel { journal, writer }) in &mut self.channels {
            let mut state = intake.state();
            // Until a closed window is stored, the journal is all there is of it.
            if state.windows.closed().iter().any(|filled| filled.label.channel == id) {
                continue;
            }
            let Some(open) = state.windows.open_window(id) else { continue };
            let (label, day) = (open.label.clone(), Day::of(open.range.start));
            let (fresh, rows) = (open.rows_from(journal.rows()), open.row_count());
            drop(state);
            let kept = journal.extend(&label, &fresh, rows);
            outcome = outcome.and(kept.and_then(|()| writer.announce(day, label.window)));
        }
        outcome
    }

    /// Stores every closed window. One channel's failure does not cost the others their samples.
    pub fn finish(mut self, intake: &Intake) -> Result<Recorded, IoError> {
        let window = intake.oldest_closed().map_or(Window::DEFAULT, |filled| filled.label.window);
        let mut outcome = self.recover().and_then(|()| self.tidy(window));
        let (mut failed, mut unstored) = (BTreeSet::new(), 0);
        while let Some(filled) = intake.oldest_closed() {
            if failed.contains(&filled.label.channel) {
                unstored += filled.samples.len();
                intake.forget_oldest_closed();
            } else if let Err(error) = self.store_next(intake) {
                failed.insert(filled.label.channel);
                outcome = outcome.and(Err(error));
            }
        }
        if unstored > 0 {
            tracing::warn!(
                "{unstored} samples were read and are in no part; the next `avdaq archive` \
                 recovers only those that reached a journal"
            );
        }
        for (_, channel) in self.channels.into_iter().filter(|(id, _)| !failed.contains(id)) {
            outcome = outcome.and(channel.journal.remove());
        }
        outcome.map(|()| self.recorded)
    }

    fn recover(&mut self) -> Result<(), IoError> {
        if !self.recovered {
            self.recorded = journal::recover_journals(&self.archive)?;
            self.recovered = true;
        }
        Ok(())
    }

    fn tidy(&mut self, window: Window) -> Result<(), IoError> {
        if !self.tidied {
            set_leftovers_aside(&self.archive, window, LEFTOVER_DAYS)?;
            self.tidied = true;
        }
        Ok(())
    }

    fn channel(&mut self, label: &Label) -> Result<&mut Channel, IoError> {
        self.tidy(label.window)?;
        Ok(match self.channels.entry(label.channel) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let mut writer = ChannelWriter::open(&self.archive, label.channel)?;
                // Its last holder may have died since this run began.
                journal::replay(&self.archive, &mut writer, &mut self.recorded)?;
                new.insert(Channel { journal: Journal::new(&self.archive, label.channel), writer })
            }
        })
    }
}

fn open_labels(intake: &Intake) -> Vec<Label> {
    intake.state().windows.open_windows().map(|open| open.label.clone()).collect()
}
