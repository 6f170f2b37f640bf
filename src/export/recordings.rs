//! Raw samples with all that gives them meaning, part by part, so that another archive can hold them.
//!
//! A reader merges two recordings that overlap into one stream of rows. Here they are parted again.

use std::collections::VecDeque;
use std::io::Write;
use std::sync::Arc;

use crate::archive::frames::FrameEncoder;
use crate::archive::part::Part;
use crate::archive::read::{Reader, ReaderItem};
use crate::archive::{Error, Selection};
use crate::job::{Concern, Job, Share};
use crate::model::{ChannelId, Label, Nanos, Samples, SamplesBuilder, TimeRange, Window};

/// Another program's part can hold a whole day.
const MOST_HELD_ROWS: usize = 1 << 20;

/// The rows that one part gives to a selection. There is at least one.
pub struct PartRows {
    pub label: Label,
    pub samples: Samples,
}

/// The rows of the job's channels within `range`, channel by channel.
pub fn recordings<'a>(
    job: &Job<'a>,
    range: TimeRange,
) -> Result<impl Iterator<Item = Result<PartRows, Error>> + Send + use<'a>, Error> {
    let readers = job.archive.readers(&Selection { range, ..job.selection.clone() })?;
    let parting = |reader| Parting {
        job: job.clone(),
        reader,
        progress: job.monitor.add_share(),
        open: VecDeque::new(),
        reached: 0,
    };
    let channels: Vec<_> = readers.into_iter().map(parting).collect();
    Ok(job.results(Concern::Samples, channels.into_iter().flatten()))
}

/// Returns how many samples it wrote.
pub fn write_frames(
    parts: impl Iterator<Item = Result<PartRows, Error>>,
    out: &mut dyn Write,
) -> Result<u64, Error> {
    let (mut encoder, mut written) = (FrameEncoder::default(), 0);
    // The channel of the latest rows, where they end, and where all of its rows so far end.
    let mut latest = None::<(ChannelId, Nanos, Nanos)>;
    for part in parts {
        let PartRows { label, samples } = part?;
        let Some(span) = samples.span() else { continue };
        let earlier = latest.filter(|&(channel, ..)| channel == label.channel);
        let (_, previous_end, end) = earlier.unwrap_or((label.channel, 0, 0));
        let is_other_recording = span.start < end || previous_end < end;
        latest = Some((label.channel, span.end, end.max(span.end)));
        let mut frames = encoder.frames_of_recording(&label, &samples, is_other_recording);
        frames.try_for_each(|frame| out.write_all(&frame)).map_err(Error::output)?;
        written += samples.len() as u64;
    }
    Ok(written)
}

/// Collects one channel's rows by their part.
struct Parting<'a> {
    job: Job<'a>,
    reader: Reader,
    progress: Share<'a>,
    /// The parts that have given rows, in the order of their first.
    open: VecDeque<(Arc<Part>, SamplesBuilder)>,
    /// No rows before this time are to come.
    reached: Nanos,
}

impl Parting<'_> {
    fn add(&mut self, part: Arc<Part>, samples: &Samples) {
        self.progress.reach(self.reader.progress());
        if !samples.within(self.job.selection.range).is_empty() {
            self.job.found_samples_of(self.reader.channel().channel);
        }
        self.reached = samples.last().map_or(self.reached, |(time, _)| time);
        let known = self.open.iter().position(|(open, _)| Arc::ptr_eq(open, &part));
        let index = known.unwrap_or_else(|| {
            self.open.push_back((part, SamplesBuilder::default()));
            self.open.len() - 1
        });
        self.open[index].1.append(samples);
    }

    fn take_finished(&mut self) -> Option<PartRows> {
        let is_finished = |(part, rows): &(Arc<Part>, SamplesBuilder)| {
            rows.len() >= MOST_HELD_ROWS || part.span.is_none_or(|span| span.end <= self.reached)
        };
        let (part, rows) = self.open.remove(self.open.iter().position(is_finished)?)?;
        Some(PartRows { label: label_of(self.reader.channel(), &part), samples: rows.finish() })
    }
}

fn label_of(channel: ChannelId, part: &Part) -> Label {
    Label {
        channel,
        window: part.summary().and_then(|summary| summary.window).unwrap_or(Window::DEFAULT),
        calibration: Arc::clone(&part.calibration),
        sensor: Arc::clone(&part.sensor),
    }
}

impl Iterator for Parting<'_> {
    type Item = PartRows;

    fn next(&mut self) -> Option<PartRows> {
        loop {
            let finished = self.take_finished();
            if finished.is_some() || self.reached == Nanos::MAX {
                return finished;
            }
            match self.reader.next_item().map(|item| self.job.usable(item)) {
                Some(Some(ReaderItem::Rows(part, samples))) => self.add(part, &samples),
                Some(_) if self.job.monitor.is_stopped() => return None,
                Some(_) => {}
                None => self.reached = Nanos::MAX,
            }
        }
    }
}
