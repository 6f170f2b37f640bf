//! The windows that are in no part yet, on disk: a file each, in the frames of the pipe.
//!
//! A window takes the first free name of `.avdaq/journal/asset001-ch08.frames`,
//! `asset001-ch08.1.frames`, and so on. Storing is idempotent, so a file may well hold rows that
//! are in a part already.

mod file;
mod recovery;
mod write;

pub(crate) use file::{JournalFile, files};
pub use recovery::recover_journals;
pub(crate) use recovery::{Recovery, replay};
pub(crate) use write::{ChannelJournal, JournalPosition, JournalRows};
