//! Samples out of the archive, as CSV, JSON Lines, Arrow, Parquet or a workbook.
//!
//! An [`ExportJob`] reads a selection into [`Block`]s. They are the same whether they stay on this
//! machine or go to another, and [`write`] arranges them into a table and hands that to one of the
//! `formats`.

mod block;
mod channel_content;
mod chunk;
mod formats;
mod head;
mod job;
mod options;
mod outline;
mod row_ends;
mod sink;
mod source;
mod table;
#[cfg(test)]
mod tests;
mod wide;
mod write;

pub use block::{Block, Content};
pub use formats::CsvRows;
pub(crate) use job::ExportJob;
pub use job::{ExportReport, export};
pub use options::{ExportFormat, ExportOptions, TimeStyle};
pub(crate) use options::{OutlineNeed, Processing, Shape};
pub use outline::Outline;
pub use sink::ExportSink;
pub use table::TableNotes;
pub(crate) use table::{CellType, Cells, Heading, Rows, TableHead};
pub(crate) use write::write_table;
pub use write::{Written, copy_csv, write};
