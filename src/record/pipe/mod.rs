//! Archiving frames from a pipe, where no server could replay what a power cut takes.
//!
//! Three threads share the [`Intake`]. One reads frames into windows, and never waits for the disk
//! short of a full backlog. The [`Journaler`] makes every row safe within a second, and never
//! waits for a folder's lock or for a part. The [`Storer`] turns closed windows into parts.

mod backlog;
mod intake;
mod journal;
mod journaler;
mod recovery;
mod retries;
mod storer;
#[cfg(test)]
mod tests;

use std::io::{self, Read};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use intake::Intake;
use journaler::Journaler;
pub use recovery::recover_journals;
use storer::Storer;

use crate::archive::Archive;
use crate::archive::write::{MAX_CHANNELS, Stored};
use crate::durable::IoError;

/// Short of a second by the time that a read and the syncs themselves may take.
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
    /// Journals, and stretches of them or of the input, that were skipped. Each has been logged.
    pub skipped: u64,
}

pub struct PipeRecorder {
    archive: Archive,
    intake: Arc<Intake>,
}

impl PipeRecorder {
    /// Begins to read `input`. Nothing is written before [`Self::run`].
    pub fn new(archive: &Archive, input: impl Read + Send + 'static) -> Self {
        let intake = Arc::new(Intake::default());
        let reading = Arc::clone(&intake);
        // Never joined: after a stop it may wait in `read` for ever.
        std::thread::spawn(move || reading.read(input));
        Self { archive: archive.clone(), intake }
    }

    /// A call that ends the input where it has got to, and any wait for a locked folder.
    pub fn stopper(&self) -> impl Fn() + Send + 'static {
        let intake = Arc::clone(&self.intake);
        move || intake.stop()
    }

    /// Archives the input to its end. After an error, too, it stores all that it can.
    pub fn run(self) -> Result<Recorded, PipeError> {
        let (mut journaler, mut storer) = workers(&self.archive, &self.intake);
        std::thread::scope(|scope| {
            scope.spawn(|| journaler.run());
            storer.run();
        });
        // The storer holds the channels' locks, so it goes last.
        journaler.finish();
        let recorded = storer.finish();
        let skipped = recorded.skipped + self.intake.outcome()?;
        Ok(Recorded { skipped, ..recorded })
    }
}

fn workers<'a>(archive: &Archive, intake: &'a Intake) -> (Journaler<'a>, Storer<'a>) {
    let (sender, receiver) = mpsc::channel();
    (Journaler::new(archive, intake, sender), Storer::new(archive, intake, receiver))
}
