//! `avdaq import`

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use avdaq::internal::import::{
    self, ColumnName, DateOrder, DecimalMark, ImportError, ImportOptions, ImportReport, TimeUnit,
    ValueColumn,
};
use avdaq::internal::model::{Channels, Config, Overrides, Rfc3339, TypedTime, Window, parse_zone};
use avdaq::{Asset, Channel};
use jiff::tz::TimeZone;

use crate::args::source::{rate, read_config};
use crate::console::{Bar, Stdout, counted};
use crate::explanation;
use crate::outcome::{Outcome, Usage, usage};

const AFTER_HELP: &str = "\
Without flags, the file has a column of times and a column of volts for each channel, headed like \
ch08 or AIN8, or is what `avdaq export` or `avdaq export --wide --raw` wrote. Times are dates such as \
\"2026-09-23 12:00:00.5\", Unix times or elapsed times. Commas, semicolons, tabs, spaces, decimal \
commas, quotes, title lines, gzip and zstd are all understood. For any other table of numbers, say \
which columns to read. COLUMN is a heading, or a position counted from 1. CHANNEL is a number, or a \
name in --config.

An empty cell is no sample. A broken line or cell is skipped and named (exit 3). What could be read \
in two ways ends the import (exit 1). A line can have 1 MiB and 512 columns, a file any length.

Parquet, Arrow and JSON Lines take the same flags. An export of raw values as Parquet or Arrow needs \
none, and brings its asset, names and calibrations back.

Examples:
  avdaq import 2026/*.parquet | avdaq archive
  avdaq import recording.csv.gz | avdaq archive
  avdaq import logger.dat --column Gauge=8 --unit µm/m --tz Europe/Berlin | avdaq archive
  avdaq import scope.csv --rate 2000 --start \"2026-09-23 12:00\" --column 2=0 | avdaq archive";

/// Turn tables in CSV, Parquet, Arrow or JSON Lines into frames for `avdaq archive`
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The recordings, each with its own header, or - for stdin
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The number of the monitored structure [default: 1, or an export's own]
    #[arg(long, value_name = "N")]
    asset: Option<Asset>,

    /// The channels of the value columns from left to right, as in 8,10-12 [default: their headings]
    #[arg(long, value_name = "LIST")]
    channels: Option<Channels>,

    /// Read only this column, into this channel, as in Gauge=8 or 3=8:kPa; repeat it for more
    #[arg(long, value_name = "COLUMN=CHANNEL[:UNIT]")]
    #[arg(conflicts_with = "channels", allow_hyphen_values = true)]
    column: Vec<String>,

    /// Make each column's heading the name of its channel
    #[arg(long)]
    names: bool,

    /// The column that holds the times
    #[arg(long, value_name = "COLUMN")]
    time_column: Option<ColumnName>,

    /// What numeric times count; s1904 is LabVIEW's and LabJack's seconds since 1904
    #[arg(long, value_name = "s|ms|us|ns|s1904")]
    time_unit: Option<TimeUnit>,

    /// Rows a second, from --start on; no column is read as time
    #[arg(long, value_name = "HZ", value_parser = rate, allow_negative_numbers = true)]
    #[arg(requires = "start", conflicts_with_all = ["time_column", "time_unit", "date_order"])]
    rate: Option<f64>,

    /// The unit that the values are already in; they are stored as they are [default: volts]
    #[arg(long, value_name = "UNIT", value_parser = unit)]
    unit: Option<String>,

    /// The time that elapsed times, or rows at --rate, count from
    #[arg(long, value_name = "T")]
    start: Option<TypedTime>,

    /// The zone of times that have no offset, as in Europe/Berlin, UTC-5 or local [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = parse_zone, allow_hyphen_values = true)]
    #[arg(env = "AVDAQ_TZ")]
    tz: Option<TimeZone>,

    /// How to read a date like 01/02/2026 or 01/02/26, where the file does not show it
    #[arg(long, value_name = "dmy|mdy|ymd")]
    date_order: Option<DateOrder>,

    /// The decimal mark, where the file does not show it
    #[arg(long, value_name = "point|comma")]
    decimal: Option<DecimalMark>,

    /// Seconds of one channel in one part [default: 300; an hour below 10 Hz, a day below 1 Hz]
    #[arg(long, value_name = "N")]
    rotate_secs: Option<Window>,

    /// A config document, for its asset, window length and calibrations
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let options = self.options()?;
        let mut output = Stdout::binary("pipe it into `avdaq archive` or `avdaq tail`")?;
        if let [only] = &self.files[..] {
            return self.import(only, &options, &mut output).map(Outcome::attention_if);
        }
        if self.start.is_some() {
            return Err(usage("--start is that of one recording; import each file on its own"));
        }
        let (mut failures, mut needs_attention) = (0, false);
        for file in &self.files {
            match self.import(file, &options, &mut output) {
                Ok(is_amiss) => needs_attention |= is_amiss,
                Err(error) if is_of_output(&error) || error.is::<Usage>() => return Err(error),
                Err(error) => {
                    explanation::log_error(&error);
                    failures += 1;
                }
            }
        }
        ensure!(failures == 0, "{failures} of {} files could not be imported", self.files.len());
        Ok(Outcome::attention_if(needs_attention))
    }

    /// Returns whether the file needs attention.
    fn import(
        &self,
        path: &Path,
        options: &ImportOptions,
        output: &mut Stdout,
    ) -> anyhow::Result<bool> {
        let (name, imported) = if path == "-" {
            if io::stdin().is_terminal() {
                return Err(usage("stdin is a terminal; name a file, or pipe one in"));
            }
            ("stdin".into(), import::import(io::stdin().lock(), options, output))
        } else {
            let name = path.display().to_string();
            let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
            let bar = Bar::percent("importing");
            (name, import::import_file(file, options, output, &|done, all| bar.set(done, all)))
        };
        let report = imported.map_err(|error| match error {
            ImportError::Write(_) => error.into(),
            error => anyhow::Error::new(error).context(format!("cannot import {name}")),
        })?;
        self.summarise(&name, &report);
        Ok(report.needs_attention())
    }

    fn options(&self) -> anyhow::Result<ImportOptions> {
        let any_channel: Vec<_> = (0..=u8::MAX).map(Channel).collect();
        let config = self.config.as_deref().map(|path| read_config(path, &any_channel));
        let config = config.transpose()?.unwrap_or_default();
        let flags = Overrides { asset: self.asset, window: self.rotate_secs, ..<_>::default() };
        let zone = self.tz.clone().unwrap_or(TimeZone::UTC);
        let start = self.start.map(|start| start.first(&zone)).transpose();
        Ok(ImportOptions {
            columns: self.columns(&config)?,
            config: flags.apply(config),
            asset: self.asset,
            keeps_window: self.rotate_secs.is_some(),
            channels: self.channels.clone(),
            names: self.names,
            time_column: self.time_column.clone(),
            time_unit: self.time_unit,
            rate_hz: self.rate,
            unit: self.unit.clone(),
            start: start.map_err(|cause| usage(format!("--start: {cause}")))?,
            zone: self.tz.clone(),
            date_order: self.date_order,
            decimal_mark: self.decimal,
        })
    }

    fn columns(&self, config: &Config) -> anyhow::Result<Vec<ValueColumn>> {
        let mut channels = BTreeSet::new();
        let parse = |text: &String| match ValueColumn::parse(text, config) {
            Ok(value) if channels.insert(value.channel) => Ok(value),
            Ok(twice) => {
                Err(usage(format!("--column: two columns cannot both be {}", twice.channel)))
            }
            Err(cause) => Err(usage(format!("--column {text}: {cause}"))),
        };
        self.column.iter().map(parse).collect()
    }

    fn summarise(&self, name: &str, report: &ImportReport) {
        for problem in &report.problems {
            tracing::warn!("{name}, {problem}; skipped it");
        }
        if let unnamed @ 1.. = report.skipped - report.problems.len() as u64 {
            tracing::warn!("{name}: skipped {unnamed} more broken lines or cells");
        }
        if !report.ignored_columns.is_empty() {
            let columns = report.ignored_columns.join(", ");
            tracing::info!("left out {columns}; --column chooses the columns to read");
        }
        if let Some(line) = report.unended_line {
            tracing::warn!(
                "{name}, line {line}: it has no line end, so its last number may be cut short; stored it"
            );
        }
        for line in &report.moved_lines {
            tracing::warn!(
                "{name}, line {line}: an earlier row has the same time; stored it a nanosecond after that"
            );
        }
        if let unnamed @ 1.. = report.moved_rows - report.moved_lines.len() as u64 {
            tracing::warn!(
                "{name}: so were {unnamed} more rows; if all are evenly spaced, give --rate"
            );
        }
        for replaced in &report.replaced_units {
            tracing::warn!(
                "{name} gives the unit as {replaced}; stored the values unchanged in yours"
            );
        }
        for channel in &report.replaced_calibrations {
            tracing::warn!("your unit takes the place of the config's calibration for {channel}");
        }
        if let Some(words) = &report.overruled_zone {
            tracing::warn!("{name} says {words}, but its times were read in --tz or $AVDAQ_TZ");
        }
        if report.overloads > 0 {
            let marks = counted(report.overloads, "mark");
            tracing::warn!("{name} has {marks} for a reading out of range; stored as NaN");
        }
        if let Some(column) = &report.guessed_clock {
            tracing::warn!(
                "{column} was read as elapsed seconds, since its numbers rise; confirm that with \
                 --time-column, or give --rate if it holds readings"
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
                 give --rate, or have a spreadsheet that saved it show seconds and fractions"
            );
        } else if report.repeated_times > 0 {
            tracing::info!("{repeats} had the time of the one before");
        }
        if let Some(rate_hz) = report.rate_before_rounding_hz {
            tracing::warn!(
                "{name}: its times seem rounded from about {rate_hz:.0} Hz, but will read as \
                 1000 Hz with gaps; if the rows are evenly spaced, give --rate and --start"
            );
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

fn is_of_output(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(ImportError::Write(_)))
}

fn unit(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|unit| !unit.is_empty()).ok_or("give a unit, such as kPa")
}
