//! From blocks to finished outputs.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Write};
use std::sync::Mutex;

use super::table::{self, Chunk};
use super::wide::Widener;
use super::{Block, Outline, Shape, Style, columnar, text};
use crate::model::Channel;
use crate::parallel;

/// What a finished export holds, and what it could not.
#[derive(Debug, Default, PartialEq)]
pub struct Written {
    pub rows: u64,
    /// The channels of a wide export whose first samples turned up after its header was made.
    pub channels_without_column: BTreeSet<Channel>,
}

/// Where an export goes: one output, or one after another if it is split.
pub trait Outputs {
    type Output: Write + Send;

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

impl<W: Write + Send> Outputs for Single<W> {
    type Output = W;

    fn open(&mut self) -> io::Result<W> {
        self.0.take().ok_or_else(|| io::Error::other("a split export needs several outputs"))
    }

    fn close(&mut self, mut output: W) -> io::Result<()> {
        output.flush()
    }
}

/// [`write`] for blocks that are read from this machine's disk, and so never wait for long.
///
/// A wide export holds a decoded part of every channel. malloc has a pool for each thread, and every
/// pool would grow to that size if the formatting threads took turns to read.
pub fn write_local(
    blocks: impl Iterator<Item = Block> + Send,
    shape: Shape,
    outline: &Outline,
    style: &Style,
    outputs: &mut impl Outputs,
) -> io::Result<Written> {
    if !shape.wide {
        return write(blocks.map(Ok), shape, outline, style, outputs);
    }
    std::thread::scope(|scope| {
        write(parallel::from_one_thread(scope, blocks).map(Ok), shape, outline, style, outputs)
    })
}

/// Writes an export. An error among `blocks` ends it, after rows that the whole export would have
/// begun with.
///
/// `outline` may be the default one unless [`Style::needs_outline`].
pub fn write(
    blocks: impl Iterator<Item = io::Result<Block>> + Send,
    shape: Shape,
    outline: &Outline,
    style: &Style,
    outputs: &mut impl Outputs,
) -> io::Result<Written> {
    let mut channels_without_column = BTreeSet::new();
    let blocks = blocks.filter(|block| match block {
        Ok(Block { channel, .. }) if shape.wide && !outline.units.contains_key(channel) => {
            channels_without_column.insert(*channel);
            false
        }
        _ => true,
    });
    let rows = write_rows(blocks, shape, outline, style, outputs)?;
    Ok(Written { rows, channels_without_column })
}

fn write_rows(
    blocks: impl Iterator<Item = io::Result<Block>> + Send,
    shape: Shape,
    outline: &Outline,
    style: &Style,
    outputs: &mut impl Outputs,
) -> io::Result<u64> {
    let failure = Mutex::new(None);
    let swap_failure = |error| std::mem::replace(&mut *failure.lock().expect("no panic"), error);
    let set_aside = |error| swap_failure(Some(error));
    let chunks: Box<dyn Iterator<Item = Chunk> + Send> = if shape.wide {
        let rows = Widener::new(blocks, shape, outline);
        Box::new(rows.map_while(|rows| rows.map_err(set_aside).ok()).map(Chunk::Rows).fuse())
    } else {
        let blocks = blocks.map_while(|block| block.map_err(set_aside).ok()).fuse();
        Box::new(blocks.flat_map(Chunk::all_of))
    };
    let mut splitter = Splitter { chunks, held: None, rows: 0 };

    let headings = table::headings(shape, outline);
    loop {
        let mut output = outputs.open()?;
        let mut chunks = splitter.up_to(style.split_rows.map_or(u64::MAX, u64::from));
        compressing_if(style.zstd, &mut output, |out| {
            if style.format.is_text() {
                text::write(&mut chunks, &headings, outline.origin, style, out)
            } else {
                columnar::write(&mut chunks, &headings, shape, outline, style, out)
            }
        })?;
        drop(chunks);
        let more = splitter.has_more();
        swap_failure(None).map_or_else(|| outputs.close(output), Err)?;
        if !more {
            return Ok(splitter.rows);
        }
    }
}

/// Passes on an export that another program has written in [`Style::is_plain_csv`]. Returns how
/// many lines follow its header.
pub fn copy_csv(
    mut csv: impl BufRead,
    style: &Style,
    outputs: &mut impl Outputs,
) -> io::Result<u64> {
    let (mut output, mut lines) = (outputs.open()?, 0_u64);
    compressing_if(style.zstd, &mut output, |out| {
        while let text @ [_, ..] = csv.fill_buf()? {
            out.write_all(text)?;
            lines += memchr::memchr_iter(b'\n', text).count() as u64;
            let length = text.len();
            csv.consume(length);
        }
        Ok(())
    })?;
    outputs.close(output).map(|()| lines.saturating_sub(1))
}

fn compressing_if(
    compress: bool,
    output: &mut (impl Write + Send),
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    if !compress {
        return write(output);
    }
    let mut zstd = zstd::Encoder::new(output, zstd::DEFAULT_COMPRESSION_LEVEL)?;
    zstd.include_checksum(true)?;
    write(&mut zstd)?;
    zstd.finish().map(drop)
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
