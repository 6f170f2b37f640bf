//! The general path, which spells any table cell by cell.

use super::clock::TimeWriter;
use super::number::NumberWriter;
use crate::export::options::{ExportFormat, ExportOptions, TimeStyle};
use crate::export::table::{Cells, Heading, Rows, TIME_HEADING};
use crate::model::Nanos;

/// The punctuation of one export.
pub(super) struct Syntax {
    json: bool,
    pub header: Vec<u8>,
    /// Writes the opening of a row with its time.
    pub clock: TimeWriter,
    /// What comes before the cell of each further column.
    separators: Vec<String>,
    row_end: &'static [u8],
}

impl Syntax {
    pub fn new(headings: &[Heading], options: &ExportOptions, origin: Nanos) -> Self {
        let json = options.format == ExportFormat::JsonLines;
        let names = headings.iter().map(|heading| heading.name.as_str());
        let (opening, closing) = match (json, options.time) {
            (false, _) => (String::new(), ""),
            (true, TimeStyle::Rfc3339 | TimeStyle::Local) => {
                (format!("{{\"{TIME_HEADING}\":\""), "\"")
            }
            (true, _) => (format!("{{\"{TIME_HEADING}\":"), ""),
        };
        let clock = TimeWriter::new(options, origin, opening);
        if json {
            let closings = [closing].into_iter().chain(std::iter::repeat(""));
            let separator = |(closing, name)| format!("{closing},{}:", json_text(name));
            let separators = closings.zip(names).map(separator).collect();
            return Self { json, header: Vec::new(), clock, separators, row_end: b"}\n" };
        }
        let header: Vec<_> = [TIME_HEADING].into_iter().chain(names).map(csv_text).collect();
        let (header, separators) = (header.join(",") + "\n", vec![",".to_owned(); headings.len()]);
        Self { json, header: header.into_bytes(), clock, separators, row_end: b"\n" }
    }

    pub fn write_rows(&self, rows: &Rows, out: &mut Vec<u8>) {
        let (mut clock, mut cells) = (self.clock.clone(), CellWriter::new(self, rows));
        for (row, &time) in rows.times.iter().enumerate() {
            clock.push(time, out);
            cells.push(row, out);
        }
    }
}

/// Spells all of a row that follows its time.
pub(super) struct CellWriter<'a> {
    syntax: &'a Syntax,
    /// Each column with what is the same in every row: its separator, and its text if it has one.
    columns: Vec<(String, &'a Cells)>,
    numbers: NumberWriter,
}

impl<'a> CellWriter<'a> {
    pub fn new(syntax: &'a Syntax, rows: &'a Rows) -> Self {
        let fixed = |(separator, cells): (&String, &'a Cells)| match cells {
            Cells::Text(text) if syntax.json => (separator.clone() + &json_text(text), cells),
            Cells::Text(text) => (separator.clone() + &csv_text(text), cells),
            _ => (separator.clone(), cells),
        };
        let columns: Vec<_> = syntax.separators.iter().zip(&rows.columns).map(fixed).collect();
        Self {
            syntax,
            numbers: NumberWriter::new(syntax.json, rows.times.len() * columns.len()),
            columns,
        }
    }

    pub fn push(&mut self, row: usize, out: &mut Vec<u8>) {
        let empty: &[u8] = if self.syntax.json { b"null" } else { b"" };
        for (fixed, cells) in &self.columns {
            match fixed.as_bytes() {
                &[separator] => out.push(separator),
                fixed => out.extend_from_slice(fixed),
            }
            match cells {
                Cells::Text(_) => {}
                Cells::Numbers(numbers) => match numbers[row] {
                    Some(number) => self.numbers.push(number, out),
                    None => out.extend_from_slice(empty),
                },
                Cells::Counts(counts) => match counts[row] {
                    Some(count) => out.extend(itoa::Buffer::new().format(count).as_bytes()),
                    None => out.extend_from_slice(empty),
                },
            }
        }
        out.extend_from_slice(self.syntax.row_end);
    }
}

fn json_text(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Quoted where CSV needs it, and with an apostrophe wherever a spreadsheet would see a formula.
/// One that is set to semicolons or tabs starts a cell after those too, and ignores our quotes.
fn csv_text(text: &str) -> String {
    let guard = |cell: &str| {
        let bare = cell.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        if bare.starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell.to_owned() }
    };
    let text: String = text.split_inclusive([';', '\t', '\n', '\r']).map(guard).collect();
    if text.contains([',', '"', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
