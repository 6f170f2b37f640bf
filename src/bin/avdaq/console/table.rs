//! Reports: aligned columns for people, JSON Lines for programs.

use std::io::{self, Write};

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::log::printable;

pub fn json_line(out: &mut impl Write, row: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(row)?;
    line.push(b'\n');
    out.write_all(&line)
}

pub struct Table<const N: usize> {
    right_aligned: [bool; N],
    optional: [bool; N],
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    /// A heading that starts with `>` aligns its column to the right, as numbers want. One
    /// that ends with `?` is left out with its column if all its cells are empty.
    pub fn new(headings: [&str; N]) -> Self {
        Self {
            right_aligned: headings.map(|heading| heading.starts_with('>')),
            optional: headings.map(|heading| heading.ends_with('?')),
            rows: vec![headings.map(|heading| heading.trim_matches(['>', '?']).to_owned())],
        }
    }

    pub fn push(&mut self, row: [String; N]) {
        self.rows.push(row.map(|cell| printable(&cell)));
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let widths: [usize; N] = std::array::from_fn(|column| {
            self.rows.iter().map(|row| row[column].width()).max().unwrap_or(0)
        });
        let is_empty = |column: usize| self.rows[1..].iter().all(|row| row[column].is_empty());
        let shown: Vec<_> = (0..N).filter(|&at| !(self.optional[at] && is_empty(at))).collect();
        let mut out = io::BufWriter::new(out);
        for row in &self.rows {
            let cells = shown.iter().map(|&column| {
                let (cell, padding) =
                    (&row[column], " ".repeat(widths[column] - row[column].width()));
                if self.right_aligned[column] { padding + cell } else { cell.clone() + &padding }
            });
            writeln!(out, "{}", Vec::from_iter(cells).join("  ").trim_end())?;
        }
        out.flush()
    }
}
