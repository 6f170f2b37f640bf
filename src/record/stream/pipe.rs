//! Reads as frames in a pipe.

use std::io::{ErrorKind, Write};

use super::error::StreamError;
use crate::archive::frames::FrameEncoder;
use crate::model::{Config, Label, Scan};
use crate::record::sampler::Sink;

/// What a pipe holds.
const BLOCK_BYTES: usize = 64 << 10;

pub struct PipeSink<W> {
    out: W,
    /// Whether each read is passed on at once.
    is_live: bool,
    labels: Vec<Label>,
    encoder: FrameEncoder,
    frames: Vec<u8>,
}

impl<W: Write> PipeSink<W> {
    pub fn new(out: W, is_live: bool) -> Self {
        let encoder = FrameEncoder::default();
        Self { out, is_live, labels: Vec::new(), encoder, frames: Vec::new() }
    }
}

impl<W: Write> Sink for PipeSink<W> {
    type Error = StreamError;

    fn configure(&mut self, config: &Config) {
        self.labels = config.labels();
    }

    fn push(&mut self, scans: &[Scan]) -> Result<(), StreamError> {
        for (label, scan) in self.labels.iter().zip(scans) {
            self.encoder.encode(label, std::slice::from_ref(scan), &mut self.frames);
        }
        if self.is_live || self.frames.len() >= BLOCK_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), StreamError> {
        let written = self.out.write_all(&self.frames);
        self.frames.clear();
        written.map_err(|error| match error.kind() {
            ErrorKind::BrokenPipe => StreamError::ReaderGone(error),
            _ => StreamError::Output(error),
        })
    }
}
