//! The general path, which spells any table cell by cell.

use super::clock::TimeWriter;
use super::number::NumberWriter;
use crate::export::options::{ExportFormat, ExportOptions, TimeStyle};
use crate::export::table::{CellType, Cells, Rows, TableHead};

/// The punctuation of one table.
pub(super) struct Syntax {
    pub json: bool,
    pub header: Vec<u8>,
    /// Writes the opening of a row with a time that is its first cell.
    pub opening_clock: TimeWriter,
    clock: TimeWriter,
    /// What comes before the cell of each column, and then what ends the row.
    separators: Vec<String>,
}

impl Syntax {
    pub fn new(head: &TableHead, options: &ExportOptions) -> Self {
        let json = options.format == ExportFormat::JsonLines;
        let quotes_times = json && matches!(options.time, TimeStyle::Rfc3339 | TimeStyle::Local);
        let (mut separators, mut header) = (Vec::new(), Vec::new());
        let mut quote_before = "";
        for (index, heading) in head.headings.iter().enumerate() {
            let quote = if quotes_times && heading.kind == CellType::Time { "\"" } else { "" };
            separators.push(match (json, index) {
                (true, 0) => format!("{{{}:{quote}", json_text(&heading.name)),
                (true, _) => format!("{quote_before},{}:{quote}", json_text(&heading.name)),
                (false, 0) => String::new(),
                (false, _) => ",".to_owned(),
            });
            quote_before = quote;
        }
        if json {
            separators.push(format!("{quote_before}}}\n"));
        } else {
            separators.push("\n".to_owned());
            let names: Vec<_> = head.headings.iter().map(|it| csv_text(&it.name)).collect();
            header = (names.join(",") + "\n").into_bytes();
        }
        let clock = |opening| TimeWriter::new(options, head.origin, opening);
        let opening_clock = clock(separators[0].clone());
        Self { json, header, opening_clock, clock: clock(String::new()), separators }
    }

    pub fn write_rows(&self, rows: &Rows, numbers: &mut NumberWriter, out: &mut Vec<u8>) {
        let mut cells = CellWriter::new(self, rows, 0, numbers);
        for row in 0..rows.count {
            cells.push(row, out);
        }
    }

    /// What is the same in all `rows` from `first_column` on: a text before each cell that differs
    /// from row to row, and one after the last.
    pub fn texts_around_cells(&self, rows: &Rows, first_column: usize) -> Vec<String> {
        let (mut texts, mut text) = (Vec::new(), String::new());
        for (separator, cells) in self.separators.iter().zip(&rows.columns).skip(first_column) {
            text += separator;
            match cells {
                Cells::Text(same) => text += &self.text(same),
                _ => texts.push(std::mem::take(&mut text)),
            }
        }
        texts.push(text + &self.separators[rows.columns.len()]);
        texts
    }

    pub fn line_end(&self) -> &str {
        self.separators.last().map_or("", String::as_str)
    }

    fn text(&self, text: &str) -> String {
        if self.json { json_text(text) } else { csv_text(text) }
    }
}

/// Text that is the same in every row.
struct FixedText {
    length: usize,
    /// Padded, since a copy of a size that the compiler knows is faster than one of `length`.
    bytes: Vec<u8>,
}

impl FixedText {
    const SHORT: usize = 16;

    fn new(text: String) -> Self {
        let (length, mut bytes) = (text.len(), text.into_bytes());
        bytes.resize(length.max(Self::SHORT), 0);
        Self { length, bytes }
    }

    #[inline(always)]
    fn push(&self, out: &mut Vec<u8>) {
        let end = out.len() + self.length;
        match <&[u8; Self::SHORT]>::try_from(&self.bytes[..]) {
            Ok(short) => out.extend_from_slice(short),
            Err(_) => out.extend_from_slice(&self.bytes),
        }
        out.truncate(end);
    }
}

/// Spells the rows of one chunk.
pub(super) struct CellWriter<'a> {
    syntax: &'a Syntax,
    /// The columns that differ from row to row, each with what comes before it.
    columns: Vec<(FixedText, &'a Cells)>,
    row_end: FixedText,
    clock: TimeWriter,
    numbers: &'a mut NumberWriter,
}

impl<'a> CellWriter<'a> {
    /// It leaves out what comes before `first_column`.
    pub fn new(
        syntax: &'a Syntax,
        rows: &'a Rows,
        first_column: usize,
        numbers: &'a mut NumberWriter,
    ) -> Self {
        let mut texts = syntax.texts_around_cells(rows, first_column);
        let row_end = FixedText::new(texts.pop().unwrap_or_default());
        let varying =
            rows.columns[first_column..].iter().filter(|cells| !matches!(cells, Cells::Text(_)));
        let columns: Vec<_> = texts.into_iter().map(FixedText::new).zip(varying).collect();
        numbers.prepare(syntax.json, rows.count * columns.len());
        Self { syntax, columns, row_end, clock: syntax.clock.clone(), numbers }
    }

    #[inline]
    pub fn push(&mut self, row: usize, out: &mut Vec<u8>) {
        let Self { syntax, columns, row_end, clock, numbers } = self;
        let push_empty =
            |out: &mut Vec<u8>| out.extend(if syntax.json { &b"null"[..] } else { b"" });
        for (fixed, cells) in &*columns {
            fixed.push(out);
            match cells {
                Cells::Times(times) => clock.push(times[row], out),
                Cells::Numbers(cells) => numbers.push(cells[row], out),
                Cells::FiniteNumbers(cells) if cells[row].is_finite() => {
                    numbers.push(cells[row], out);
                }
                Cells::OptionalNumbers(cells) if let Some(number) = cells[row] => {
                    numbers.push(number, out);
                }
                Cells::Counts(counts) if let Some(count) = counts[row] => {
                    out.extend(itoa::Buffer::new().format(count).as_bytes());
                }
                Cells::Texts(texts) if let Some(text) = &texts[row] => {
                    out.extend(syntax.text(text).as_bytes());
                }
                Cells::NumberLists(lists) if let Some(list) = &lists[row] => {
                    push_list(syntax.json, list, out, |&number, out| numbers.push(number, out));
                }
                Cells::WordLists(lists) => push_list(syntax.json, &lists[row], out, |word, out| {
                    out.extend(syntax.text(word).as_bytes());
                }),
                _ => push_empty(out),
            }
        }
        row_end.push(out);
    }
}

/// An array in JSON, and in CSV one cell with spaces between the items.
#[inline(never)]
fn push_list<T>(
    json: bool,
    items: &[T],
    out: &mut Vec<u8>,
    mut push: impl FnMut(&T, &mut Vec<u8>),
) {
    out.extend(json.then_some(b'['));
    for (index, item) in items.iter().enumerate() {
        out.extend((index > 0).then_some(if json { b',' } else { b' ' }));
        push(item, out);
    }
    out.extend(json.then_some(b']'));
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
