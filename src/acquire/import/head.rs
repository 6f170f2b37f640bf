//! Finding the table in a file: its delimiter, and its header below any title lines.

use super::columns::{Heading, is_long_form};
use super::lines::{Lines, Row};
use super::numbers::is_figure;
use super::{Flaw, ImportError, MAX_COLUMNS};

/// How many rows are searched for the header, and for the spelling of dates and numbers.
const ROWS: usize = 10_000;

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
        if start.iter().take(512).any(|&byte| byte == 0) && best.merit().0 == 0 {
            return Err(ImportError::NotText);
        }
        match (best.header.or(best.data), best.error) {
            (Some(_), _) => Self::new(best.delimiter, best.rows, best.header, best.data),
            (None, Some(error)) => Err(error),
            (None, None) if best.rows.is_empty() => Err(ImportError::Empty),
            (None, None) => Err(ImportError::NoTable),
        }
    }

    fn new(
        delimiter: u8,
        mut rows: Vec<Row>,
        header: Option<usize>,
        data: Option<usize>,
    ) -> Result<Self, ImportError> {
        let top = &rows[header.or(data).unwrap_or(0)];
        if top.width() > MAX_COLUMNS {
            let cause = format!("it has {} columns, and the limit is {MAX_COLUMNS}", top.width());
            return Err(Flaw { line: top.line, cause }.into());
        }
        let Some(header) = header else {
            let body_line = top.line;
            rows.retain(|row| row.line >= body_line && !row.is_comment());
            return Ok(Self { delimiter, header: None, headings: Vec::new(), rows, body_line });
        };
        let mut rows = rows.split_off(header);
        let header = rows.remove(0);
        let mut headings: Vec<_> = header.cells().take(header.width()).map(Heading::new).collect();
        let mut body_line = header.line + 1;
        if let Some(units) = rows.first().filter(|row| is_words(row) && row.len() >= headings.len())
            && !units.cells().eq(header.cells())
        {
            headings.iter_mut().zip(units.cells()).for_each(|(above, unit)| above.add_unit(unit));
            body_line = units.line + 1;
        }
        rows.retain(|row| row.line >= body_line && !row.is_comment());
        Ok(Self { delimiter, header: Some(header), headings, rows, body_line })
    }
}

/// The first rows, as one delimiter splits them.
struct Reading {
    delimiter: u8,
    rows: Vec<Row>,
    error: Option<ImportError>,
    header: Option<usize>,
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
        let header = find_header(&rows[..data.unwrap_or(rows.len())], data.map(|row| &rows[row]));
        Self { delimiter, rows, error, header, data }
    }

    fn merit(&self) -> (u8, bool, bool) {
        let signs = self.header.map_or(0, |row| signs_of_header(&self.rows[row]));
        (signs, self.data.is_some(), self.header.is_some())
    }
}

/// The first row that names both times and channels; or else the last that names either; or else
/// the row just above the data.
fn find_header(above: &[Row], data: Option<&Row>) -> Option<usize> {
    let fits = |row: &Row| data.is_some_and(|data| row.len() == data.len());
    let signs: Vec<_> = above.iter().map(signs_of_header).collect();
    let candidates = || (0..above.len()).rev();
    (signs.iter().position(|&signs| signs == 2))
        .or_else(|| {
            candidates().find(|&row| signs[row] == 1 && (data.is_none() || fits(&above[row])))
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
