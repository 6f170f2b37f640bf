//! Declaring the column order that every Parquet reader knows.
//!
//! The parquet crate gives each DOUBLE column `IEEE_754_TOTAL_ORDER`, and has no setting for that.
//! parquet-rs 56 and Polars up to 1.42 refuse such a footer, so it is changed to `TYPE_ORDER`.

use parquet::errors::{ParquetError, Result};

/// A `ColumnOrder` in Thrift's compact form: the member of the union, and the ends of two structs.
const TYPE_ORDER: [u8; 3] = [0x1c, 0, 0];
const TOTAL_ORDER: [u8; 3] = [0x2c, 0, 0];
/// The orders are the footer's last field. Its end, its length and `PAR1` follow them.
const BYTES_AFTER_ORDERS: usize = 9;

/// Changes the end of a file that the parquet crate wrote with so many columns.
///
/// The two orders differ on NaN, so a column that may hold one must have no statistics.
pub(crate) fn declare_type_order(file_end: &mut [u8], columns: usize) -> Result<()> {
    let unexpected = || ParquetError::General("the footer does not end in column orders".into());
    let length = TYPE_ORDER.len() * columns;
    let start = file_end.len().checked_sub(length + BYTES_AFTER_ORDERS).ok_or_else(unexpected)?;
    for order in file_end[start..start + length].as_chunks_mut().0 {
        if ![TYPE_ORDER, TOTAL_ORDER].contains(order) {
            return Err(unexpected());
        }
        *order = TYPE_ORDER;
    }
    Ok(())
}
