//! Where an export goes.

#![warn(missing_docs)]

use std::io::{self, Write};
use std::num::NonZeroU64;

/// Takes an export as one output, or as one after another. Every writer is one, with one output.
pub trait ExportSink {
    /// Begins the next output.
    fn open(&mut self) -> io::Result<&mut (dyn Write + Send)>;

    /// Ends an output that is complete. It is not called if the export fails.
    fn close(&mut self) -> io::Result<()>;

    /// The most rows that one output may have. Each output has its own header.
    fn rows_per_output(&self) -> Option<NonZeroU64> {
        None
    }
}

impl<W: Write + Send> ExportSink for W {
    fn open(&mut self) -> io::Result<&mut (dyn Write + Send)> {
        Ok(self)
    }

    fn close(&mut self) -> io::Result<()> {
        self.flush()
    }
}
