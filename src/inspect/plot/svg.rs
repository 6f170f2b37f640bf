//! A figure as SVG: panels one above the other, on one time axis.

use std::fmt::{self, Display, Formatter};
use std::ops::RangeInclusive;

use jiff::tz::TimeZone;

use super::axes::{Scale, time_ticks};
use super::figure::{ColumnExtremes, Figure, Panel};
use crate::model::Nanos;

/// In pixels.
pub const WIDTHS: RangeInclusive<usize> = 640..=8000;

/// Has room for the unit and a label of ten characters.
const LEFT: usize = 106;
const RIGHT: usize = 40;
/// The heights of a panel's title, its chart, its time labels and the figure's caption.
const TITLE: usize = 32;
const CHART: usize = 160;
const LABELS: usize = 22;
const CAPTION: usize = 30;
const PANEL: usize = TITLE + CHART + LABELS;
/// About the width that a character of a time label needs, with some space around it.
const CHARACTER: usize = 9;

const INK: &str = "#1f2328";
const GREY: &str = "#59636e";
const GRID: &str = "#e4e7eb";
const SIGNAL: &str = "#1f66b3";
const MARK: &str = "#d1490f";

/// How many columns a figure must have to be `width` pixels wide.
pub fn columns(width: usize) -> usize {
    width - LEFT - RIGHT
}

pub fn render(figure: &Figure, zone: &TimeZone) -> String {
    let ticks = time_ticks(figure.grid.range, zone, figure.grid.columns / CHARACTER);
    Svg { figure, zone, ticks }.to_string()
}

struct Svg<'a> {
    figure: &'a Figure,
    zone: &'a TimeZone,
    ticks: Vec<(Nanos, String)>,
}

impl Display for Svg<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Figure { grid, panels, .. } = self.figure;
        let width = LEFT + grid.columns + RIGHT;
        let height = panels.len() * PANEL + CAPTION;
        let caption = self.figure.caption(self.zone).join(" ");
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="{GREY}">"#
        )?;
        writeln!(f, "<title>{}</title>", XmlText(&caption))?;
        writeln!(f, r#"<rect width="{width}" height="{height}" fill="white"/>"#)?;
        for (index, panel) in panels.iter().enumerate() {
            writeln!(f, r#"<g transform="translate({LEFT} {})">"#, index * PANEL + TITLE)?;
            let scale = Scale::new(panel.lowest.1, panel.highest.1, 0.06);
            self.heading(f, panel)?;
            self.axes(f, scale)?;
            self.signal(f, panel, scale)?;
            writeln!(f, "</g>")?;
        }
        let (x, y) = (LEFT + grid.columns / 2, height - 12);
        writeln!(f, r#"<text x="{x}" y="{y}" text-anchor="middle">{}</text>"#, XmlText(&caption))?;
        writeln!(f, "</svg>")
    }
}

impl Svg<'_> {
    fn heading(&self, f: &mut Formatter<'_>, panel: &Panel) -> fmt::Result {
        let right = self.figure.grid.columns;
        let heading = panel.heading();
        let extremes = panel.extremes(|time| self.figure.wall_time(time, self.zone)).join(", ");
        writeln!(
            f,
            r#"<text y="-8" font-size="14" font-weight="bold" fill="{INK}">{}</text>"#,
            XmlText(&heading)
        )?;
        // Characters of this size are about six pixels wide, and those of the heading ten.
        if 10 * heading.chars().count() + 6 * extremes.len() <= right {
            writeln!(
                f,
                r#"<text x="{right}" y="-8" font-size="11" text-anchor="end">{extremes}</text>"#
            )?;
        }
        // It must not reach into the panels above and below.
        let unit = panel.shown_unit().unwrap_or_else(|| "calibrated".into());
        let size = (2 * CHART / unit.chars().count().max(1)).clamp(6, 13);
        let (x, y) = (LEFT - 16, CHART / 2);
        writeln!(
            f,
            r#"<text transform="translate(-{x} {y}) rotate(-90)" text-anchor="middle" font-size="{size}" fill="{INK}">{}</text>"#,
            XmlText(&unit)
        )
    }

    fn axes(&self, f: &mut Formatter<'_>, scale: Scale) -> fmt::Result {
        let width = self.figure.grid.columns;
        for (time, label) in &self.ticks {
            let (x, y) = (self.x_of(*time), CHART + 16);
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

    /// Each stretch is outlined along its highest values and back along its lowest. The outline
    /// is stroked, so that it still shows where it has no height or no width.
    fn signal(&self, f: &mut Formatter<'_>, panel: &Panel, scale: Scale) -> fmt::Result {
        write!(
            f,
            r#"<path fill="{SIGNAL}" stroke="{SIGNAL}" stroke-linejoin="round" stroke-linecap="round" d=""#
        )?;
        for stretch in &panel.stretches {
            let top = stretch.iter().map(|&ColumnExtremes { index, max, .. }| (index, max));
            let bottom =
                stretch.iter().rev().map(|&ColumnExtremes { index, min, .. }| (index, min));
            write!(f, "M")?;
            for (index, value) in top.chain(bottom) {
                write!(f, "{index}.5,{:.1} ", y_of(value, scale))?;
            }
            write!(f, "Z")?;
        }
        writeln!(f, r#""/>"#)?;
        for (time, value) in [panel.lowest, panel.highest] {
            let (x, y) = (self.x_of(time), y_of(value, scale));
            writeln!(f, r#"<circle cx="{x}" cy="{y:.1}" r="3" fill="none" stroke="{MARK}"/>"#)?;
        }
        Ok(())
    }

    /// The middle of its column, where a line of one pixel is sharp.
    fn x_of(&self, time: Nanos) -> f64 {
        self.figure.grid.column_of(time) as f64 + 0.5
    }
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
