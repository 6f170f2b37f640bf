//! From blocks to finished outputs.

use std::cell::Cell;
use std::io::{self, Write};

use super::table::{self, Chunk};
use super::text::TextEncoder;
use super::wide::Widener;
use super::{Block, Outline, Shape, Style, columnar};

/// Where an export goes: one output, or one after another if it is split.
pub trait Outputs {
    type Output: Write;

    fn open(&mut self) -> io::Result<Self::Output>;

    /// Called only for an output that is complete.
    fn close(&mut self, output: Self::Output) -> io::Result<()>;
}

/// The one output of an export that is not split.
pub struct Single<W>(Option<W>);

impl<W> Single<W> {
    pub fn new(output: W) -> Self {
        Self(Some(output))
    }
}

impl<W: Write> Outputs for Single<W> {
    type Output = W;

    fn open(&mut self) -> io::Result<W> {
        self.0.take().ok_or_else(|| io::Error::other("a split export needs several outputs"))
    }

    fn close(&mut self, mut output: W) -> io::Result<()> {
        output.flush()
    }
}

/// Writes an export, and returns how many rows it has. An error among `blocks` ends it.
///
/// `outline` may be the default one unless [`Style::needs_outline`].
pub fn write(
    blocks: impl Iterator<Item = io::Result<Block>>,
    shape: Shape,
    outline: &Outline,
    style: &Style,
    outputs: &mut impl Outputs,
) -> io::Result<u64> {
    let failure = Cell::new(None);
    let blocks = blocks.map_while(|block| block.map_err(|e| failure.set(Some(e))).ok()).fuse();
    let chunks: Box<dyn Iterator<Item = Chunk>> = if shape.wide {
        Box::new(Widener::new(blocks, shape, outline))
    } else {
        Box::new(blocks.flat_map(Chunk::all_of))
    };
    let mut splitter = Splitter { chunks, held: None, rows: 0 };

    let headings = table::headings(shape, outline);
    let text = TextEncoder::new(&headings, style, outline.origin);
    let encode = |chunks: &mut dyn Iterator<Item = Chunk>, out: &mut dyn Write| match &text {
        Some(text) => text.write(chunks, out),
        None => columnar::write(chunks, &headings, shape, outline, style, out),
    };
    loop {
        let mut output = outputs.open()?;
        let mut chunks = splitter.up_to(style.split_rows.map_or(u64::MAX, u64::from));
        if style.zstd {
            let mut zstd = zstd::Encoder::new(&mut output, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            zstd.include_checksum(true)?;
            encode(&mut chunks, &mut zstd)?;
            zstd.finish()?;
        } else {
            encode(&mut chunks, &mut output)?;
        }
        drop(chunks);
        let more = splitter.has_more();
        failure.take().map_or_else(|| outputs.close(output), Err)?;
        if !more {
            return Ok(splitter.rows);
        }
    }
}

struct Splitter<I> {
    chunks: I,
    held: Option<Chunk>,
    rows: u64,
}

impl<I: Iterator<Item = Chunk>> Splitter<I> {
    fn has_more(&mut self) -> bool {
        self.held = self.held.take().or_else(|| self.chunks.next());
        self.held.is_some()
    }

    /// The next chunks, with `room` rows in all unless there are fewer left.
    fn up_to(&mut self, mut room: u64) -> impl Iterator<Item = Chunk> {
        std::iter::from_fn(move || {
            let mut chunk = (room > 0 && self.has_more()).then(|| self.held.take())??;
            if chunk.len() as u64 > room {
                self.held = Some(chunk.split_off(room as usize));
            }
            room -= chunk.len() as u64;
            self.rows += chunk.len() as u64;
            Some(chunk)
        })
    }
}
