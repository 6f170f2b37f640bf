//! The open window on disk: `.avdaq/journal/asset001-ch08.frames`, in the frames of the pipe.
//!
//! Storing is idempotent, so a journal may well hold rows that are in a part already.

use std::fs::File;
use std::io::ErrorKind;
use std::path::PathBuf;

use super::Recorded;
use crate::archive::Archive;
use crate::archive::layout::{channels_with_state, state_name};
use crate::archive::record::{ChannelWriter, Windows};
use crate::durable::{AtPath, DiskFile, IoError};
use crate::model::{ChannelId, Label, Samples, Scan, now};
use crate::transport::wire::{BadFrame, FrameEncoder, FrameError, FrameReader};

const FOLDER: &str = "journal";
const EXTENSION: &str = "frames";
const ROWS_PER_FRAME: usize = 1 << 15;

fn path_of(archive: &Archive, channel: ChannelId) -> PathBuf {
    archive.state_path(FOLDER).join(state_name(channel)).with_extension(EXTENSION)
}

/// Only for the holder of the channel's lock.
pub(super) struct Journal {
    archive: Archive,
    path: PathBuf,
    /// The file, and how many rows of the open window it holds. `None` if it is to be written
    /// anew: for another window, or because a failure has left its end in doubt.
    current: Option<(DiskFile, usize)>,
    encoder: FrameEncoder,
}

impl Journal {
    pub fn new(archive: &Archive, channel: ChannelId) -> Self {
        let (archive, path) = (archive.clone(), path_of(archive, channel));
        Self { archive, path, current: None, encoder: FrameEncoder::default() }
    }

    /// How many rows of the open window are safe.
    pub fn rows(&self) -> usize {
        self.current.as_ref().map_or(0, |(_, rows)| *rows)
    }

    /// Says that all it holds has been stored.
    pub fn begin_window(&mut self) {
        self.current = None;
    }

    /// Makes `fresh`, the rows after [`Self::rows`], safe. The window then has `rows` in all.
    pub fn extend(&mut self, label: &Label, fresh: &Samples, rows: usize) -> Result<(), IoError> {
        if fresh.is_empty() {
            return Ok(());
        }
        let disk = self.archive.disk();
        let mut frames = frames(&mut self.encoder, label, fresh);
        let file = match self.current.take() {
            Some((mut file, _)) => {
                frames.try_for_each(|frame| file.append(&frame))?;
                file.sync().map(|()| file)?
            }
            None => {
                self.archive.state_dir(FOLDER)?;
                let mut staged = disk.stage_beside(&self.path)?;
                frames.try_for_each(|frame| staged.append(&frame))?;
                staged.publish(&self.path)?;
                disk.append(&self.path)?
            }
        };
        self.current = Some((file, rows));
        Ok(())
    }

    pub fn remove(self) -> Result<(), IoError> {
        self.archive.disk().remove(&self.path)
    }
}

fn frames(
    encoder: &mut FrameEncoder,
    label: &Label,
    samples: &Samples,
) -> impl Iterator<Item = Vec<u8>> {
    samples.chunks(ROWS_PER_FRAME).map(|rows| {
        let mut frame = Vec::new();
        encoder.encode(label, &scans(&rows), &mut frame);
        frame
    })
}

fn scans(samples: &Samples) -> Vec<Scan> {
    let mut values = samples.values().iter();
    // Unequal values at one time make a run with no step, which a scan cannot hold.
    let stretches = samples.runs().flat_map(|run| {
        let (scans, count) = if run.step > 0 { (1, run.count) } else { (run.count, 1) };
        std::iter::repeat_n((run.first, run.step.max(1), count), scans)
    });
    let scan = |(first, interval, count)| Scan {
        first,
        interval,
        rate_hz: 1e9 / interval as f64,
        sequence: 0,
        values: values.by_ref().take(count).collect(),
    };
    stretches.map(scan).collect()
}

/// Turns into parts the journal of every channel that no one is recording.
pub fn recover_journals(archive: &Archive) -> Result<Recorded, IoError> {
    let mut recovered = Recorded::default();
    for channel in channels_with_state(&archive.state_path(FOLDER), EXTENSION)? {
        ChannelWriter::borrow(archive, channel, |writer| replay(archive, writer, &mut recovered))?;
    }
    Ok(recovered)
}

/// Stores what the journal of `writer`'s channel holds, if there is one, and removes it.
pub(super) fn replay(
    archive: &Archive,
    writer: &mut ChannelWriter,
    recorded: &mut Recorded,
) -> Result<(), IoError> {
    let (path, channel) = (path_of(archive, writer.channel()), writer.channel());
    let file = match File::open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        opened => opened.at("read", &path)?,
    };
    let (mut windows, mut damage) = (Windows::default(), None);
    let mut frames = FrameReader::new(file).peekable();
    while let Some(item) = frames.next() {
        match item {
            Ok(frame) => {
                let label = Label { channel, ..frame.label };
                frame.scans.iter().for_each(|scan| windows.push(&label, scan, 0));
            }
            Err(FrameError::Io(error)) => return Err(error).at("read", &path),
            // The first frame was synced before the file got its name. A later one can be torn.
            Err(FrameError::Skipped {
                offset: 1..,
                cause: BadFrame::CutOff | BadFrame::Checksum | BadFrame::NotAFrame,
                bytes,
            }) if frames.peek().is_none() => {
                tracing::info!("{}: skipped an unfinished write of {bytes} bytes", path.display());
            }
            Err(skipped) => damage = damage.or(Some(skipped)),
        }
    }

    windows.close_all();
    let before = recorded.stored.samples;
    for filled in windows.closed() {
        recorded.stored += writer.store(filled)?;
    }
    if let recovered @ 1.. = recorded.stored.samples - before {
        tracing::info!("recovered {recovered} samples of {channel} from its journal");
    }
    let Some(damage) = damage else { return archive.disk().remove(&path) };
    let aside = path.with_extension(format!("damaged-{}", now() / 1_000_000));
    tracing::warn!("{}: {damage}; keeping it as {}", path.display(), aside.display());
    recorded.skipped += 1;
    archive.disk().rename(&path, &aside)
}
