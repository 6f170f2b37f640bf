//! `avdaq ls`

use std::collections::BTreeSet;

use avdaq::internal::inspect::ls::{self, Grouping, PartGroup};
use avdaq::internal::model::{Asset, Channel, Day, Rfc3339};
use bytesize::ByteSize;
use indicatif::HumanCount;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::args::select::{RootArg, SelectArgs};
use crate::console::listing::{Listing, or_dash, warn_of_absent};
use crate::console::{Bar, counted};
use crate::outcome::Outcome;

const AFTER_HELP: &str = "\
Only footers are read. A part that reaches into the range is counted whole, and its rows are as \
stored, copies included. Days are those of the folders, in UTC.

Examples:
  avdaq ls
  avdaq ls --by day --last 7d
  avdaq ls --by file --channels 8 --start 2026-09-23 --end 2026-09-23 --json";

/// Show what the archive holds
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    #[command(flatten)]
    root: RootArg,

    /// What gets a row
    #[arg(long, value_name = "WHAT", default_value = "channel")]
    by: By,

    /// Print JSON Lines instead of a table
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    select: SelectArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum By {
    Channel,
    Day,
    File,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let selection = self.select.selection()?;
        let folders = self.root.open()?.folders_to_read(&selection)?;
        // An empty heading over empty cells takes no room in the last column.
        let (grouping, last_heading) = match self.by {
            By::Channel => (Grouping::Channel, ""),
            By::Day => (Grouping::Day, "day"),
            By::File => (Grouping::File, "path"),
        };
        let headings = [
            ">asset",
            "channel",
            "first",
            "last",
            ">rows",
            ">files",
            ">size",
            ">rate",
            "unit",
            last_heading,
        ];
        let mut listing = Listing::new(headings, self.json)?;
        let (mut found, mut rows, mut files, mut bytes) = (BTreeSet::new(), 0, 0, 0);

        let bar = Bar::percent("listing");
        let progress = |done, total| bar.set(done, total);
        let skipped = ls::list(&folders, selection.range, grouping, &progress, |held| {
            found.extend((held.rows > 0).then_some(held.channel.channel));
            (rows, files, bytes) = (rows + held.rows, files + held.files, bytes + held.bytes);
            listing.push(Row::of(held, &self.select.tz), Row::cells)
        })?;
        drop(bar);
        listing.flush()?;

        let (rows, files) = (counted(rows, "row"), counted(files, "file"));
        tracing::info!("{rows} in {files}, {}", ByteSize(bytes).display().si());
        Ok(Outcome::attention_if(warn_of_absent(&selection, &found) || !skipped.is_empty()))
    }
}

#[derive(Serialize)]
struct Row {
    asset: Asset,
    channel: Channel,
    first: Option<String>,
    last: Option<String>,
    rows: u64,
    files: u64,
    bytes: u64,
    rate_hz: Option<f64>,
    unit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    day: Option<Day>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
}

impl Row {
    fn of(held: PartGroup, zone: &TimeZone) -> Self {
        Self {
            asset: held.channel.asset,
            channel: held.channel.channel,
            first: held.span.map(|span| Rfc3339(span.start).in_zone(zone)),
            last: held.span.map(|span| Rfc3339(span.end - 1).in_zone(zone)),
            rows: held.rows,
            files: held.files,
            bytes: held.bytes,
            rate_hz: held.rate_hz(),
            unit: held.unit,
            day: held.day,
            path: held.path.map(|path| path.display().to_string()),
        }
    }

    fn cells(self) -> [String; 10] {
        [
            self.asset.0.to_string(),
            self.channel.to_string(),
            or_dash(self.first),
            or_dash(self.last),
            HumanCount(self.rows).to_string(),
            HumanCount(self.files).to_string(),
            ByteSize(self.bytes).display().si().to_string(),
            or_dash(self.rate_hz.map(|rate| format!("{rate} Hz"))),
            or_dash(self.unit),
            self.path.or(self.day.map(|day| day.to_string())).unwrap_or_default(),
        ]
    }
}
