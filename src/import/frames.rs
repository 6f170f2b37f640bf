//! Samples to frames, encoded on another core while the next rows are read.

use std::io::Write;
use std::mem::take;
use std::sync::Arc;

use super::options::ImportOptions;
use super::problems::ImportError;
use super::report::ImportReport;
use crate::archive::frames::FrameEncoder;
use crate::model::{Calibration, Channel, Label, Nanos, SECOND, Scan};
use crate::parallel::Task;

/// Even with a scan for each sample, a frame of this many stays far below the largest allowed.
const SAMPLES_HELD: usize = 32 << 10;

/// A list of samples for every channel number.
type ChannelRows = Vec<Vec<(Nanos, f64)>>;

pub struct FrameBatcher {
    tracks: ChannelRows,
    held: usize,
    used: bool,
    /// Busy with the samples that were held before. `None` only after a failed write.
    encoding: Option<Task<FrameOutput>>,
}

struct FrameOutput {
    /// For every channel number, its label and the sequence number of its next scan.
    channels: Vec<(Label, u64)>,
    frames: FrameEncoder,
    bytes: Vec<u8>,
}

impl FrameBatcher {
    pub fn new(ImportOptions { config, unit, .. }: &ImportOptions) -> Self {
        let as_stated = unit
            .is_some()
            .then(|| Arc::new(Calibration { unit: unit.clone(), ..Calibration::default() }));
        let label = |number| {
            let label = config.label(Channel(number));
            Label { calibration: as_stated.clone().unwrap_or(label.calibration), ..label }
        };
        let channels: Vec<_> = (0..=u8::MAX).map(|number| (label(number), 0)).collect();
        let tracks = vec![Vec::new(); channels.len()];
        let idle = FrameOutput { channels, frames: FrameEncoder::default(), bytes: Vec::new() };
        Self { tracks, held: 0, used: false, encoding: Some(Task::spawn(|| idle)) }
    }

    #[inline]
    pub fn push(&mut self, channel: Channel, time: Nanos, volts: f64) {
        self.tracks[usize::from(channel.0)].push((time, volts));
        (self.held, self.used) = (self.held + 1, true);
    }

    pub fn is_full(&self) -> bool {
        self.held >= SAMPLES_HELD
    }

    /// Whether it has never been given a sample.
    pub fn is_unused(&self) -> bool {
        !self.used
    }

    /// Writes the frames that were being encoded, and starts on the samples held now.
    pub fn pass_on(
        &mut self,
        output: &mut impl Write,
        report: &mut ImportReport,
    ) -> Result<(), ImportError> {
        let Some(encoder) = self.encoding.take().map(Task::join) else { return Ok(()) };
        output.write_all(&encoder.bytes).map_err(ImportError::Write)?;
        for (number, samples) in (0..=u8::MAX).zip(&mut self.tracks) {
            // The archiver starts a part whenever time leaves its window, in either direction.
            samples.sort_by_key(|&(time, _)| time);
            report.count(Channel(number), samples);
        }
        let tracks = self.tracks.iter_mut().map(take).collect();
        (self.held, self.encoding) = (0, Some(Task::spawn(|| encoder.encode(tracks))));
        Ok(())
    }

    /// Writes every sample that it was given.
    pub fn finish(
        &mut self,
        output: &mut impl Write,
        report: &mut ImportReport,
    ) -> Result<(), ImportError> {
        self.pass_on(output, report)?;
        self.pass_on(output, report)
    }
}

impl FrameOutput {
    /// Leaves in `bytes` a frame for each channel that has samples.
    fn encode(mut self, tracks: ChannelRows) -> Self {
        self.bytes.clear();
        for ((label, sequence), samples) in self.channels.iter_mut().zip(tracks) {
            let scans = cut(&samples, *sequence);
            *sequence += scans.len() as u64;
            if !scans.is_empty() {
                self.frames.encode(label, &scans, &mut self.bytes);
            }
        }
        self
    }
}

/// Cuts sorted samples into evenly spaced scans, numbered from `sequence`.
fn cut(mut samples: &[(Nanos, f64)], sequence: u64) -> Vec<Scan> {
    let (mut scans, mut interval) = (Vec::new(), SECOND);
    while let Some(&(first, _)) = samples.first() {
        if let Some(&(second, _)) = samples.get(1).filter(|&&(second, _)| second > first) {
            interval = second - first;
        }
        let even = samples.windows(2).take_while(|pair| pair[1].0 - pair[0].0 == interval).count();
        let (run, rest) = samples.split_at(even + 1);
        scans.push(Scan {
            first,
            interval,
            rate_hz: SECOND as f64 / interval as f64,
            sequence: sequence + scans.len() as u64,
            values: run.iter().map(|&(_, volts)| volts).collect(),
        });
        samples = rest;
    }
    scans
}
