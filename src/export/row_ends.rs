//! What follows the time in a five-column row of text, kept for each value in a batch's dictionary.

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
pub(super) struct RowEnd<const N: usize>(pub [u8; N]);

impl RowEnds {
    pub fn new(batch: &Batch) -> Self {
        match batch.samples.values() {
            Values::Coded { dictionary, codes } if codes.len() >= 2 * dictionary.len() => {
                Self(OnceLock::new())
            }
            _ => Self(OnceLock::from(None)),
        }
    }
}
