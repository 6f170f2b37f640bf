//! A figure in Braille characters, each of which has two columns of four dots.

use std::ops::RangeInclusive;

use jiff::tz::TimeZone;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::axes::{Scale, short_number, time_ticks};
use super::figure::{Figure, Panel, TimeGrid};
use crate::model::Rfc3339;

/// In characters.
pub const WIDTHS: RangeInclusive<usize> = 24..=2000;

const LABEL_WIDTH: usize = 9;
/// Odd, so that one is in the middle.
const ROWS: usize = 9;
const BLANK: u32 = 0x2800;
/// The bit of each dot, by column and then from the top.
const DOTS: [[u8; 4]; 2] = [[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]];

/// How many columns a figure must have to be `width` characters wide.
pub fn columns(width: usize) -> usize {
    2 * (width - LABEL_WIDTH - 2)
}

pub fn render(figure: &Figure, zone: &TimeZone) -> String {
    let width = figure.grid.columns / 2 + LABEL_WIDTH + 2;
    let axis = time_axis(figure.grid, zone);
    let mut lines = Vec::new();
    for panel in &figure.panels {
        lines.extend(wrap(&[panel.title()], "", width));
        lines.extend(wrap(&panel.extremes(|time| Rfc3339(time).in_zone(zone)), "   ", width));
        lines.extend(chart(panel, figure.grid.columns));
        lines.extend(axis.clone());
        lines.push(String::new());
    }
    lines.extend(wrap(&figure.caption(zone), " ", width));
    lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

fn chart(panel: &Panel, columns: usize) -> impl Iterator<Item = String> {
    let scale = Scale::new(panel.lowest.1, panel.highest.1, 0.0);
    let mut cells = vec![vec![0_u8; columns / 2]; ROWS];
    let dot_of = |value| (1.0 - scale.height_of(value)) * (4 * ROWS - 1) as f64;
    let mut draw = |column: usize, from: f64, to: f64| {
        for dot in from.min(to).round() as usize..=from.max(to).round() as usize {
            cells[dot / 4][column / 2] |= DOTS[column % 2][dot % 4];
        }
    };
    for stretch in &panel.stretches {
        for column in stretch {
            draw(column.index, dot_of(column.min), dot_of(column.max));
        }
        for [left, right] in stretch.array_windows() {
            // The line between two columns runs between their nearest values.
            let right_value = left.max.clamp(right.min, right.max);
            let left_value = right_value.clamp(left.min, left.max);
            let (from, to) = (dot_of(left_value), dot_of(right_value));
            let length = (right.index - left.index) as f64;
            let at = |offset: f64| from + (to - from) * (offset / length).clamp(0.0, 1.0);
            for (column, offset) in (left.index..=right.index).zip((0..).map(f64::from)) {
                draw(column, at(offset - 0.5), at(offset + 0.5));
            }
        }
    }
    cells.into_iter().enumerate().map(move |(row, cells)| {
        let value = scale.value_at(1.0 - row as f64 / (ROWS - 1) as f64);
        let (label, edge) = match row % (ROWS / 2) {
            0 => (short_number(value, scale.digits(), LABEL_WIDTH), '┤'),
            _ => (String::new(), '│'),
        };
        let braille = |dots: u8| char::from_u32(BLANK + u32::from(dots)).filter(|_| dots != 0);
        let picture: String = cells.into_iter().map(|dots| braille(dots).unwrap_or(' ')).collect();
        format!("{label:>LABEL_WIDTH$} {edge}{picture}")
    })
}

fn time_axis(grid: TimeGrid, zone: &TimeZone) -> [String; 2] {
    let indent = LABEL_WIDTH + 2;
    let room = grid.columns / 2;
    let mut rule = vec!['─'; room];
    let mut labels = String::new();
    for (time, label) in time_ticks(grid.range, zone, room) {
        let cell = grid.column_of(time) / 2;
        let start =
            (indent + cell).saturating_sub(label.len() / 2).min(indent + room - label.len());
        if start > labels.len() {
            rule[cell] = '┬';
            labels = format!("{labels:start$}{label}");
        }
    }
    [format!("{:LABEL_WIDTH$} └{}", "", String::from_iter(rule)), labels]
}

/// `pieces` on one line if they fit, and otherwise each on as many as it needs.
fn wrap(pieces: &[String], space: &str, width: usize) -> Vec<String> {
    let joined = pieces.join(space);
    if joined.width() <= width {
        return vec![joined];
    }
    let mut lines = Vec::<String>::new();
    for (index, c) in pieces.iter().flat_map(|piece| piece.chars().enumerate()) {
        match lines.last_mut() {
            Some(line) if index > 0 && line.width() + c.width().unwrap_or(0) <= width => {
                line.push(c);
            }
            _ => lines.push(c.into()),
        }
    }
    lines
}
