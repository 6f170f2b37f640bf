//! What follows the time in a row of text, kept for each value in a batch's dictionary.

use std::sync::OnceLock;

use crate::model::{Batch, Values};

/// The end of the row for each entry in the dictionary of one batch, made by the first chunk to ask.
pub(super) struct RowEnds(pub OnceLock<Option<RowEndTable>>);

/// Copying a size that the compiler knows is several times faster than copying the exact length.
pub(super) enum RowEndTable {
    Short(Vec<RowEnd<64>>),
    Medium(Vec<RowEnd<128>>),
    Long(Vec<RowEnd<256>>),
}

/// The text, then padding, and in the last byte the length of the text.
#[repr(align(64))]
pub(super) struct RowEnd<const N: usize>([u8; N]);

impl<const N: usize> RowEnd<N> {
    /// `None` if `text` does not fit.
    pub fn new(text: &[u8]) -> Option<Self> {
        let mut padded = [text.len() as u8; N];
        padded[..N - 1].get_mut(..text.len())?.copy_from_slice(text);
        Some(Self(padded))
    }

    /// Touches `N` bytes, and returns the length of the text.
    #[inline(always)]
    pub fn write(&self, out: &mut [u8]) -> usize {
        out[..N].copy_from_slice(&self.0);
        usize::from(self.0[N - 1])
    }
}

impl RowEnds {
    /// Whether it is known that there will be no table.
    pub fn is_declined(&self) -> bool {
        matches!(self.0.get(), Some(None))
    }

    pub fn new(batch: &Batch) -> Self {
        match batch.samples.values() {
            Values::Coded { dictionary, codes } if codes.len() >= 2 * dictionary.len() => {
                Self(OnceLock::new())
            }
            _ => Self(OnceLock::from(None)),
        }
    }
}
