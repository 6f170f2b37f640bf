//! Live samples as CSV, from a pipe or from NATS.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use super::jetstream::LiveSubscription;
use crate::archive::frames::{Frame, FrameError, FrameReader};
use crate::export::CsvRows;
use crate::model::{Batch, Channel};

#[derive(Debug, thiserror::Error)]
pub enum TailError {
    #[error("cannot read stdin")]
    Input(#[source] io::Error),
    #[error(transparent)]
    Output(#[from] io::Error),
}

pub struct Tail<W> {
    out: W,
    csv: CsvRows,
    /// `None` for all.
    channels: Option<BTreeSet<Channel>>,
    rows_left: u64,
}

impl<W: Write> Tail<W> {
    pub fn new(out: W, channels: Option<BTreeSet<Channel>>, max_rows: Option<u64>) -> Self {
        Self { out, csv: CsvRows::default(), channels, rows_left: max_rows.unwrap_or(u64::MAX) }
    }

    /// Writes the samples in `input`. Returns how many stretches of it were skipped.
    pub fn follow_pipe(mut self, input: impl Read) -> Result<u64, TailError> {
        self.out.write_all(self.csv.header())?;
        let mut frames = FrameReader::new(input);
        let mut skipped = 0;
        while self.rows_left > 0 {
            match frames.next() {
                Some(Ok(frame)) => self.write(&frame)?,
                Some(Err(FrameError::Io(error))) => return Err(TailError::Input(error)),
                Some(Err(damage)) => {
                    tracing::warn!("stdin: {damage}");
                    skipped += 1;
                }
                None => break,
            }
        }
        Ok(skipped)
    }

    /// Writes what is published until `stop` is set. Returns how many messages were of no use.
    pub fn follow_nats(
        mut self,
        mut subscription: LiveSubscription,
        stop: &AtomicBool,
    ) -> Result<u64, TailError> {
        self.out.write_all(self.csv.header())?;
        while self.rows_left > 0 && !stop.load(Ordering::Relaxed) {
            if let Some(frame) = subscription.receive() {
                self.write(&frame)?;
            }
        }
        Ok(subscription.skipped())
    }

    fn write(&mut self, Frame { label, scans }: &Frame) -> io::Result<()> {
        let channel = label.channel.channel;
        if self.channels.as_ref().is_some_and(|wanted| !wanted.contains(&channel)) {
            return Ok(());
        }
        let mut text = Vec::new();
        for scan in scans {
            let rows = self.rows_left.min(scan.values.len() as u64);
            let samples = scan.samples().take_front(rows as usize);
            let batch = Batch::new(samples, label.calibration.clone());
            self.csv.push(channel, batch, &mut text);
            self.rows_left -= rows;
        }
        self.out.write_all(&text)
    }
}
