//! `avdaq plot`

use std::io::Write;
use std::path::PathBuf;

use avdaq::internal::plot::{self, svg, terminal};

use crate::args::bucket::ReadRootArg;
use crate::args::path::LocalPath;
use crate::args::select::SelectArgs;
use crate::args::variable;
use crate::console::listing::{tell_of_pruned, tell_of_waiting, warn_of_absent};
use crate::console::{Bar, Output};
use crate::outcome::{Outcome, usage};

const AFTER_HELP: &str = "\
Each column reaches from its lowest sample to its highest, so a spike of one sample shows however \
long the range. Gaps and skipped samples are left blank. Above each chart are the times of its \
minimum and maximum, to give to --start and --end for a closer look or an export.

Examples:
  avdaq plot --last 10m
  avdaq plot --channels 8 --start \"2026-09-23 14:02\" --end \"2026-09-23 14:04\" --tz Europe/Berlin
  avdaq plot --start 2026-09-23 --end 2026-09-23 -o day.svg";

/// Draw each channel, in the terminal or as SVG
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    #[command(flatten)]
    root: ReadRootArg,

    /// Write SVG to this file, or with - to stdout
    #[arg(short, long, value_name = "FILE.svg", value_parser = LocalPath)]
    output: Option<PathBuf>,

    /// Draw volts instead of calibrated values
    #[arg(long)]
    raw: bool,

    /// In characters, or for SVG in pixels [default: $COLUMNS or the terminal's, else 80; 1000]
    #[arg(long, value_name = "N")]
    width: Option<usize>,

    #[command(flatten)]
    select: SelectArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let columns = self.columns()?;
        let (archive, selection) = self.select.open(|| self.root.open())?;
        let mut output = Output::text(self.output.as_deref())?;

        let bar = Bar::percent("plotting");
        let progress = |done, total| bar.set(done, total);
        let (figure, skipped) = plot::read(&archive, &selection, columns, self.raw, &progress)?;
        drop(bar);
        for channel in &figure.undrawn {
            tracing::warn!("{channel} is not drawn: it has only NaN or infinity in the selection");
        }
        let drawn = figure.panels.iter().map(|panel| &panel.channel);
        let found = drawn.chain(&figure.undrawn).map(|id| id.channel).collect();
        let is_any_absent = warn_of_absent(&selection, &found);
        tell_of_pruned(&archive, &selection);
        if figure.panels.is_empty() {
            tracing::warn!("the selection has no values to draw; `avdaq ls` shows what there is");
            tell_of_waiting(&archive, &selection, &self.select.tz);
            return Ok(Outcome::NeedsAttention);
        }
        let render = if self.output.is_some() { svg::render } else { terminal::render };
        output.write_all(render(&figure, &self.select.tz).as_bytes())?;
        output.finish()?;

        let is_incomplete = is_any_absent || !figure.undrawn.is_empty() || !skipped.is_empty();
        Ok(Outcome::attention_if(is_incomplete))
    }

    fn columns(&self) -> anyhow::Result<usize> {
        let (widths, usual, columns): (_, _, fn(_) -> _) = match &self.output {
            None => (terminal::WIDTHS, terminal_width(), terminal::columns),
            Some(path) if path.extension().is_some_and(|end| !end.eq_ignore_ascii_case("svg")) => {
                return Err(usage(format!(
                    "-o {}: a plot is SVG; end the name in .svg",
                    path.display()
                )));
            }
            Some(_) => (svg::WIDTHS, 1000, svg::columns),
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
