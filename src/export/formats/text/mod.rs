//! CSV and JSON Lines, formatted on all cores and written in order.
//!
//! `syntax` spells any table. `fast_path` is for a row for each sample, and tests hold it to `syntax`.

mod buffer;
mod clock;
mod fast_path;
mod number;
mod syntax;

use std::io::{self, Write};

use buffer::TextBuffer;
use number::NumberWriter;
use syntax::Syntax;

use crate::export::block::{Block, Content};
use crate::export::chunk::{Chunk, ChunkCutter};
use crate::export::options::ExportOptions;
use crate::export::outline::Outline;
use crate::export::table::{CHUNK_BYTES, TableHead};
use crate::model::{Batch, Channel};
use crate::parallel;

pub(super) fn write(
    chunks: &mut (dyn Iterator<Item = Chunk> + Send),
    head: &TableHead,
    options: &ExportOptions,
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    let syntax = Syntax::new(head, options);
    out.write_all(&syntax.header)?;
    let format = |job: Vec<Chunk>, buffer: &mut TextBuffer| {
        buffer.filled = 0;
        job.into_iter().for_each(|chunk| write_chunk(&syntax, chunk, buffer));
    };
    let jobs = std::iter::from_fn(|| next_job(chunks));
    parallel::relay(jobs, format, |buffer| out.write_all(buffer.text()))
}

fn write_chunk(syntax: &Syntax, chunk: Chunk, buffer: &mut TextBuffer) {
    let start = buffer.filled;
    if let Chunk::Samples(samples) = &chunk
        && fast_path::write(syntax, samples, buffer).is_some()
    {
        return;
    }
    buffer.bytes.truncate(start);
    syntax.write_rows(&chunk.into_rows(), &mut buffer.numbers, &mut buffer.bytes);
    buffer.filled = buffer.bytes.len();
}

/// One chunk or, as from parts whose rows interleave, many short ones.
fn next_job(chunks: &mut dyn Iterator<Item = Chunk>) -> Option<Vec<Chunk>> {
    let mut job = vec![chunks.next()?];
    let mut rows = job[0].len();
    while rows < CHUNK_BYTES / 4096
        && let Some(chunk) = chunks.next()
    {
        rows += chunk.len();
        job.push(chunk);
    }
    Some(job)
}

/// The five-column CSV a few rows at a time, for samples that are not in an archive.
pub struct CsvRows(Syntax);

impl Default for CsvRows {
    fn default() -> Self {
        let options = ExportOptions::default();
        Self(Syntax::new(&TableHead::of_export(&options, &Outline::default()), &options))
    }
}

impl CsvRows {
    pub fn header(&self) -> &[u8] {
        &self.0.header
    }

    /// Appends a row to `out` for each sample.
    pub fn push(&self, channel: Channel, batch: Batch, out: &mut Vec<u8>) {
        for chunk in ChunkCutter::new(true).cut(Block { channel, content: Content::Samples(batch) })
        {
            self.0.write_rows(&chunk.into_rows(), &mut NumberWriter::default(), out);
        }
    }
}
