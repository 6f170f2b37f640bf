//! Where a thread puts the text of its chunks.

use super::clock::TimeEndings;
use super::number::NumberWriter;

/// Text, then spare bytes from earlier use, which can be written over without being cleared.
#[derive(Default)]
pub(super) struct TextBuffer {
    pub bytes: Vec<u8>,
    pub filled: usize,
    /// These two are kept here to stay with one thread from chunk to chunk.
    pub endings: TimeEndings,
    pub numbers: NumberWriter,
}

impl TextBuffer {
    pub fn text(&self) -> &[u8] {
        &self.bytes[..self.filled]
    }

    pub fn make_room(&mut self, bytes: usize) {
        self.bytes.resize(self.bytes.len().max(self.filled + bytes), 0);
    }
}
