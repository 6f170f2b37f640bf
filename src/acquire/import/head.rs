//! Finding the table in a file: its delimiter, and its header below any title lines.

use super::columns::is_long_form;
use super::heading::Heading;
use super::lines::{Lines, Row};
use super::loggers::Layout;
use super::numbers::is_figure;
use super::{Flaw, ImportError, MAX_COLUMNS};

/// How many rows are searched for the header, and for the spelling of dates and numbers.
const ROWS: usize = 10_000;

/// The rows that a header can take with its units. A word like `Date` further up is in a title.
const HEADER_ROWS: usize = 3;

pub struct Head {
    pub delimiter: u8,
    pub header: Option<Row>,
    /// One for each cell of the header, with its unit from any row of units below.
    pub headings: Vec<Heading>,
    /// The first rows of data.
    pub rows: Vec<Row>,
    /// Nothing above this line is data.
    pub body_line: u64,
}

impl Head {
    /// `start` is the first part of the file.
    pub fn find(start: &[u8]) -> Result<Self, ImportError> {
        // The comma comes last, as it also occurs inside numbers. Of equals, the first is taken.
        let readings = b"\t;,".map(|delimiter| Reading::new(start, delimiter));
        let best = readings.into_iter().rev().max_by_key(Reading::merit).expect("there are three");
        // Noise has words like `t` in it too. Only a header beyond doubt outweighs a zero byte.
        if start.iter().take(512).any(|&byte| byte == 0) && best.signs < 2 {
            return Err(ImportError::NotText);
        }
        if start.trim_ascii_start().starts_with(b"{\"") && best.data.is_none() {
            return Err(ImportError::Json);
        }
        match (best.layout.as_ref().map(|layout| layout.header).or(best.data), best.error) {
            (Some(top), _) => Self::new(best.delimiter, best.rows, top, best.layout),
            (None, Some(error)) => Err(error),
            (None, None) if best.rows.is_empty() => Err(ImportError::Empty),
            (None, None) => Err(ImportError::NoTable),
        }
    }

    /// The cells of `column` in the first rows, less the empty ones.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &[u8]> + Clone {
        self.rows.iter().map(move |row| row.cell(column)).filter(|cell| !cell.is_empty())
    }

    /// `top` is the header or, without one, the first row of data.
    fn new(
        delimiter: u8,
        mut rows: Vec<Row>,
        top: usize,
        layout: Option<Layout>,
    ) -> Result<Self, ImportError> {
        let top = &rows[top];
        if top.width() > MAX_COLUMNS {
            let cause = format!("it has {} columns, and the limit is {MAX_COLUMNS}", top.width());
            return Err(Flaw { line: top.line, cause }.into());
        }
        let (header, headings, body_line) = match layout {
            Some(layout) => (Some(top.clone()), layout.headings, rows[layout.body - 1].line + 1),
            None => (None, Vec::new(), top.line),
        };
        rows.retain(|row| row.line >= body_line && !row.is_comment());
        Ok(Self { delimiter, header, headings, rows, body_line })
    }
}

/// More than the [`signs_of_header`] of any row.
const KNOWN_LOGGER: u8 = 3;

/// The first rows, as one delimiter splits them.
struct Reading {
    delimiter: u8,
    rows: Vec<Row>,
    error: Option<ImportError>,
    layout: Option<Layout>,
    /// How sure the header is, from 0 to [`KNOWN_LOGGER`].
    signs: u8,
    /// The first row that can be nothing but data.
    data: Option<usize>,
}

impl Reading {
    fn new(start: &[u8], delimiter: u8) -> Self {
        let (mut lines, mut row) = (Lines::new(start, delimiter), Row::default());
        let mut rows = Vec::new();
        let error = loop {
            match lines.read(&mut row) {
                Ok(true) if row.width() == 0 => {}
                // A clone would be as roomy as the longest row so far.
                Ok(true) if rows.len() < ROWS => rows.push(std::mem::take(&mut row)),
                end => break end.err(),
            }
        };
        let data = rows.iter().position(is_data);
        let (above, first) = (&rows[..data.unwrap_or(rows.len())], data.map(|row| &rows[row]));
        let (layout, signs) = match (Layout::of_known_logger(&rows), find_header(above, first)) {
            (Some(layout), _) => (Some(layout), KNOWN_LOGGER),
            (None, Some(row)) => (Some(with_units(&rows, row)), signs_of_header(&rows[row])),
            (None, None) => (None, 0),
        };
        Self { delimiter, rows, error, layout, signs, data }
    }

    fn merit(&self) -> (u8, bool, bool) {
        (self.signs, self.data.is_some(), self.layout.is_some())
    }
}

/// A row of words below the header has the units.
fn with_units(rows: &[Row], header: usize) -> Layout {
    let mut layout = Layout::new(rows, header);
    if let Some(units) = rows.get(layout.body).filter(|row| is_words(row))
        && units.len() >= layout.headings.len()
        && !units.cells().eq(rows[header].cells())
    {
        layout.add_units(units);
        layout.body += 1;
    }
    layout
}

/// The first row that names both times and channels; or else the last that names either; or else
/// the row just above the data.
fn find_header(above: &[Row], data: Option<&Row>) -> Option<usize> {
    let fits = |row: &Row| data.is_some_and(|data| row.len() == data.len());
    let signs: Vec<_> = above.iter().map(signs_of_header).collect();
    let candidates = || (0..above.len()).rev();
    (signs.iter().position(|&signs| signs == 2))
        .or_else(|| {
            let is_near = |row: usize| above.len() - row <= HEADER_ROWS && fits(&above[row]);
            candidates().find(|&row| signs[row] == 1 && (data.is_none() || is_near(row)))
        })
        .or_else(|| {
            let has_names = |row: &Row| !is_figure(row.cell(0)) && row.filled_cells().count() > 1;
            candidates().next().filter(|&row| has_names(&above[row]) && fits(&above[row]))
        })
        .or_else(|| candidates().find(|&row| signs[row] == 1))
}

/// One for naming a time, and one for naming a channel.
fn signs_of_header(row: &Row) -> u8 {
    if row.len() < 2 || !is_words(row) {
        return 0;
    }
    let headings: Vec<_> = row.cells().take(MAX_COLUMNS).map(Heading::new).collect();
    let channels = is_long_form(&headings) || headings.iter().any(|h| h.channel().is_some());
    u8::from(headings.iter().any(Heading::is_time)) + u8::from(channels)
}

fn is_words(row: &Row) -> bool {
    !row.cells().any(is_figure)
}

fn is_data(row: &Row) -> bool {
    is_figure(row.cell(0)) && row.cells().skip(1).any(is_figure)
}
