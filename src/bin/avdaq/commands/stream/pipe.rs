//! Reads as frames on stdout.

use std::fs::File;
use std::io::{self, Write};

use anyhow::Context;
use avdaq::internal::archive::frames::FrameEncoder;
use avdaq::internal::model::{Config, Label, Scan};
use avdaq::internal::record::sampler::Sink;

use crate::console::Stdout;

/// What a pipe holds.
const BLOCK_BYTES: usize = 64 << 10;

pub struct Pipe {
    stdout: File,
    /// Whether each read is passed on at once.
    live: bool,
    labels: Vec<Label>,
    encoder: FrameEncoder,
    frames: Vec<u8>,
}

impl Pipe {
    pub fn new(live: bool) -> anyhow::Result<Self> {
        // The plain file, because here a reader that has gone is a failure.
        let stdout = Stdout::binary("pipe it into `avdaq archive` or `avdaq tail`, or add --nats")?;
        let (labels, encoder, frames) = Default::default();
        Ok(Self { stdout: stdout.into_file(), live, labels, encoder, frames })
    }
}

impl Sink for Pipe {
    type Error = anyhow::Error;

    fn configure(&mut self, config: &Config, _: &Config) -> anyhow::Result<()> {
        self.labels = config.labels();
        Ok(())
    }

    fn push(&mut self, scans: &[Scan]) -> anyhow::Result<()> {
        for (label, scan) in self.labels.iter().zip(scans) {
            self.encoder.encode(label, std::slice::from_ref(scan), &mut self.frames);
        }
        if self.live || self.frames.len() >= BLOCK_BYTES { self.rest() } else { Ok(()) }
    }

    fn rest(&mut self) -> anyhow::Result<()> {
        let written = self.stdout.write_all(&self.frames);
        self.frames.clear();
        let closed = written.as_ref().is_err_and(|e| e.kind() == io::ErrorKind::BrokenPipe);
        written.context(match closed {
            true => "recording stopped, because the reader of stdout has gone",
            false => "recording stopped, because stdout cannot be written",
        })
    }
}
