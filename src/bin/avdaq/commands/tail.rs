//! `avdaq tail`

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::Ordering;

use anyhow::Context;
use avdaq::internal::archive::frames::{Frame, FrameError, FrameReader};
use avdaq::internal::export::CsvRows;
use avdaq::internal::model::{Batch, Channel, Channels};
use avdaq::internal::record::jetstream::{Live, Request};

use crate::args::nats::{NatsArgs, runtime};
use crate::args::source::SourceArgs;
use crate::console::Stdout;
use crate::outcome::{Outcome, usage};
use crate::signals;

const EXAMPLES: &str = "\
Examples:
  avdaq stream --device sim | avdaq tail --channels 0 --count 5
  avdaq tail --nats --config box.json --channels 8

It prints the columns of `avdaq export`, read by read. With --nats it shows what is published from
now on, and leaves nothing behind on the server.";

/// Print live samples as CSV, from a pipe or from NATS
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Stop after this many rows
    #[arg(long, short = 'n', value_name = "N")]
    count: Option<u64>,

    #[command(flatten)]
    source: SourceArgs,

    #[command(flatten)]
    nats: NatsArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let printer = Printer {
            out: Stdout::new()?,
            csv: CsvRows::default(),
            channels: self.source.channels.as_ref().map(Channels::sorted),
            rows_left: self.count.unwrap_or(u64::MAX),
        };
        match self.source.request(&self.nats)? {
            Some(request) => from_nats(&request, printer),
            None => from_stdin(printer),
        }
    }
}

fn from_stdin(mut printer: Printer) -> anyhow::Result<Outcome> {
    if io::stdin().is_terminal() {
        return Err(usage("pipe `avdaq stream` or `avdaq import` into it, or give --nats"));
    }
    printer.header()?;
    let (mut frames, mut outcome) = (FrameReader::new(io::stdin()), Outcome::Done);
    while printer.rows_left > 0 {
        match frames.next() {
            Some(Ok(frame)) => printer.frame(&frame)?,
            Some(Err(FrameError::Io(error))) => return Err(error).context("cannot read stdin"),
            Some(Err(skipped)) => {
                tracing::warn!("stdin: {skipped}");
                outcome = Outcome::NeedsAttention;
            }
            None => break,
        }
    }
    Ok(outcome)
}

fn from_nats(request: &Request, mut printer: Printer) -> anyhow::Result<Outcome> {
    let runtime = runtime()?;
    let mut live = Live::subscribe(request, runtime.handle())?;
    let stop = signals::stop_flag()?;
    printer.header()?;
    while printer.rows_left > 0 && !stop.load(Ordering::Relaxed) {
        live.receive().map_or(Ok(()), |frame| printer.frame(&frame))?;
    }
    Ok(Outcome::attention_if(live.skipped() > 0))
}

struct Printer {
    out: Stdout,
    csv: CsvRows,
    channels: Option<BTreeSet<Channel>>,
    rows_left: u64,
}

impl Printer {
    fn header(&mut self) -> io::Result<()> {
        self.out.write_all(self.csv.header())
    }

    fn frame(&mut self, Frame { label, scans }: &Frame) -> io::Result<()> {
        let (channel, mut text) = (label.channel.channel, Vec::new());
        if self.channels.as_ref().is_some_and(|wanted| !wanted.contains(&channel)) {
            return Ok(());
        }
        for scan in scans {
            let rows = self.rows_left.min(scan.values.len() as u64);
            let samples = scan.samples().take_front(rows as usize);
            self.csv.push(
                channel,
                Batch { samples, calibration: label.calibration.clone() },
                &mut text,
            );
            self.rows_left -= rows;
        }
        self.out.write_all(&text)
    }
}
