//! `avdaq export`

mod destination;
mod endings;
mod remote;

use std::time::Duration;

use avdaq::internal::export::{self, Outline, Query, Shape, Source, Style, TimeStyle, Written};
use avdaq::internal::model::{Channel, Nanos, parse_duration};
use destination::{Destination, OutputArgs};
use remote::RemoteArgs;

use crate::args::select::{RootArg, SelectArgs};
use crate::console::Bar;
use crate::outcome::{Outcome, usage};

const EXAMPLES: &str = "\
Examples:
  avdaq export --channels 8 --last 1h > ch08.csv
  avdaq export --wide --tz Europe/Berlin --start '2026-09-23 14:03' --end '2026-09-23 14:04'
  avdaq export --wide --time elapsed --last 10s -o sheet.csv     # times that a spreadsheet can chart
  avdaq export --every 1s --start 2026-09-23 --end 2026-09-23 -o day.parquet
  avdaq export --nats --site i69 --box mu1 --source lj2 --channels 8 --last 10m -o ch08.csv

Rows are sorted, and each sample appears once. A spreadsheet holds 1,048,575 rows below its header:
use --every or --split-rows for more. Memory does not grow with the range.";

/// Write samples as CSV, JSON Lines, Arrow or Parquet
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    root: RootArg,

    /// One row for each time, and one column for each channel
    #[arg(long)]
    wide: bool,

    /// Count, min, max, mean and RMS for each stretch of this length, as in 100ms, 1s or 10m
    #[arg(long, value_name = "D", value_parser = bucket_length)]
    every: Option<Duration>,

    /// Volts instead of calibrated values, with --wide or --every
    #[arg(long)]
    raw: bool,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    select: SelectArgs,

    #[command(flatten)]
    remote: RemoteArgs,
}

/// How an export went, apart from errors.
struct Exported {
    written: Written,
    skipped_files: bool,
    missing_channels: Vec<Channel>,
    nan_channels: Vec<Channel>,
}

impl Exported {
    /// Names each channel that was left out. Skipped files have been named already.
    fn report(self) -> Outcome {
        let Written { rows, channels_without_column } = &self.written;
        let mut is_any_left_out = false;
        let mut left_out = |channel: &Channel, why: &str| {
            tracing::warn!("{channel} {why}");
            is_any_left_out = true;
        };
        for channel in &self.missing_channels {
            left_out(channel, "has no samples in that range");
        }
        for channel in &self.nan_channels {
            left_out(channel, "has only NaN in that range, which --every leaves out");
        }
        for channel in channels_without_column {
            left_out(channel, "has no column, as its samples came after the header; export again");
        }
        if *rows == 0 && !is_any_left_out {
            tracing::warn!("the selection holds no samples; `avdaq ls` shows what there is");
        }
        Outcome::attention_if(*rows == 0 || is_any_left_out || self.skipped_files)
    }
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        if self.raw && !self.wide && self.every.is_none() {
            return Err(usage("--raw goes with --wide or --every; plain rows have both values"));
        }
        let every = self.every.map(|every| every.as_nanos() as Nanos);
        let shape = Shape { wide: self.wide, every, raw: self.raw };
        let style = self.output.style(self.select.tz.clone())?;
        let exported = match self.remote.server()? {
            Some(server) => {
                let query = Query { selection: self.select.selection()?, shape };
                self.remote.export(&server, query, &style, &self.output)?
            }
            None => self.local(shape, &style)?,
        };
        Ok(exported.report())
    }

    fn local(&self, shape: Shape, style: &Style) -> anyhow::Result<Exported> {
        let archive = self.root.open()?;
        let query = Query { selection: self.select.selection_of_one_asset(&archive)?, shape };
        let mut destination = Destination::new(&self.output, style)?;
        let outline = match style.time {
            TimeStyle::Elapsed => Outline::of(&archive, &query)?,
            _ if style.needs_outline(shape) => Outline::without_origin(&archive, &query)?,
            _ => Outline::default(),
        };

        let (mut source, bar) = (Source::new(&archive, &query)?, Bar::percent("exporting"));
        let blocks = std::iter::from_fn(|| {
            bar.set(source.permille(), 1000);
            source.next()
        });
        let written = export::write_local(blocks, shape, &outline, style, &mut destination)?;
        destination.finish(written.rows);
        Ok(Exported {
            written,
            skipped_files: !source.skipped.is_empty(),
            missing_channels: source.missing_channels(),
            nan_channels: source.nan_channels(),
        })
    }
}

fn bucket_length(text: &str) -> anyhow::Result<Duration> {
    let length = parse_duration(text)?;
    anyhow::ensure!(!length.is_zero(), "a bucket must be longer than zero");
    Ok(length)
}
