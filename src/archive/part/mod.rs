//! One Parquet file: what its footer says, and how its rows are read and written.

mod blocks;
pub(crate) mod column_order;
pub(crate) mod decode;
mod delta;
mod dictionary;
mod encode;
pub(crate) mod footer;
pub(crate) mod hybrid;
pub(crate) mod seal;
mod summary;
#[cfg(test)]
mod tests;

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::ChunkReader;

use blocks::Blocks;
pub use encode::{Description, Effort, encode};
use footer::Footer;
pub use summary::Summary;

use crate::model::{Calibration, ParseError, Samples, TimeRange};

/// The most rows in a part that we write: five minutes at 8 kHz. It bounds everyone's memory.
pub const MAX_ROWS: usize = 2_400_000;

/// A file that cannot be used, and why.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", path.display())]
pub struct PartError {
    pub path: PathBuf,
    pub fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it cannot be read: {0}")]
    Io(io::Error),
    #[error("it is empty (zero bytes)")]
    Empty,
    #[error("it has no footer, so it was cut short")]
    NoFooter,
    #[error("it is not a Parquet file")]
    NotParquet,
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("it is not an archive part: {0}")]
    Schema(String),
    /// Nothing suggests damage: another program, or a later avdaq, may read it.
    #[error("it is not supported by this avdaq: {0}")]
    Unsupported(String),
    /// The text of its calibration is not JSON.
    #[error("{0}")]
    Calibration(ParseError),
    #[error("it was replaced or removed while being read")]
    Changed,
    #[error("it holds rows from before its folder's day, which are out of order here")]
    Misplaced,
    #[error("an interrupted dedupe left it, and it may hold the only copy of some samples")]
    DedupeLeftover,
}

impl Fault {
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }

    pub fn at(self, path: &Path) -> PartError {
        PartError { path: path.to_owned(), fault: self }
    }

    /// Whether the file shows no damage, and is merely not one that this avdaq can read.
    pub fn is_unsupported(&self) -> bool {
        matches!(self, Self::Schema(_) | Self::Unsupported(_))
    }

    /// For a file whose checksums hold: what cannot be decoded in it was written that way.
    fn despite_seal(self) -> Self {
        match self {
            Self::Damaged(cause) => Self::Unsupported(cause),
            other => other,
        }
    }

    /// The command that deals with it, if one does.
    pub fn remedy(&self) -> Option<&'static str> {
        match self {
            Self::Empty | Self::NoFooter | Self::Damaged(_) | Self::Calibration(_) => {
                Some("avdaq quarantine-repair")
            }
            Self::Misplaced | Self::DedupeLeftover => Some("avdaq dedupe"),
            Self::Io(_)
            | Self::NotParquet
            | Self::Schema(_)
            | Self::Unsupported(_)
            | Self::Changed => None,
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<ParquetError> for Fault {
    /// A disk that fails to read says nothing about the file, which must not be set aside for that.
    fn from(error: ParquetError) -> Self {
        let cause = std::error::Error::source(&error).and_then(|it| it.downcast_ref::<io::Error>());
        match cause.and_then(io::Error::raw_os_error) {
            Some(code) => Self::Io(io::Error::from_raw_os_error(code)),
            None if matches!(error, ParquetError::NYI(_)) => Self::Unsupported(error.to_string()),
            None => Self::damaged(error),
        }
    }
}

/// Who wrote a part, as far as that matters.
#[derive(Debug, Clone, PartialEq)]
pub enum Format {
    /// Ours, with a valid seal: sorted, each row once, and true to its summary.
    Sealed(Summary),
    /// Another writer's, compressed.
    Compressed,
    /// Uncompressed, as avena-rs wrote them until September 2026.
    Legacy,
}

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
    pub format: Format,
    /// Whether avdaq 0.1.0 wrote it, with a column order that older readers refuse.
    pub has_total_order: bool,
    /// Key-value metadata other than the calibration and the summary.
    pub other_metadata: Vec<(String, Option<String>)>,
    identity: Identity,
}

/// Tells a file from another that has taken its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Identity {
    inode: u64,
    bytes: u64,
    modified: (i64, i64),
}

impl Identity {
    fn of(file: &Metadata) -> Self {
        Self { inode: file.ino(), bytes: file.len(), modified: (file.mtime(), file.mtime_nsec()) }
    }
}

/// Some rows of a part, no more than [`MAX_ROWS`]. Only other writers' parts have several pieces.
#[derive(Debug, Clone)]
pub struct Piece {
    pub part: Arc<Part>,
    pub rows: Range<usize>,
    pub span: TimeRange,
}

impl Part {
    /// Reads the footer, and checks it against its seal if it has one.
    pub fn open(path: &Path) -> Result<Self, PartError> {
        contained(path, || {
            // Opening a FIFO would wait for ever.
            if !path.metadata()?.is_file() {
                return Err(Fault::NotParquet);
            }
            let file = File::open(path)?;
            let identity = Identity::of(&file.metadata()?);
            let file = Blocks::new(file, identity.bytes);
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
                bytes: identity.bytes,
                rows: footer.rows,
                span,
                calibration: Arc::new(footer.calibration()?),
                format: footer.format(),
                has_total_order: footer.seal.is_some() && footer.has_total_order(),
                other_metadata: footer.other_metadata(),
                identity,
            })
        })
    }

    pub fn summary(&self) -> Option<&Summary> {
        match &self.format {
            Format::Sealed(summary) => Some(summary),
            Format::Compressed | Format::Legacy => None,
        }
    }

    /// The nanoseconds from one sample to the next. Another writer's footer gives only their mean.
    pub fn step(&self) -> Option<f64> {
        let span = self.span.filter(|_| self.rows > 1)?;
        let mean = (span.end - 1 - span.start) as f64 / (self.rows - 1) as f64;
        let step = self.summary().map_or(mean, |summary| summary.median_step_ns as f64);
        (step >= 1.0).then_some(step)
    }

    /// The value under one of the keys of [`Self::other_metadata`].
    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.other_metadata.iter().find(|(name, _)| name == key)?.1.as_deref()
    }

    pub fn overlaps(&self, range: TimeRange) -> bool {
        self.span.is_some_and(|span| span.overlaps(range))
    }

    /// Whether its path still names the file that was opened.
    pub fn is_unchanged(&self) -> bool {
        self.path.metadata().is_ok_and(|file| Identity::of(&file) == self.identity)
    }

    /// Cuts it into pieces that fit in memory. That takes reading only above [`MAX_ROWS`].
    pub fn pieces(self: &Arc<Self>) -> Result<Vec<Piece>, PartError> {
        let piece = |rows, span| Piece { part: Arc::clone(self), rows, span };
        if self.rows <= MAX_ROWS {
            return Ok(Vec::from_iter(self.span.map(|span| piece(0..self.rows, span))));
        }
        const ROWS: usize = MAX_ROWS / 2;
        contained(&self.path, || {
            let file = Arc::new(self.reopen()?);
            let spans = decode::spans(&file, &Footer::read(&*file)?, ROWS)?;
            let rows = (0..self.rows).step_by(ROWS).map(|row| row..self.rows.min(row + ROWS));
            Ok(rows.zip(spans).map(|(rows, span)| piece(rows, span)).collect())
        })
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
        match File::open(&self.path) {
            Ok(file) if Identity::of(&file.metadata()?) == self.identity => {
                Ok(Blocks::new(file, self.bytes))
            }
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Err(Fault::Changed),
        }
    }
}

impl Piece {
    /// Decodes its rows, sorted and each once, checking all that the file allows to check.
    pub fn read(&self) -> Result<Samples, PartError> {
        contained(&self.part.path, || {
            let samples = read_rows(self.part.reopen()?, Some(self.rows.clone()))?;
            // Readers have planned by this span, and rows outside it would come out of order.
            if samples.span().is_some_and(|span| !self.span.covers(span)) {
                return Err(Fault::damaged("its times lie outside the range in its footer"));
            }
            Ok(samples)
        })
    }

    /// Roughly the memory that reading it takes.
    pub(crate) fn weight(&self) -> usize {
        self.part.weight_of(self.rows.len())
    }
}

/// Decodes a whole part of up to [`MAX_ROWS`] rows from memory.
pub fn decode(content: Bytes) -> Result<Samples, Fault> {
    contained(Path::new(""), || read_rows(content, None)).map_err(|error| error.fault)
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

/// The parquet crate can panic on a damaged file, and one such file must not end a whole export.
pub(crate) fn contained<T>(
    path: &Path,
    read: impl FnOnce() -> Result<T, Fault>,
) -> Result<T, PartError> {
    crate::panics::catch(read)
        .unwrap_or_else(|| Err(Fault::damaged("the Parquet decoder gave up on it")))
        .map_err(|fault| fault.at(path))
}
