//! How much has been stored.

use std::ops::AddAssign;

/// What storing did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stored {
    pub samples: u64,
    /// Samples that the archive held already.
    pub copies: u64,
    pub parts: u64,
    pub bytes: u64,
}

impl AddAssign for Stored {
    fn add_assign(&mut self, other: Self) {
        self.samples += other.samples;
        self.copies += other.copies;
        self.parts += other.parts;
        self.bytes += other.bytes;
    }
}

/// What a run stored, from its input and from journals.
#[derive(Debug, Clone, Copy, Default)]
pub struct Recorded {
    pub stored: Stored,
    /// Journals, and stretches of them or of the input, that were skipped. Each has been logged.
    pub skipped: u64,
}
