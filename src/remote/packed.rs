//! Blocks as bytes for a slow link: samples travel as sealed parts, at under a byte each.
//!
//! The stream is records of a kind (one byte), a channel (one byte), a little-endian 32-bit length
//! and a body. The outline comes first. A calibration applies to the samples after it.

use std::io::{self, BufRead, Write};
use std::sync::Arc;

use crate::archive::part::{self, Description, Effort};
use crate::export::{Block, Content, Outline};
use crate::model::{Batch, Calibration, Channel, Samples};
use crate::signal::Bucket;

const OUTLINE: u8 = b'O';
const CALIBRATION: u8 = b'C';
const SAMPLES: u8 = b'S';
const BUCKETS: u8 = b'B';

/// Enough rows to make up for a part's dictionary and footer.
const PART_ROWS: usize = 1 << 17;
const MAX_RECORD_BYTES: usize = 16 << 20;
const WORDS_IN_BUCKET: usize = 6;

pub(super) fn pack(
    outline: &Outline,
    blocks: impl Iterator<Item = io::Result<Block>>,
    out: &mut impl Write,
) -> io::Result<()> {
    write_record(out, OUTLINE, Channel(0), &serde_json::to_vec(outline)?)?;
    let (mut blocks, mut in_force) = (blocks.peekable(), Arc::<Calibration>::default());
    while let Some(Block { channel, content }) = blocks.next().transpose()? {
        let Batch { samples, calibration, .. } = match content {
            Content::Samples(batch) => batch,
            Content::Filtered(_) => return Err(io::Error::other("only buckets are sent filtered")),
            Content::Buckets(buckets) => {
                write_record(out, BUCKETS, channel, &pack_buckets(&buckets)?)?;
                continue;
            }
        };
        if calibration != in_force {
            write_record(out, CALIBRATION, channel, calibration.to_string().as_bytes())?;
            in_force = calibration;
        }
        // Overlapping parts come in slices as short as one row.
        let (mut rows, mut slices) = (samples.len(), vec![samples]);
        while let Some(Ok(Block { channel: next, content: Content::Samples(batch) })) =
            blocks.peek()
            && (*next, &batch.calibration) == (channel, &in_force)
            && rows + batch.samples.len() <= PART_ROWS
        {
            rows += batch.samples.len();
            slices.push(batch.samples.clone());
            blocks.next();
        }
        let (calibration, effort) = (&Calibration::default(), Effort::Standard);
        let bare = Description { calibration, window: None, other_metadata: &[], effort };
        for samples in Samples::concat(&slices).chunks(PART_ROWS) {
            write_record(out, SAMPLES, channel, &part::encode_without_minutes(&samples, bare))?;
        }
    }
    Ok(())
}

fn write_record(out: &mut impl Write, kind: u8, channel: Channel, body: &[u8]) -> io::Result<()> {
    out.write_all(&[kind, channel.0])?;
    out.write_all(&(body.len() as u32).to_le_bytes())?;
    out.write_all(body)
}

/// One field of all buckets after another, as like things compress better together.
fn pack_buckets(buckets: &[Bucket]) -> io::Result<Vec<u8>> {
    let words = |&Bucket { start, count, min, max, mean, rms }: &Bucket| {
        [start.cast_unsigned(), count, min.to_bits(), max.to_bits(), mean.to_bits(), rms.to_bits()]
    };
    let fields =
        (0..WORDS_IN_BUCKET).flat_map(|field| buckets.iter().map(move |b| words(b)[field]));
    zstd::bulk::compress(&fields.flat_map(u64::to_le_bytes).collect::<Vec<_>>(), 3)
}

fn unpack_buckets(body: &[u8]) -> io::Result<Vec<Bucket>> {
    let bytes = zstd::bulk::decompress(body, MAX_RECORD_BYTES)?;
    let words = bytes.as_chunks().0;
    let count = words.len() / WORDS_IN_BUCKET;
    let bucket = |index: usize| {
        let word = |field: usize| u64::from_le_bytes(words[field * count + index]);
        let [min, max, mean, rms] = [2, 3, 4, 5].map(word).map(f64::from_bits);
        Bucket { start: word(0).cast_signed().max(0), count: word(1), min, max, mean, rms }
    };
    Ok((0..count).map(bucket).collect())
}

/// Yields the blocks of a stream.
pub(super) struct Unpacker<R> {
    input: R,
    calibration: Arc<Calibration>,
}

impl<R: BufRead> Unpacker<R> {
    pub fn new(input: R) -> io::Result<(Outline, Self)> {
        let mut this = Self { input, calibration: Arc::default() };
        let (_, _, body) = this.record()?.ok_or_else(|| garbled("it is empty"))?;
        Ok((serde_json::from_slice(&body).map_err(garbled)?, this))
    }

    fn record(&mut self) -> io::Result<Option<(u8, Channel, Vec<u8>)>> {
        if self.input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut head = [0; 6];
        self.input.read_exact(&mut head)?;
        let [kind, channel, length @ ..] = head;
        let mut body = match u32::from_le_bytes(length) as usize {
            length @ ..=MAX_RECORD_BYTES => vec![0; length],
            _ => return Err(garbled("a record is too long")),
        };
        self.input.read_exact(&mut body)?;
        Ok(Some((kind, Channel(channel), body)))
    }

    fn block(&mut self) -> io::Result<Option<Block>> {
        while let Some((kind, channel, body)) = self.record()? {
            let content = match kind {
                CALIBRATION => {
                    self.calibration = serde_json::from_slice(&body).map_err(garbled)?;
                    continue;
                }
                SAMPLES => Content::Samples(Batch::new(
                    part::decode(body.into()).map_err(garbled)?,
                    Arc::clone(&self.calibration),
                )),
                BUCKETS => Content::Buckets(unpack_buckets(&body).map_err(garbled)?),
                _ => return Err(garbled("a record is of an unknown kind")),
            };
            if content.first_time().is_some() {
                return Ok(Some(Block { channel, content }));
            }
        }
        Ok(None)
    }
}

impl<R: BufRead> Iterator for Unpacker<R> {
    type Item = io::Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        self.block().transpose()
    }
}

fn garbled(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the box's answer is garbled: {cause}"))
}
