//! A part whose footer has been read, and the pieces in which its rows are read.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use parquet::file::reader::ChunkReader;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::blocks::Blocks;
use super::decode::{self};
use super::fault::{Fault, PartError, catching_panics};
use super::footer::{Footer, MAX_ROWS, PartFormat, PartSummary};
use super::minutes::{MinuteSummary, StoredMinutes, is_worth_summarising};
use super::timing::PartTiming;
use crate::model::{
    Calibration, Digest, NEIGHBOURS, Nanos, Rate, Samples, Sensor, Setup, StepSummary, TimeRange,
    keeps_pace,
};
use crate::storage::{FileStat, LocalStorage, Storage};

/// What the footer of a part says. It holds no file open and takes little memory.
#[derive(Debug, Clone)]
pub struct Part {
    pub path: PathBuf,
    pub bytes: u64,
    /// As stored, copies included.
    pub rows: usize,
    /// From the earliest row to the latest; `None` if there are no rows.
    pub span: Option<TimeRange>,
    pub calibration: Arc<Calibration>,
    pub sensor: Arc<Sensor>,
    pub format: PartFormat,
    /// Whether avdaq 0.1.0 wrote it, with a column order that older readers refuse.
    pub has_total_order: bool,
    /// Whether it is no file yet. Its path is then that of a journal or a preview.
    pub is_open_window: bool,
    /// Key-value metadata other than the calibration and the summaries.
    pub other_metadata: Vec<(String, Option<String>)>,
    minutes: Option<StoredMinutes>,
    /// From the index: its [`PartTiming`].
    timing: Option<Box<RawValue>>,
    /// From the index: a sealed part with its last rows.
    recent_rows: Option<Bytes>,
    storage: Arc<dyn Storage>,
    stat: FileStat,
}

/// Some rows of a part, no more than [`MAX_ROWS`]. Only other writers' parts have several pieces.
#[derive(Debug, Clone)]
pub struct Piece {
    pub part: Arc<Part>,
    pub rows: Range<usize>,
    pub span: TimeRange,
}

impl Part {
    /// Opens a file on this machine.
    pub fn open(path: &Path) -> Result<Self, PartError> {
        Self::open_in(Arc::new(LocalStorage::default()), path)
    }

    /// Reads the footer, and checks it against its seal if it has one.
    pub fn open_in(storage: Arc<dyn Storage>, path: &Path) -> Result<Self, PartError> {
        catching_panics(path, || {
            // Opening a FIFO would wait for ever.
            if storage.stat(path)?.is_none() {
                return Err(Fault::NotParquet);
            }
            let file = storage.open(path)?;
            let stat = file.stat();
            let file = Blocks::new(file);
            let footer = Footer::read(&file)?;
            let span = match footer.stated_span() {
                Some(span) => Some(span),
                None => {
                    let spans = decode::spans(&Arc::new(file), &footer, usize::MAX);
                    spans.map_err(|fault| footer.unsupported_rows().unwrap_or(fault))?.pop()
                }
            };
            Ok(Self {
                path: path.to_owned(),
                bytes: stat.bytes,
                rows: footer.rows,
                span,
                calibration: Arc::new(footer.calibration()?),
                sensor: Arc::new(footer.sensor()),
                format: footer.format(),
                has_total_order: footer.seal.is_some() && footer.has_total_order(),
                is_open_window: false,
                other_metadata: footer.other_metadata(),
                minutes: footer.minutes(),
                timing: None,
                recent_rows: None,
                storage,
                stat,
            })
        })
    }

    /// Opens nothing. It lacks the minute summaries and most metadata, so it is not for rewriting.
    pub(in crate::archive) fn from_index(
        storage: Arc<dyn Storage>,
        path: &Path,
        stat: FileStat,
        facts: PartFacts,
        recent_rows: Option<Bytes>,
    ) -> Self {
        Self {
            path: path.to_owned(),
            bytes: stat.bytes,
            rows: facts.rows as usize,
            span: facts.span,
            calibration: facts.calibration,
            sensor: facts.sensor,
            format: facts.format,
            has_total_order: false,
            is_open_window: false,
            other_metadata: facts.metadata,
            minutes: None,
            timing: facts.timing,
            recent_rows,
            storage,
            stat,
        }
    }

    pub fn setup(&self) -> Setup {
        Setup { calibration: Arc::clone(&self.calibration), sensor: Arc::clone(&self.sensor) }
    }

    pub fn summary(&self) -> Option<&PartSummary> {
        match &self.format {
            PartFormat::Sealed(summary) => Some(summary),
            PartFormat::Compressed | PartFormat::Legacy => None,
        }
    }

    /// The summary of each minute in which it has rows, in order. Each call parses them.
    ///
    /// There are none in other writers' parts, in older, slow or tiny ones, and in those with an
    /// infinite value.
    pub fn minutes(&self) -> Option<Vec<MinuteSummary>> {
        self.minutes.as_ref()?.parse(self.rows, self.span?)
    }

    /// Whether writing it again would add minute summaries to its footer.
    pub fn lacks_minutes(&self) -> bool {
        self.minutes.is_none()
            && self.span.is_some_and(|span| is_worth_summarising(self.rows, span))
    }

    /// As far as the footer tells it. Another writer's gives only the mean step.
    pub fn rate(&self) -> Option<Rate> {
        let span = self.span.filter(|span| self.rows > 1 && span.length() >= self.rows as Nanos);
        let mean = |span: TimeRange| (span.length() - 1) as f64 / (self.rows - 1) as f64;
        self.steps().map_or(span.map(mean).map(Rate::of_interval), StepSummary::rough_rate)
    }

    /// Whether only its times can tell its rate, as where they are uneven and also have gaps.
    pub fn has_rough_rate(&self) -> bool {
        self.steps().is_some_and(|steps| steps.count > 0 && steps.rate().is_none())
    }

    fn steps(&self) -> Option<StepSummary> {
        let summary = self.summary()?;
        Some(StepSummary {
            count: self.rows.checked_sub(1)?,
            total: self.span?.length() - 1,
            shortest: summary.min_step_ns,
            median: summary.median_step_ns,
            longest: summary.max_step_ns,
        })
    }

    /// The part's step, if its summary rules out gaps and skipped samples.
    pub fn even_step(&self) -> Option<Nanos> {
        let summary = self.summary().filter(|_| self.rows > NEIGHBOURS)?;
        let steps = summary.min_step_ns..=summary.max_step_ns;
        let is_even = *steps.start() > 0
            && steps.contains(&summary.median_step_ns)
            && keeps_pace(*steps.end(), *steps.start());
        (is_even && summary.nan_count == 0).then_some(summary.median_step_ns)
    }

    /// Whether a time occurs twice in it. Another writer's footer does not tell.
    pub fn repeats_times(&self) -> Option<bool> {
        self.summary().map(|summary| summary.min_step_ns == 0 && self.rows > 1)
    }

    /// The value under one of the keys of [`Self::other_metadata`].
    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.other_metadata.iter().find(|(name, _)| name == key)?.1.as_deref()
    }

    /// The JSON under each key that begins with `prefix`, as far as it is a `T`.
    pub fn records<T: DeserializeOwned>(&self, prefix: &str) -> Vec<T> {
        let entries = self.other_metadata.iter().filter(|(key, _)| key.starts_with(prefix));
        entries.filter_map(|(_, json)| serde_json::from_str(json.as_ref()?).ok()).collect()
    }

    pub fn overlaps(&self, range: TimeRange) -> bool {
        self.span.is_some_and(|span| span.overlaps(range))
    }

    /// Whether its path still names the file that was opened.
    pub fn is_unchanged(&self) -> bool {
        self.storage.stat(&self.path).is_ok_and(|stat| stat == Some(self.stat))
    }

    /// The whole file, as it was when it was opened.
    pub fn content(&self) -> Result<Bytes, PartError> {
        catching_panics(&self.path, || Ok(self.reopen()?.get_bytes(0, self.bytes as usize)?))
    }

    /// The digest of [`Self::content`], if its server states one.
    pub fn stated_digest(&self) -> Option<Digest> {
        self.storage.stated_digest(&self.path)
    }

    pub fn stat(&self) -> FileStat {
        self.stat
    }

    /// The pieces, cut to five minutes at 2 kHz. With irregular times a row takes up to 20 bytes.
    pub fn slices(self: &Arc<Self>) -> Result<Vec<Piece>, PartError> {
        const ROWS: usize = 600_000;
        let slices = self.pieces()?.into_iter().flat_map(|piece| {
            let firsts = piece.rows.clone().step_by(ROWS);
            firsts.map(move |first| Piece {
                rows: first..piece.rows.end.min(first + ROWS),
                ..piece.clone()
            })
        });
        Ok(slices.collect())
    }

    /// Cuts it into pieces that fit in memory. That takes reading only above [`MAX_ROWS`].
    pub fn pieces(self: &Arc<Self>) -> Result<Vec<Piece>, PartError> {
        let piece = |rows, span| Piece { part: Arc::clone(self), rows, span };
        if self.rows <= MAX_ROWS {
            return Ok(Vec::from_iter(self.span.map(|span| piece(0..self.rows, span))));
        }
        const ROWS: usize = MAX_ROWS / 2;
        catching_panics(&self.path, || {
            let file = Arc::new(self.reopen()?);
            let spans = decode::spans(&file, &Footer::read(&*file)?, ROWS)?;
            let rows = (0..self.rows).step_by(ROWS).map(|row| row..self.rows.min(row + ROWS));
            Ok(rows.zip(spans).map(|(rows, span)| piece(rows, span)).collect())
        })
    }

    /// The last rows: at least those that [`recent`](crate::archive::recent) says are wanted.
    pub fn read_last_rows(self: &Arc<Self>) -> Result<Samples, PartError> {
        if let Some(Ok(rows)) = self.recent_rows.clone().map(decode) {
            return Ok(rows);
        }
        self.pieces()?.last().map_or(Ok(Samples::default()), Piece::read)
    }

    /// Roughly the memory that reading one of its pieces takes.
    pub(crate) fn weight(&self) -> usize {
        self.weight_of(self.rows.min(MAX_ROWS))
    }

    fn weight_of(&self, rows: usize) -> usize {
        let stored = (self.bytes as f64 * rows as f64 / self.rows.max(1) as f64) as usize;
        2 * rows + (2 * stored).min(14 * rows)
    }

    fn reopen(&self) -> Result<Blocks, Fault> {
        match self.storage.open(&self.path) {
            Ok(file) if file.stat() == self.stat => Ok(Blocks::new(file)),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Err(Fault::Changed),
        }
    }
}

impl Piece {
    /// Decodes its rows, sorted and each once, checking all that the file allows to check.
    pub fn read(&self) -> Result<Samples, PartError> {
        catching_panics(&self.part.path, || {
            let samples = match read_rows(self.part.reopen()?, Some(self.rows.clone())) {
                // Unlike a file, an object does not stay readable once it has been opened.
                Err(Fault::Io(_)) if self.part.reopen().is_err_and(is_changed) => {
                    Err(Fault::Changed)
                }
                read => read,
            }?;
            // Readers have planned by this span, and rows outside it would come out of order.
            if samples.span().is_some_and(|span| !self.span.covers(span)) {
                return Err(Fault::damaged("its times lie outside the range in its footer"));
            }
            Ok(samples)
        })
    }

    /// Like [`Self::read`], for a job that asks of a value only whether it is NaN.
    ///
    /// The index can often answer that, with 0 for the other values. Decoded rows get the same, so
    /// that copies are merged alike with the index and without.
    pub fn read_timing(&self) -> Result<Samples, PartError> {
        if let Some(samples) = self.indexed_timing() {
            return Ok(samples);
        }
        let samples = self.read()?;
        Ok(PartTiming::of(&samples).and_then(|it| it.samples(self.span)).unwrap_or(samples))
    }

    fn indexed_timing(&self) -> Option<Samples> {
        let timing: PartTiming = serde_json::from_str(self.part.timing.as_ref()?.get()).ok()?;
        timing.samples(self.span)
    }

    /// Roughly the memory that reading it takes.
    pub(crate) fn weight(&self) -> usize {
        self.part.weight_of(self.rows.len())
    }
}

fn is_changed(fault: Fault) -> bool {
    matches!(fault, Fault::Changed)
}

/// Decodes a whole part of up to [`MAX_ROWS`] rows from memory.
pub fn decode(content: Bytes) -> Result<Samples, Fault> {
    catching_panics(Path::new(""), || read_rows(content, None)).map_err(|error| error.fault)
}

fn read_rows<R: ChunkReader + 'static>(
    file: R,
    rows: Option<Range<usize>>,
) -> Result<Samples, Fault> {
    let footer = Footer::read(&file)?;
    footer.check_body(&file)?;
    let rows = rows.unwrap_or(0..footer.rows);
    if rows.len() > MAX_ROWS {
        return Err(Fault::Schema(format!("it has more than {MAX_ROWS} rows")));
    }
    decode::rows(&Arc::new(file), &footer, rows).map_err(|fault| match footer.seal {
        Some(_) => fault.despite_seal(),
        None => footer.unsupported_rows().unwrap_or(fault),
    })
}

/// What the index remembers of a [`Part`], so that it need not be opened.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PartFacts {
    pub rows: u32,
    pub span: Option<TimeRange>,
    pub calibration: Arc<Calibration>,
    pub sensor: Arc<Sensor>,
    pub format: PartFormat,
    /// Only the overlaps and the replaced calibrations.
    pub metadata: Vec<(String, Option<String>)>,
    /// A [`PartTiming`], which is parsed only when it is wanted.
    pub timing: Option<Box<RawValue>>,
}

impl PartFacts {
    /// Readers do arithmetic that relies on this.
    pub fn is_possible(&self) -> bool {
        let has_rows = |span: TimeRange| 0 <= span.start && !span.is_empty() && self.rows > 0;
        self.span.map_or(self.rows == 0, has_rows)
    }
}
