//! A text table to frames.
//!
//! The first rows of a file settle how all of it is read: `head` finds the delimiter and the
//! header, `titles` what the lines above the data state, and `layout` what each column holds. What
//! the user states in `options` beats all of those. A later line that is merely broken is skipped
//! and reported. One that could be read in two ways ends the import, because the lines after it
//! could be too.

use std::io::{Read, Write};
use std::mem::swap;

use super::conversion::Conversion;
use super::head::FileHead;
use super::lines::{InputText, Lines, Row};
use super::options::ImportOptions;
use super::problems::ImportError;
use super::report::ImportReport;
use super::table::TextTable;

/// Reads the table `input` and writes its frames to `output`, in memory that does not grow.
pub fn import(
    input: impl Read,
    options: &ImportOptions,
    output: impl Write,
) -> Result<ImportReport, ImportError> {
    let mut text = InputText::open(input).map_err(ImportError::Read)?;
    let head = FileHead::find(&text.start, options)?;
    let table = TextTable::new(&head);
    let mut conversion = Conversion::new(&table, options, output)?;
    let mut lines = Lines::new(text.start.as_slice().chain(&mut text.rest), head.delimiter);

    let mut convert = || {
        let (mut row, mut next) = (Row::default(), Row::default());
        let mut has_next = lines.read(&mut next)?;
        while has_next {
            swap(&mut row, &mut next);
            let is_data = row.line >= head.body_line;
            has_next = match lines.read(&mut next) {
                Err(error) if is_data => return conversion.read(&row).and(Err(error)),
                read => read?,
            };
            if is_data && !has_next && lines.input().get_ref().1.ended_last_line {
                conversion.read_unended(&row)?;
            } else if is_data {
                conversion.read(&row)?;
            }
        }
        Ok(())
    };
    let converted = convert();
    conversion.finish(converted)
}
