//! The receiving end of a pipe: frames into the archive, by way of a journal.
