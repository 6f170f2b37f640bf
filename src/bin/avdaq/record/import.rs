//! `avdaq import`

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use anyhow::Context;
use avdaq::internal::acquire::import::{
    self, DateOrder, DecimalMark, ImportError, Options, Report,
};
use avdaq::internal::model::{Asset, Channels, Overrides, Rfc3339, TypedTime, Window, parse_zone};
use jiff::tz::TimeZone;

use crate::args::source::read_config;
use crate::console::{Bar, Stdout, counted};
use crate::outcome::{Outcome, usage};

const AFTER_HELP: &str = "\
The file has a column of times and a column of volts for each channel, headed like ch08 or AIN8, or \
is what `avdaq export` or `avdaq export --wide --raw` wrote. Times are RFC 3339, dates such as \
\"2026-09-23 12:00:00.5\", Unix seconds to nanoseconds, or elapsed seconds. Commas, semicolons, tabs, \
decimal commas, quotes, title lines, gzip and zstd are all understood, and so are the files of \
LJLogM, LJStreamM, Campbell loggers (TOA5) and LabVIEW (.lvm).

An empty cell is no sample. A broken line or cell is skipped and named (exit 3). What could be read \
in two ways ends the import (exit 1). A line can have 1 MiB and 512 columns, a file any length.

Examples:
  avdaq import recording.csv.gz | avdaq archive
  avdaq import logger.csv --channels 8,9 --tz Europe/Berlin | avdaq archive
  avdaq import scope.csv --start \"2026-09-23 12:00\" --config box.json | avdaq archive";

/// Turn a CSV recording in volts into frames for `avdaq archive`
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The recording, or - for stdin
    file: PathBuf,

    /// The number of the monitored structure [default: 1]
    #[arg(long, value_name = "N")]
    asset: Option<Asset>,

    /// The channels of the value columns from left to right, as in 8,10-12 [default: their headings]
    #[arg(long, value_name = "LIST")]
    channels: Option<Channels>,

    /// The time that a column of elapsed seconds counts from
    #[arg(long, value_name = "T")]
    start: Option<TypedTime>,

    /// The zone of times that have no offset, as in Europe/Berlin, -05:00 or local [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = parse_zone, allow_hyphen_values = true)]
    tz: Option<TimeZone>,

    /// How to read a date like 01/02/2026, where the file does not show it
    #[arg(long, value_name = "dmy|mdy")]
    date_order: Option<DateOrder>,

    /// The decimal mark, where the file does not show it
    #[arg(long, value_name = "point|comma")]
    decimal: Option<DecimalMark>,

    /// Seconds of one channel in one part [default: 300]
    #[arg(long, value_name = "N")]
    rotate_secs: Option<Window>,

    /// A config document, for its asset, window length and calibrations
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let options = self.options()?;
        let output = Stdout::binary("pipe it into `avdaq archive` or `avdaq tail`")?;
        let (name, input) = self.open()?;
        let report = import::import(input, &options, output).map_err(|error| match error {
            ImportError::Write(error) => error.into(),
            error => anyhow::Error::new(error).context(format!("cannot import {name}")),
        })?;
        self.summarise(&name, &report);
        Ok(Outcome::attention_if(report.skipped > 0 || report.times_look_cut()))
    }

    fn options(&self) -> anyhow::Result<Options> {
        let config = self.config.as_deref().map(read_config).transpose()?.unwrap_or_default();
        let flags = Overrides { asset: self.asset, window: self.rotate_secs, ..<_>::default() };
        let zone = self.tz.clone().unwrap_or(TimeZone::UTC);
        let start = self.start.map(|start| start.first(&zone)).transpose();
        Ok(Options {
            config: flags.apply(config),
            channels: self.channels.clone(),
            start: start.map_err(|cause| usage(format!("--start: {cause}")))?,
            zone,
            date_order: self.date_order,
            decimal_mark: self.decimal,
        })
    }

    fn open(&self) -> anyhow::Result<(String, Box<dyn Read>)> {
        if self.file == *"-" {
            if io::stdin().is_terminal() {
                return Err(usage("stdin is a terminal; name a file, or pipe one in"));
            }
            return Ok(("stdin".into(), Box::new(io::stdin().lock())));
        }
        let name = self.file.display().to_string();
        let file = File::open(&self.file).with_context(|| format!("cannot open {name}"))?;
        let total = file.metadata()?.len();
        Ok((name, Box::new(Shown { file, done: 0, total, bar: Bar::bytes("importing") })))
    }

    fn summarise(&self, name: &str, report: &Report) {
        for flaw in &report.flaws {
            tracing::warn!("{name}, {flaw}; skipped it");
        }
        if let unnamed @ 1.. = report.skipped - report.flaws.len() as u64 {
            tracing::warn!("{name}: skipped {unnamed} more broken lines or cells");
        }
        if !report.ignored_columns.is_empty() {
            let columns = report.ignored_columns.join(", ");
            tracing::info!(
                "left out {columns}; to import every column, number them with --channels"
            );
        }
        if report.used_zone && self.tz.is_none() {
            tracing::info!("took times without an offset as UTC; --tz names another zone");
        }
        if report.device_skips > 0 {
            let samples = counted(report.device_skips, "skipped sample");
            tracing::info!("took -9999 as the LabJack's mark for {samples}");
        }
        let repeats = counted(report.repeated_times, "sample");
        if report.times_look_cut() {
            tracing::warn!(
                "{name}: {repeats} had the time of the one before; \
                 have the spreadsheet show seconds and fractions, and save again"
            );
        } else if report.repeated_times > 0 {
            tracing::info!("{repeats} had the time of the one before");
        }
        let Some(span) = report.span else { return tracing::info!("{name} has no samples") };
        let channels: Vec<_> = report.samples.keys().map(ToString::to_string).collect();
        tracing::info!(
            "imported {} of {} from {} to {}",
            counted(report.samples.values().sum::<u64>(), "sample"),
            channels.join(", "),
            Rfc3339(span.start),
            Rfc3339(span.end - 1),
        );
    }
}

/// A file whose reading moves a progress bar.
struct Shown {
    file: File,
    done: u64,
    total: u64,
    bar: Bar,
}

impl Read for Shown {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.done += length as u64;
        self.bar.set(self.done, self.total);
        Ok(length)
    }
}
