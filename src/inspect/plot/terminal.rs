//! A drawing in Braille characters, each of which has two columns of four dots.

use std::ops::RangeInclusive;

use jiff::tz::TimeZone;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::axes::{Scale, short_number};
use super::drawing::{Chart, ColumnExtremes, Drawing, VehicleMarks};
use super::figure::Figure;
use crate::model::Rfc3339;

/// In characters.
pub const WIDTHS: RangeInclusive<usize> = 24..=2000;

const LABEL_WIDTH: usize = 9;
/// Odd, so that one is in the middle.
const ROWS: usize = 9;
const MEAN_ROWS: usize = 3;
const BLANK: u32 = 0x2800;
/// The bit of each dot, by column and then from the top.
const DOTS: [[u8; 4]; 2] = [[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]];

/// How many columns a figure must have to be `width` characters wide.
pub fn columns(width: usize) -> usize {
    2 * (width - LABEL_WIDTH - 2)
}

/// How many characters fit along the axis of so many `columns`.
pub fn label_room(columns: usize) -> usize {
    columns / 2
}

pub fn render(figure: &Figure, zone: &TimeZone) -> String {
    let label_room = label_room(figure.grid.columns);
    draw(&figure.drawing(zone, label_room, |time| Rfc3339(time).in_zone(zone)))
}

pub fn draw(drawing: &Drawing) -> String {
    let (columns, axis) = (drawing.columns, axis(drawing));
    let width = columns / 2 + LABEL_WIDTH + 2;
    let mut lines = Vec::new();
    for chart in &drawing.charts {
        lines.extend(wrap(&[chart.title()], "", width));
        lines.extend(wrap(&chart.all_notes(), "   ", width));
        let scale = Scale::new(chart.lowest, chart.highest, 0.0);
        lines.extend(dots(&chart.stretches, scale, columns, ROWS));
        lines.extend(chart.vehicles.iter().map(|marks| vehicles(marks, columns)));
        lines.extend(means(chart, columns));
        lines.extend(axis.clone());
        lines.push(String::new());
    }
    lines.extend(wrap(&drawing.caption, " ", width));
    lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

fn vehicles(marks: &VehicleMarks, columns: usize) -> String {
    let mut cells = vec![' '; columns / 2];
    marks.columns.iter().for_each(|column| cells[column / 2] = '─');
    marks.axles.keys().for_each(|column| cells[column / 2] = '▲');
    format!("{:>LABEL_WIDTH$} │{}", "axles", String::from_iter(cells))
}

/// On a scale of their own, since among the dots of the signal they could not be seen.
fn means(chart: &Chart, columns: usize) -> Vec<String> {
    let Some((low, high)) = chart.range_of_means() else { return Vec::new() };
    let column = |&(index, mean): &(usize, f64)| ColumnExtremes { index, min: mean, max: mean };
    let stretches: Vec<_> = chart.means.iter().map(|it| it.iter().map(column).collect()).collect();
    let rows = dots(&stretches, Scale::new(low, high, 0.0), columns, MEAN_ROWS);
    [format!("{:>LABEL_WIDTH$} │", "mean")].into_iter().chain(rows).collect()
}

fn dots(
    stretches: &[Vec<ColumnExtremes>],
    scale: Scale,
    columns: usize,
    rows: usize,
) -> impl Iterator<Item = String> + use<> {
    let mut cells = vec![vec![0_u8; columns / 2]; rows];
    let dot_of = |value| (1.0 - scale.height_of(value)) * (4 * rows - 1) as f64;
    let mut draw = |column: usize, from: f64, to: f64| {
        for dot in from.min(to).round() as usize..=from.max(to).round() as usize {
            cells[dot / 4][column / 2] |= DOTS[column % 2][dot % 4];
        }
    };
    for stretch in stretches {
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
        let value = scale.value_at(1.0 - row as f64 / (rows - 1) as f64);
        let (label, edge) = match row % (rows / 2) {
            0 => (short_number(value, scale.digits(), LABEL_WIDTH), '┤'),
            _ => (String::new(), '│'),
        };
        let braille = |dots: u8| char::from_u32(BLANK + u32::from(dots)).filter(|_| dots != 0);
        let picture: String = cells.into_iter().map(|dots| braille(dots).unwrap_or(' ')).collect();
        format!("{label:>LABEL_WIDTH$} {edge}{picture}")
    })
}

fn axis(drawing: &Drawing) -> [String; 2] {
    let indent = LABEL_WIDTH + 2;
    let room = drawing.columns / 2;
    let mut rule = vec!['─'; room];
    let mut labels = String::new();
    for (column, label) in &drawing.ticks {
        let cell = column / 2;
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
