//! A drawing as SVG.

use std::fmt::{self, Display, Formatter};
use std::ops::RangeInclusive;

use jiff::tz::TimeZone;

use super::axes::{Scale, short_number};
use super::drawing::{Chart, ColumnExtremes, Drawing, VehicleMarks};
use super::figure::Figure;

/// In pixels.
pub const WIDTHS: RangeInclusive<usize> = 640..=8000;

/// Has room for the unit and a label of ten characters.
const LEFT: usize = 106;
const RIGHT: usize = 40;
/// The heights of a panel's title, its chart, its time labels and the figure's caption.
const TITLE: usize = 32;
const CHART: usize = 160;
const LABELS: usize = 22;
/// The height of the strip in which the means have a scale of their own.
const MEANS: usize = 64;
const CAPTION: usize = 30;
const PANEL: usize = TITLE + CHART + LABELS;
/// About the width that a character of a time label needs, with some space around it.
const CHARACTER: usize = 9;

const INK: &str = "#1f2328";
const GREY: &str = "#59636e";
const GRID: &str = "#e4e7eb";
const SIGNAL: &str = "#1f66b3";
const MARK: &str = "#d1490f";
const MEAN: &str = "#b35900";
const VEHICLE: &str = "#fdebd3";

/// How many columns a figure must have to be `width` pixels wide.
pub fn columns(width: usize) -> usize {
    width - LEFT - RIGHT
}

/// How many characters fit along the axis of so many `columns`.
pub fn label_room(columns: usize) -> usize {
    columns / CHARACTER
}

pub fn render(figure: &Figure, zone: &TimeZone) -> String {
    let label_room = label_room(figure.grid.columns);
    draw(&figure.drawing(zone, label_room, |time| figure.wall_time(time, zone)))
}

pub fn draw(drawing: &Drawing) -> String {
    Svg(drawing).to_string()
}

struct Svg<'a>(&'a Drawing);

impl Display for Svg<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Drawing { columns, charts, caption, .. } = self.0;
        let width = LEFT + columns + RIGHT;
        let panel = PANEL + if charts.iter().any(|it| !it.means.is_empty()) { MEANS } else { 0 };
        let height = charts.len() * panel + CAPTION;
        let caption = caption.join(" ");
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="{GREY}">"#
        )?;
        writeln!(f, "<title>{}</title>", XmlText(&caption))?;
        writeln!(f, r#"<rect width="{width}" height="{height}" fill="white"/>"#)?;
        for (index, chart) in charts.iter().enumerate() {
            writeln!(f, r#"<g transform="translate({LEFT} {})">"#, index * panel + TITLE)?;
            let scale = Scale::new(chart.lowest, chart.highest, 0.06);
            self.heading(f, chart)?;
            chart.vehicles.iter().try_for_each(|marks| vehicles(f, marks))?;
            self.axes(f, scale)?;
            signal(f, chart, scale)?;
            self.means(f, chart)?;
            points(f, chart, scale)?;
            writeln!(f, "</g>")?;
        }
        let (x, y) = (LEFT + columns / 2, height - 12);
        writeln!(f, r#"<text x="{x}" y="{y}" text-anchor="middle">{}</text>"#, XmlText(&caption))?;
        writeln!(f, "</svg>")
    }
}

impl Svg<'_> {
    fn heading(&self, f: &mut Formatter<'_>, chart: &Chart) -> fmt::Result {
        let (right, heading, notes) =
            (self.0.columns, &chart.heading, chart.all_notes().join(", "));
        writeln!(
            f,
            r#"<text y="-8" font-size="14" font-weight="bold" fill="{INK}">{}</text>"#,
            XmlText(heading)
        )?;
        // Characters of this size are about six pixels wide, and those of the heading ten.
        if 10 * heading.chars().count() + 6 * notes.len() <= right {
            writeln!(
                f,
                r#"<text x="{right}" y="-8" font-size="11" text-anchor="end">{notes}</text>"#
            )?;
        }
        // It must not reach into the panels above and below.
        let unit = chart.unit.as_deref().unwrap_or("calibrated");
        let size = (2 * CHART / unit.chars().count().max(1)).clamp(6, 13);
        let (x, y) = (LEFT - 16, CHART / 2);
        writeln!(
            f,
            r#"<text transform="translate(-{x} {y}) rotate(-90)" text-anchor="middle" font-size="{size}" fill="{INK}">{}</text>"#,
            XmlText(unit)
        )
    }

    /// Below the chart. On its scale, traffic would flatten any drift.
    fn means(&self, f: &mut Formatter<'_>, chart: &Chart) -> fmt::Result {
        let Some((low, high)) = chart.range_of_means() else { return Ok(()) };
        let (scale, width) = (Scale::new(low, high, 0.0), self.0.columns);
        let (top, bottom) = (CHART + LABELS + 8, CHART + LABELS + MEANS - 8);
        for (height, y) in [(1.0, top), (0.0, bottom)] {
            let label = short_number(scale.value_at(height), scale.digits(), 10);
            writeln!(f, r#"<path d="M0 {y}H{width}" stroke="{GRID}"/>"#)?;
            writeln!(f, r#"<text x="-7" y="{}" text-anchor="end">{label}</text>"#, y + 4)?;
        }
        let y = (top + bottom) / 2 + 4;
        writeln!(f, r#"<text x="-7" y="{y}" text-anchor="end" fill="{MEAN}">mean</text>"#)?;
        write!(f, r#"<path class="mean" fill="none" stroke="{MEAN}" stroke-linecap="round" d=""#)?;
        let y_of = |mean| bottom as f64 - scale.height_of(mean) * (bottom - top) as f64;
        for stretch in &chart.means {
            line(f, stretch.iter().map(|&(column, mean)| (column, y_of(mean))))?;
            // Without it, a stretch of one column would not show.
            write!(f, "h0")?;
        }
        writeln!(f, r#""/>"#)
    }

    fn axes(&self, f: &mut Formatter<'_>, scale: Scale) -> fmt::Result {
        let width = self.0.columns;
        for (column, label) in &self.0.ticks {
            let (x, y) = (x_of(*column), CHART + 16);
            writeln!(f, r#"<path d="M{x} 0V{CHART}" stroke="{GRID}"/>"#)?;
            writeln!(f, r#"<text x="{x}" y="{y}" text-anchor="middle">{label}</text>"#)?;
        }
        for (value, label) in scale.ticks() {
            let y = y_of(value, scale).floor() + 0.5;
            writeln!(f, r#"<path d="M0 {y}H{width}" stroke="{GRID}"/>"#)?;
            writeln!(f, r#"<text x="-7" y="{}" text-anchor="end">{label}</text>"#, y + 4.0)?;
        }
        writeln!(f, r#"<path d="M-1.5 0V{CHART}.5H{width}" fill="none" stroke="{GREY}"/>"#)
    }
}

/// Each stretch is outlined along its highest values and back along its lowest. The outline is
/// stroked, so that it still shows where it has no height or no width.
fn signal(f: &mut Formatter<'_>, chart: &Chart, scale: Scale) -> fmt::Result {
    write!(
        f,
        r#"<path fill="{SIGNAL}" stroke="{SIGNAL}" stroke-linejoin="round" stroke-linecap="round" d=""#
    )?;
    for stretch in &chart.stretches {
        let top = stretch.iter().map(|&ColumnExtremes { index, max, .. }| (index, max));
        let bottom = stretch.iter().rev().map(|&ColumnExtremes { index, min, .. }| (index, min));
        line(f, top.chain(bottom).map(|(column, value)| (column, y_of(value, scale))))?;
        write!(f, "Z")?;
    }
    writeln!(f, r#""/>"#)
}

/// Each of `points` is a column and a distance from the top.
fn line(f: &mut Formatter<'_>, mut points: impl Iterator<Item = (usize, f64)>) -> fmt::Result {
    write!(f, "M")?;
    points.try_for_each(|(column, y)| write!(f, "{column}.5,{y:.1} "))
}

fn vehicles(f: &mut Formatter<'_>, marks: &VehicleMarks) -> fmt::Result {
    let columns = Vec::from_iter(marks.columns.iter().copied());
    for side_by_side in columns.chunk_by(|left, right| left + 1 == *right) {
        let (x, width) = (side_by_side[0], side_by_side.len());
        writeln!(
            f,
            r#"<rect class="vehicle" x="{x}" width="{width}" height="{CHART}" fill="{VEHICLE}"/>"#
        )?;
    }
    Ok(())
}

fn points(f: &mut Formatter<'_>, chart: &Chart, scale: Scale) -> fmt::Result {
    let Some(marks) = &chart.vehicles else {
        return chart.rings.iter().try_for_each(|&(column, value)| {
            let (x, y) = (x_of(column), y_of(value, scale));
            writeln!(f, r#"<circle cx="{x}" cy="{y:.1}" r="3" fill="none" stroke="{MARK}"/>"#)
        });
    };
    marks.axles.iter().try_for_each(|(&column, &(value, _))| {
        let (x, y) = (x_of(column), y_of(value, scale));
        writeln!(f, r#"<circle class="axle" cx="{x}" cy="{y:.1}" r="3" fill="{MARK}"/>"#)
    })
}

/// The middle of a column, where a line of one pixel is sharp.
fn x_of(column: usize) -> f64 {
    column as f64 + 0.5
}

fn y_of(value: f64, scale: Scale) -> f64 {
    (1.0 - scale.height_of(value)) * CHART as f64
}

/// Stays text between XML tags.
struct XmlText<'a>(&'a str);

impl Display for XmlText<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
    }
}
