//! One Parquet file: what its footer says, and how its rows are read and written.

mod blocks;
pub(crate) mod column_order;
mod corrections;
pub(crate) mod decode;
mod delta;
mod dictionary;
mod encode;
mod fault;
pub(crate) mod footer;
pub(crate) mod hybrid;
mod lineage;
mod minutes;
mod nan_rows;
mod opened;
pub(crate) mod seal;
#[cfg(test)]
mod tests;
mod timing;
mod totals;

pub use corrections::{CorrectionRecord, MoveMark};
pub use encode::{Description, encode, encode_like, encode_without_minutes};
pub(crate) use fault::catching_panics;
pub use fault::{Fault, PartError};
pub use footer::{
    ARROW_SCHEMA_KEY, Effort, MAX_ROWS, PartFormat, PartSummary, REPLACED_KEY, SENSOR_KEY,
    sensor_entry,
};
pub use lineage::Lineage;
pub use minutes::MinuteSummary;
pub use nan_rows::nan_rows;
pub use opened::{Part, PartFacts, Piece, decode};
pub use timing::PartTiming;
pub use totals::FooterTotals;
