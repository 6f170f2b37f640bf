//! A bound on what a damaged file can make us unpack.

use crate::archive::part::MAX_ROWS;

const MAX_SALVAGED_ROWS: usize = 40_000_000;

/// What a file may still unpack to. A damaged header can claim anything.
pub(super) struct UnpackLimit {
    rows: usize,
    bytes: usize,
}

impl UnpackLimit {
    /// No stock writer's page is larger than the plain values of our largest part.
    const PAGE_BYTES: usize = 8 * MAX_ROWS;

    pub fn of(content: &[u8]) -> Self {
        let rows = (2 * MAX_ROWS + 8 * content.len()).min(MAX_SALVAGED_ROWS);
        Self { rows, bytes: 4 * Self::PAGE_BYTES + 16 * content.len() }
    }

    pub fn take_rows(&mut self, rows: usize) -> Option<()> {
        self.rows = self.rows.checked_sub(rows)?;
        Some(())
    }

    pub fn take_page(&mut self, bytes: usize) -> Option<()> {
        self.bytes = self.bytes.checked_sub(bytes).filter(|_| bytes <= Self::PAGE_BYTES)?;
        Some(())
    }
}
