//! The blocking half of an answer: reading the archive, and cutting the result into chunks.

use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::{Bytes, BytesMut};
use tokio::sync::mpsc::Sender;

use super::packed;
use super::protocol::{Packing, Request, Summary};
use crate::archive::Archive;
use crate::export::{self, Outline, Query, Single, Source, Style};

const CSV_CHUNK_BYTES: usize = 512 << 10;
/// Small enough to cross a link of 20 kbit/s within the time allowed for an acknowledgement.
const PACKED_CHUNK_BYTES: usize = 64 << 10;
/// So that a summary fits in one message.
const MAX_SKIPPED_FILES: usize = 1000;

/// Sends the chunks of an export, none above `max_bytes`, until it ends or `chunks` is closed.
pub(super) fn produce(
    archive: &Archive,
    request: &Request,
    max_bytes: usize,
    chunks: &Sender<Bytes>,
    permille: &AtomicU64,
) -> io::Result<Summary> {
    let (packing, mut selection) = (request.avdaq_v1, request.selection());
    archive.root().read_dir().map_err(|e| io::Error::other(format!("no archive: {e}")))?;
    if selection.asset.is_none() {
        selection.asset = archive.only_asset().map_err(io::Error::other)?;
    }
    let query = Query { selection, shape: packing.map(|p| p.shape).unwrap_or_default() };
    let outline = match packing {
        Some(Packing { origin: true, .. }) => Outline::of(archive, &query),
        Some(Packing { units: true, .. }) => Outline::without_origin(archive, &query),
        _ => Ok(Outline::default()),
    };
    let outline = outline.map_err(io::Error::other)?;

    let mut source = Source::new(archive, &query).map_err(io::Error::other)?;
    let blocks = std::iter::from_fn(|| {
        permille.store(source.permille(), Ordering::Relaxed);
        if chunks.is_closed() {
            Some(Err(ErrorKind::BrokenPipe.into()))
        } else {
            source.next().map(Ok)
        }
    });
    let usual = if packing.is_some() { PACKED_CHUNK_BYTES } else { CSV_CHUNK_BYTES };
    let (size, is_csv) = (usual.min(max_bytes), packing.is_none());
    let mut cutter = Cutter { pending: BytesMut::new(), size, is_csv, chunks, bytes_sent: 0 };
    if is_csv {
        let mut output = Single::new(&mut cutter);
        export::write(blocks, query.shape, &outline, &Style::default(), &mut output)?;
    } else {
        packed::pack(&outline, blocks, &mut cutter)?;
    }
    cutter.flush()?;

    let skipped = source.skipped.0.iter().take(MAX_SKIPPED_FILES);
    let skipped = skipped.map(|path| path.strip_prefix(archive.root()).unwrap_or(path));
    Ok(Summary {
        bytes_sent: cutter.bytes_sent,
        missing_channels: source.missing_channels(),
        nan_channels: source.nan_channels(),
        skipped_files: skipped.map(|path| path.display().to_string()).collect(),
    })
}

struct Cutter<'a> {
    pending: BytesMut,
    size: usize,
    is_csv: bool,
    chunks: &'a Sender<Bytes>,
    bytes_sent: u64,
}

impl Cutter<'_> {
    fn send(&mut self, length: usize) -> io::Result<()> {
        self.bytes_sent += length as u64;
        let chunk = self.pending.split_to(length).freeze();
        self.chunks.blocking_send(chunk).map_err(|_| ErrorKind::BrokenPipe.into())
    }
}

impl Write for Cutter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend_from_slice(bytes);
        while self.pending.len() > self.size {
            let whole_rows = self.is_csv.then(|| whole_rows(&self.pending[..self.size]));
            self.send(whole_rows.flatten().unwrap_or(self.size))?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.pending.is_empty() { Ok(()) } else { self.send(self.pending.len()) }
    }
}

/// How many bytes the whole rows at the start of `csv` take. A quoted newline ends no row.
fn whole_rows(csv: &[u8]) -> Option<usize> {
    let mut quotes = memchr::memchr_iter(b'"', csv).count();
    let last_end = memchr::memrchr2_iter(b'\n', b'"', csv).find(|&at| {
        quotes -= usize::from(csv[at] == b'"');
        csv[at] == b'\n' && quotes.is_multiple_of(2)
    });
    last_end.map(|at| at + 1)
}

#[test]
fn a_chunk_does_not_end_inside_quotes() {
    assert_eq!(whole_rows(b"a,\"b\n\"\nc,\"d\ne"), Some(7));
    assert_eq!(whole_rows(b"c,\"d\ne"), None);
}
