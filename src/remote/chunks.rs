//! The blocking half of an answer: reading the archive, and cutting the result into chunks.

use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::{Bytes, BytesMut};
use tokio::sync::mpsc::Sender;

use super::packed;
use super::protocol::{ExportRequest, ExportSummary, Packing};
use crate::archive::pruned::PrunedNotice;
use crate::archive::stream_note::WaitingWindow;
use crate::archive::{self, Archive, Error};
use crate::export::{self, ExportJob, ExportOptions, OutlineNeed, Written};
use crate::model::FilterPlan;

const CSV_CHUNK_BYTES: usize = 512 << 10;
/// Small enough to cross a link of 20 kbit/s within the time allowed for an acknowledgement.
const PACKED_CHUNK_BYTES: usize = 64 << 10;
/// So that a summary fits in one message.
const MAX_SKIPPED_FILES: usize = 1000;
const MAX_IGNORED_SETTINGS: usize = 20;

/// Sends the chunks of an export, none above `max_bytes`, until it ends or `chunks` is closed.
pub(super) fn produce(
    archive: &Archive,
    request: &ExportRequest,
    max_bytes: usize,
    chunks: &Sender<Bytes>,
    permille: &AtomicU64,
) -> io::Result<ExportSummary> {
    let packing = request.avdaq_v1;
    archive.root().read_dir().map_err(|e| io::Error::other(format!("no archive: {e}")))?;
    let shape = packing.map(|packing| packing.shape).unwrap_or_default();
    let need = match packing {
        Some(Packing { origin: true, .. }) => OutlineNeed::UnitsAndOrigin,
        Some(Packing { units: true, .. }) => OutlineNeed::Units,
        _ => OutlineNeed::Nothing,
    };
    let processing = request.processing();
    let job = ExportJob::new(archive, &request.selection(), shape, &processing, need);
    let job = job.map_err(for_client)?;

    let is_csv = packing.is_none();
    let size = max_bytes.min(if is_csv { CSV_CHUNK_BYTES } else { PACKED_CHUNK_BYTES });
    let mut writer = ChunkWriter { pending: BytesMut::new(), size, is_csv, chunks, bytes_sent: 0 };
    let progress = |done, _| permille.store(done, Ordering::Relaxed);
    let mut is_empty = true;
    let report = job.run(&progress, |outline, blocks| {
        let mut blocks = blocks.inspect(|_| is_empty = false);
        let mut blocks = std::iter::from_fn(|| match chunks.is_closed() {
            true => Some(Err(ErrorKind::BrokenPipe.into())),
            false => blocks.next().map(Ok),
        });
        if is_csv {
            let options = ExportOptions { filters: processing.filters, ..ExportOptions::default() };
            return export::write(&mut blocks, outline, &options, &mut writer);
        }
        packed::pack(outline, blocks, &mut writer)?;
        writer.flush()?;
        // The asking side makes the rows.
        Ok(Written::default())
    });
    let report = report.map_err(for_client)?;

    let (_, ignored_settings) = FilterPlan::of_web_app(&request.filters);
    let skipped_filters =
        ignored_settings.into_iter().take(MAX_IGNORED_SETTINGS).chain(report.skipped_filters);
    let skipped_filters = skipped_filters.inspect(|remark| tracing::warn!("{remark}")).collect();
    let (mut skipped_files, mut overlaps) = (Vec::new(), Vec::new());
    for error in &report.skipped {
        let Some(path) = error.path() else { continue };
        let path = path.strip_prefix(archive.root()).unwrap_or(path).display();
        match error.overlap() {
            Some(detail) => overlaps.push(format!("{path}: {detail}")),
            None => skipped_files.push(path.to_string()),
        }
    }
    skipped_files.truncate(MAX_SKIPPED_FILES);
    overlaps.truncate(MAX_SKIPPED_FILES);
    Ok(ExportSummary {
        bytes_sent: writer.bytes_sent,
        skipped_files,
        overlaps,
        missing_channels: report.missing_channels,
        nan_channels: report.nan_channels,
        skipped_filters,
        waiting: WaitingWindow::within(archive, &request.selection()).pop().filter(|_| is_empty),
        pruned: PrunedNotice::within(archive, &request.selection()),
    })
}

/// The client prints the message as it comes.
fn for_client(error: Error) -> io::Error {
    match error.kind() {
        archive::ErrorKind::SeveralAssets => {
            io::Error::other(format!("{error}; choose one with --asset"))
        }
        _ => io::Error::other(error),
    }
}

struct ChunkWriter<'a> {
    pending: BytesMut,
    size: usize,
    is_csv: bool,
    chunks: &'a Sender<Bytes>,
    bytes_sent: u64,
}

impl ChunkWriter<'_> {
    fn send(&mut self, length: usize) -> io::Result<()> {
        self.bytes_sent += length as u64;
        let chunk = self.pending.split_to(length).freeze();
        self.chunks.blocking_send(chunk).map_err(|_| ErrorKind::BrokenPipe.into())
    }
}

impl Write for ChunkWriter<'_> {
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
