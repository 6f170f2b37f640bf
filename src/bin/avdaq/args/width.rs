//! How wide a chart is.

use avdaq::internal::plot::{svg, terminal};

use super::variable;
use crate::outcome::usage;

#[derive(clap::Args)]
pub struct WidthArg {
    /// In characters, or for SVG in pixels [default: $COLUMNS or the terminal's, else 80; 1000]
    #[arg(long, value_name = "N")]
    width: Option<usize>,
}

impl WidthArg {
    /// The columns of a chart that is so wide.
    pub fn columns(&self, is_svg: bool) -> anyhow::Result<usize> {
        let (widths, usual, columns): (_, _, fn(_) -> _) = match is_svg {
            true => (svg::WIDTHS, 1000, svg::columns),
            false => (terminal::WIDTHS, terminal_width(), terminal::columns),
        };
        let (least, most) = widths.clone().into_inner();
        match self.width {
            Some(width) if !widths.contains(&width) => {
                Err(usage(format!("--width {width} is not from {least} to {most}")))
            }
            width => Ok(columns(width.unwrap_or(usual).clamp(least, most))),
        }
    }
}

fn terminal_width() -> usize {
    let stated = variable("COLUMNS").and_then(|columns| columns.trim().parse().ok());
    let measured = || terminal_size::terminal_size().map(|(width, _)| width.0.into());
    stated.or_else(measured).unwrap_or(80)
}
