//! What `ls`, `gaps` and `plot` share.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};

use avdaq::Channel;
use avdaq::internal::archive::Selection;
use serde::Serialize;

use crate::console::{Stdout, Table, json_line};

/// A table is held in memory to be aligned, so a longer one is printed as several.
const PAGE_ROWS: usize = 20_000;

/// Rows on stdout, as a table or as JSON Lines.
pub struct Listing<const N: usize> {
    headings: [&'static str; N],
    json: bool,
    page: Vec<[String; N]>,
    out: BufWriter<Stdout>,
}

impl<const N: usize> Listing<N> {
    pub fn new(headings: [&'static str; N], json: bool) -> io::Result<Self> {
        Ok(Self { headings, json, page: Vec::new(), out: BufWriter::new(Stdout::new()?) })
    }

    pub fn push<R: Serialize>(
        &mut self,
        row: R,
        cells: impl FnOnce(R) -> [String; N],
    ) -> io::Result<()> {
        if self.json {
            return json_line(&mut self.out, &row);
        }
        self.page.push(cells(row));
        if self.page.len() < PAGE_ROWS { Ok(()) } else { self.flush() }
    }

    /// Without rows there are no headings either.
    pub fn flush(&mut self) -> io::Result<()> {
        if !self.page.is_empty() {
            let mut table = Table::new(self.headings);
            self.page.drain(..).for_each(|row| table.push(row));
            table.write(&mut self.out)?;
        }
        self.out.flush()
    }
}

pub fn or_dash(cell: Option<impl ToString>) -> String {
    cell.map_or("-".into(), |cell| cell.to_string())
}

/// Warns of each channel that was asked for by number and not `found`. Returns whether any was.
pub fn warn_of_absent(selection: &Selection, found: &BTreeSet<Channel>) -> bool {
    let absent = selection.channels.iter().flat_map(|asked| asked.difference(found));
    absent.inspect(|channel| tracing::warn!("{channel} has no samples in the selection")).count()
        > 0
}
