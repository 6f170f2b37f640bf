//! CSV and JSON Lines, formatted on all cores and written in order.
//!
//! [`Syntax::write_rows`] is the general path, which spells any table cell by cell. `tails` is the
//! fast one for five-column rows, and tests hold it to the general one.

mod clock;
mod number;
mod tails;

use std::io::{self, Write};

use clock::{Clock, Endings};
use number::Numbers;
pub(super) use tails::Tails;

use super::table::{self, CHUNK_BYTES, Cells, Chunk, Heading, Rows, TIME_HEADING};
use super::{Block, Content, Format, Outline, Shape, Style, TimeStyle};
use crate::model::{Batch, Channel, Nanos};
use crate::parallel;

/// The punctuation of one export.
struct Syntax {
    json: bool,
    header: Vec<u8>,
    /// Writes the opening of a row with its time.
    clock: Clock,
    /// What comes before the cell of each further column.
    separators: Vec<String>,
    row_end: &'static [u8],
}

impl Syntax {
    fn new(headings: &[Heading], style: &Style, origin: Nanos) -> Self {
        let json = style.format == Format::JsonLines;
        let names = headings.iter().map(|heading| heading.name.as_str());
        let (opening, closing) = match (json, style.time) {
            (false, _) => (String::new(), ""),
            (true, TimeStyle::Rfc3339 | TimeStyle::Local) => {
                (format!("{{\"{TIME_HEADING}\":\""), "\"")
            }
            (true, _) => (format!("{{\"{TIME_HEADING}\":"), ""),
        };
        let clock = Clock::new(style, origin, opening);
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

    fn write_chunk(&self, chunk: Chunk, buffer: &mut Buffer) {
        if let Chunk::Samples { channel, batch, tails } = &chunk
            && tails.write(self, *channel, batch, buffer)
        {
            return;
        }
        self.write_rows(&chunk.into_rows(), buffer.exact());
        buffer.filled = buffer.bytes.len();
    }

    fn write_rows(&self, rows: &Rows, out: &mut Vec<u8>) {
        let (mut clock, mut cells) = (self.clock.clone(), CellWriter::new(self, rows));
        for (row, &time) in rows.times.iter().enumerate() {
            clock.push(time, out);
            cells.push(row, out);
        }
    }
}

/// Spells all of a row that follows its time.
struct CellWriter<'a> {
    syntax: &'a Syntax,
    /// Each column with what is the same in every row: its separator, and its text if it has one.
    columns: Vec<(String, &'a Cells)>,
    numbers: Numbers,
}

impl<'a> CellWriter<'a> {
    fn new(syntax: &'a Syntax, rows: &'a Rows) -> Self {
        let fixed = |(separator, cells): (&String, &'a Cells)| match cells {
            Cells::Text(text) if syntax.json => (separator.clone() + &json_text(text), cells),
            Cells::Text(text) => (separator.clone() + &csv_text(text), cells),
            _ => (separator.clone(), cells),
        };
        let columns: Vec<_> = syntax.separators.iter().zip(&rows.columns).map(fixed).collect();
        Self {
            syntax,
            numbers: Numbers::new(syntax.json, rows.times.len() * columns.len()),
            columns,
        }
    }

    fn push(&mut self, row: usize, out: &mut Vec<u8>) {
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

/// Text, then spare bytes from earlier use, which can be written over without being cleared.
#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    filled: usize,
    /// Kept here to stay with one thread from chunk to chunk.
    endings: Endings,
}

impl Buffer {
    fn text(&self) -> &[u8] {
        &self.bytes[..self.filled]
    }

    fn exact(&mut self) -> &mut Vec<u8> {
        self.bytes.truncate(self.filled);
        &mut self.bytes
    }

    fn make_room(&mut self, bytes: usize) {
        self.bytes.resize(self.bytes.len().max(self.filled + bytes), 0);
    }
}

pub(super) fn write(
    chunks: &mut (dyn Iterator<Item = Chunk> + Send),
    headings: &[Heading],
    origin: Nanos,
    style: &Style,
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    let syntax = Syntax::new(headings, style, origin);
    out.write_all(&syntax.header)?;
    let format = |job: Vec<Chunk>, buffer: &mut Buffer| {
        buffer.filled = 0;
        job.into_iter().for_each(|chunk| syntax.write_chunk(chunk, buffer));
    };
    let jobs = std::iter::from_fn(|| next_job(chunks));
    parallel::relay(jobs, format, |buffer| out.write_all(buffer.text()))
}

/// One chunk or, as from parts whose rows interleave, many short ones.
fn next_job(chunks: &mut dyn Iterator<Item = Chunk>) -> Option<Vec<Chunk>> {
    let mut job = vec![chunks.next()?];
    let mut rows = job[0].len();
    while rows < CHUNK_BYTES / 4096
        && let Some(chunk) = chunks.next()
    {
        rows += chunk.len();
        job.push(chunk);
    }
    Some(job)
}

/// The five-column CSV a few rows at a time, for samples that are not in an archive.
pub struct CsvRows(Syntax);

impl Default for CsvRows {
    fn default() -> Self {
        let headings = table::headings(Shape::default(), &Outline::default());
        Self(Syntax::new(&headings, &Style::default(), 0))
    }
}

impl CsvRows {
    pub fn header(&self) -> &[u8] {
        &self.0.header
    }

    /// Appends a row to `out` for each sample.
    pub fn push(&self, channel: Channel, batch: Batch, out: &mut Vec<u8>) {
        for chunk in Chunk::all_of(Block { channel, content: Content::Samples(batch) }) {
            self.0.write_rows(&chunk.into_rows(), out);
        }
    }
}
