//! Samples to frames.

use std::io::Write;

use super::{ImportError, Report};
use crate::model::{Channel, Config, Label, Nanos, SECOND, Scan, TimeRange};
use crate::transport::wire::FrameEncoder;

/// Even with a scan for each sample, a frame of this many stays far below the largest allowed.
const SAMPLES_HELD: usize = 32 << 10;

pub struct Frames {
    /// One for every channel number.
    tracks: Vec<Track>,
    held: usize,
    written: bool,
    encoder: FrameEncoder,
    bytes: Vec<u8>,
}

struct Track {
    label: Label,
    samples: Vec<(Nanos, f64)>,
    sequence: u64,
}

impl Frames {
    pub fn new(config: &Config) -> Self {
        let track =
            |channel| Track { label: config.label(channel), samples: Vec::new(), sequence: 0 };
        Self {
            tracks: (0..=u8::MAX).map(Channel).map(track).collect(),
            held: 0,
            written: false,
            encoder: FrameEncoder::default(),
            bytes: Vec::new(),
        }
    }

    #[inline]
    pub fn push(&mut self, channel: Channel, time: Nanos, volts: f64) {
        self.tracks[usize::from(channel.0)].samples.push((time, volts));
        self.held += 1;
    }

    pub fn is_full(&self) -> bool {
        self.held >= SAMPLES_HELD
    }

    /// Whether it has never been given a sample.
    pub fn is_unused(&self) -> bool {
        self.held == 0 && !self.written
    }

    /// Writes a frame for each channel that has samples, and counts them in `report`.
    pub fn write(
        &mut self,
        output: &mut impl Write,
        report: &mut Report,
    ) -> Result<(), ImportError> {
        self.bytes.clear();
        for track in self.tracks.iter_mut().filter(|track| !track.samples.is_empty()) {
            let mut samples = std::mem::take(&mut track.samples);
            // The archiver starts a part whenever time leaves its window, in either direction.
            samples.sort_by_key(|&(time, _)| time);
            report.count(track.label.channel.channel, &samples);
            let scans = cut(&samples, track.sequence);
            track.sequence += scans.len() as u64;
            self.encoder.encode(&track.label, &scans, &mut self.bytes);
            self.written = true;
        }
        self.held = 0;
        output.write_all(&self.bytes).map_err(ImportError::Write)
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

impl Report {
    fn count(&mut self, channel: Channel, sorted: &[(Nanos, f64)]) {
        *self.samples.entry(channel).or_default() += sorted.len() as u64;
        self.repeated_times +=
            sorted.windows(2).filter(|pair| pair[0].0 == pair[1].0).count() as u64;
        let span = TimeRange::inclusive(sorted[0].0, sorted[sorted.len() - 1].0);
        self.span = Some(self.span.map_or(span, |before| before.union(span)));
    }
}
