//! The rows above a table's data, which come again where files were joined with `cat`.

use std::collections::HashSet;

use super::lines::Row;
use super::loggers::is_labelled_units;

type TitleCells = Vec<Vec<u8>>;

#[derive(Default)]
pub struct Titles {
    /// The header and the rows of units.
    exact: HashSet<TitleCells>,
    /// The others without their digits, since each file has a date and a time of its own.
    without_digits: HashSet<TitleCells>,
    with_digits: HashSet<TitleCells>,
    /// The first cells of the rows of units.
    unit_labels: HashSet<Vec<u8>>,
}

impl Titles {
    /// `header` is the place of the header among `rows`.
    pub fn new(rows: &[Row], header: Option<usize>) -> Self {
        let mut titles = Self::default();
        for (index, row) in rows.iter().enumerate() {
            let is_units = is_labelled_units(row) || header.is_some_and(|header| index > header);
            if is_units && !row.cell(0).is_empty() {
                titles.unit_labels.insert(row.cell(0).to_vec());
            }
            if is_units || header == Some(index) {
                titles.exact.insert(cells(row));
            } else {
                titles.without_digits.insert(without_digits(row));
                titles.with_digits.insert(cells(row));
            }
        }
        titles
    }

    pub fn include(&self, row: &Row) -> bool {
        self.exact.contains(&cells(row)) || self.without_digits.contains(&without_digits(row))
    }

    /// For a row that they include: whether its date, its time or a setting has changed.
    pub fn differ_in_digits(&self, row: &Row) -> bool {
        !self.exact.contains(&cells(row)) && !self.with_digits.contains(&cells(row))
    }

    /// For a row that they do not include: whether it stands in the place of a row of units.
    pub fn has_other_units(&self, row: &Row) -> bool {
        self.unit_labels.contains(row.cell(0)) || is_labelled_units(row)
    }
}

fn cells(row: &Row) -> TitleCells {
    // A byte-order mark in the middle of a file also hides the first quote from the csv crate.
    let unmarked = |cell: &[u8]| match cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell) {
        [b'"', inner @ .., b'"'] => inner.to_vec(),
        cell => cell.to_vec(),
    };
    row.filled_cells().map(unmarked).collect()
}

fn without_digits(row: &Row) -> TitleCells {
    let mut cells = cells(row);
    cells.iter_mut().for_each(|cell| cell.retain(|byte| !byte.is_ascii_digit()));
    cells
}
