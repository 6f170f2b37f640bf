//! Archiving frames from a pipe, where no server could replay what a power cut takes.
//!
//! One thread reads frames into windows and never waits for the disk, short of a full backlog.
//! The other, the [`Keeper`], stores the windows that close and journals those that are open.

mod intake;
mod journal;
mod keeper;
#[cfg(test)]
mod tests;

use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use intake::Intake;
pub use journal::recover_journals;
use keeper::Keeper;

use crate::archive::Archive;
use crate::archive::record::{MAX_CHANNELS, Stored};
use crate::durable::IoError;
use crate::model::explain;

/// Short of a second by the time that the syncs themselves may take.
const JOURNAL_EVERY: Duration = Duration::from_millis(700);

#[derive(Debug, thiserror::Error)]
pub enum PipeError {
    #[error(transparent)]
    Disk(#[from] IoError),
    #[error("cannot read the input")]
    Input(#[source] io::Error),
    #[error("the input has more than {MAX_CHANNELS} channels, which is the limit")]
    TooManyChannels,
}

/// What a run stored, from its input and from journals.
#[derive(Debug, Clone, Copy, Default)]
pub struct Recorded {
    pub stored: Stored,
    /// Stretches of the input or of a journal that were skipped. Each has been logged.
    pub skipped: u64,
}

pub struct PipeRecorder {
    intake: Arc<Intake>,
    keeper: Keeper,
}

impl PipeRecorder {
    /// Begins to read `input`. Nothing is written before [`Self::run`].
    pub fn new(archive: &Archive, input: impl Read + Send + 'static) -> Self {
        let intake = Arc::new(Intake::default());
        let reading = Arc::clone(&intake);
        // Never joined: after a stop it may wait in `read` for ever.
        std::thread::spawn(move || reading.read(input));
        Self { intake, keeper: Keeper::new(archive) }
    }

    /// A call that ends the input where it has got to.
    pub fn stopper(&self) -> impl Fn() + Send + 'static {
        let intake = Arc::clone(&self.intake);
        move || intake.end(Ok(()))
    }

    /// Archives the input to its end. After an error, too, it stores all that it can.
    pub fn run(mut self) -> Result<Recorded, PipeError> {
        if let Err(error) = self.keep_up() {
            self.intake.end(Err(error.into()));
        }
        let (ending, skipped) = self.intake.close();
        let finished = self.keeper.finish(&self.intake);
        ending?;
        let recorded = finished?;
        Ok(Recorded { skipped: recorded.skipped + skipped, ..recorded })
    }

    fn keep_up(&mut self) -> Result<(), IoError> {
        let (mut journal_due, mut failing) = (Instant::now(), false);
        while self.intake.wait(journal_due, !failing) {
            let mut kept = self.keeper.store_next(&self.intake).map(drop);
            let journaling = Instant::now() >= journal_due;
            if journaling {
                journal_due = Instant::now() + JOURNAL_EVERY;
                kept = kept.and(self.keeper.journal(&self.intake));
            }
            match kept {
                Err(error) if !error.may_pass() || self.intake.is_one_off() => return Err(error),
                Err(error) if !failing => {
                    tracing::warn!("{}; holding the samples and trying again", explain(&error));
                    failing = true;
                }
                Ok(()) if failing && journaling => {
                    tracing::info!("the disk takes writes again");
                    failing = false;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
