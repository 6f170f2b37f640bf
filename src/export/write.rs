//! From blocks to finished outputs.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Write};
use std::sync::Mutex;

use super::block::Block;
use super::chunk::{Chunk, ChunkCutter};
use super::formats;
use super::options::ExportOptions;
use super::outline::Outline;
use super::sink::ExportSink;
use super::table::{Rows, TableHead};
use super::wide::WideRows;
use crate::model::Channel;

/// What a finished export holds, and what it could not.
#[derive(Debug, Default, PartialEq)]
pub struct Written {
    pub rows: u64,
    /// The channels of a wide export whose first samples turned up after its header was made.
    pub channels_without_column: BTreeSet<Channel>,
}

/// Writes an export. An error among `blocks` ends it, after rows that the whole export would have
/// begun with.
pub fn write(
    blocks: &mut (dyn Iterator<Item = io::Result<Block>> + Send),
    outline: &Outline,
    options: &ExportOptions,
    sink: &mut dyn ExportSink,
) -> io::Result<Written> {
    let mut channels_without_column = BTreeSet::new();
    let blocks = blocks.filter(|block| match block {
        Ok(Block { channel, .. }) if options.wide && !outline.units.contains_key(channel) => {
            channels_without_column.insert(*channel);
            false
        }
        _ => true,
    });
    let chunks: Box<dyn Iterator<Item = _> + Send> = if options.wide {
        Box::new(WideRows::new(blocks, options, outline).map(|rows| rows.map(Chunk::Rows)))
    } else {
        let mut cutter = ChunkCutter::new(options.format.is_text());
        Box::new(blocks.flat_map(move |block| match block {
            Ok(block) => cutter.cut(block).into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        }))
    };
    let rows = write_chunks(chunks, &TableHead::of_export(options, outline), options, sink)?;
    Ok(Written { rows, channels_without_column })
}

/// Writes any table in the format of `options`, and returns how many rows it has.
pub(crate) fn write_table(
    rows: impl Iterator<Item = io::Result<Rows>> + Send,
    head: &TableHead,
    options: &ExportOptions,
    sink: &mut dyn ExportSink,
) -> io::Result<u64> {
    write_chunks(Box::new(rows.map(|rows| rows.map(Chunk::Rows))), head, options, sink)
}

fn write_chunks(
    chunks: Box<dyn Iterator<Item = io::Result<Chunk>> + Send + '_>,
    head: &TableHead,
    options: &ExportOptions,
    sink: &mut dyn ExportSink,
) -> io::Result<u64> {
    let failure = Mutex::new(None);
    let lock_failure = || failure.lock().expect("no thread panics while it holds this");
    let keep_failure = |error| *lock_failure() = Some(error);
    let chunks = chunks.map_while(|chunk| chunk.map_err(keep_failure).ok()).fuse();
    let mut splitter = Splitter { chunks, held: None, rows: 0 };

    let rows_per_output = sink.rows_per_output().map_or(u64::MAX, u64::from);
    loop {
        let mut chunks = splitter.up_to(rows_per_output);
        compressing_if(options.zstd, sink.open()?, |out| {
            formats::write(&mut chunks, head, options, out)
        })?;
        drop(chunks);
        let has_more = splitter.has_more();
        if let Some(error) = lock_failure().take() {
            return Err(error);
        }
        sink.close()?;
        if !has_more {
            return Ok(splitter.rows);
        }
    }
}

/// Passes on five-column CSV that another program has written. Returns how many lines follow its
/// header.
pub fn copy_csv(mut csv: impl BufRead, zstd: bool, sink: &mut dyn ExportSink) -> io::Result<u64> {
    let mut lines = 0_u64;
    compressing_if(zstd, sink.open()?, |out| {
        while let text @ [_, ..] = csv.fill_buf()? {
            out.write_all(text)?;
            lines += memchr::memchr_iter(b'\n', text).count() as u64;
            let length = text.len();
            csv.consume(length);
        }
        Ok(())
    })?;
    sink.close()?;
    Ok(lines.saturating_sub(1))
}

fn compressing_if(
    compress: bool,
    output: &mut (dyn Write + Send),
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
            if room == 0 {
                return None;
            }
            let mut chunk = self.held.take().or_else(|| self.chunks.next())?;
            if chunk.len() as u64 > room {
                self.held = Some(chunk.split_off(room as usize));
            }
            room -= chunk.len() as u64;
            self.rows += chunk.len() as u64;
            Some(chunk)
        })
    }
}
