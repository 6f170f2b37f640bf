//! The file formats. A new one gets a file here, and a variant of [`ExportFormat`].

mod columnar;
mod text;

use std::io::{self, Write};

pub use text::CsvRows;

use super::options::{ExportFormat, ExportOptions};
use super::outline::Outline;
use super::table::{Chunk, Heading};

/// Writes one whole output, from its header to its end.
pub(super) fn write(
    chunks: &mut (dyn Iterator<Item = Chunk> + Send),
    headings: &[Heading],
    outline: &Outline,
    options: &ExportOptions,
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    match options.format {
        ExportFormat::Csv | ExportFormat::JsonLines => {
            text::write(chunks, headings, outline.origin, options, out)
        }
        ExportFormat::ArrowStream | ExportFormat::ArrowFile | ExportFormat::Parquet => {
            columnar::write(chunks, headings, outline, options, out)
        }
    }
}
