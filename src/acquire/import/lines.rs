//! Bytes to rows of cells, each with the number that an editor gives its line.

use std::io::{self, Read};

use csv::{ByteRecord, ReaderBuilder, Terminator};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{Flaw, ImportError};

/// A row of 256 channels takes some 6,000.
pub const MAX_LINE_BYTES: usize = 1 << 20;

const BUFFER_BYTES: usize = 64 << 10;

/// The start of `input` and a reader of the rest: both unpacked, without a byte-order mark and
/// with `\n` after every line.
pub fn peek<'a>(input: impl Read + 'a) -> io::Result<(Vec<u8>, impl Read)> {
    let input = unpacked(input)?;
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut text = Newlines { input: decoded.chain(&b"\n"[..]), after_return: false };
    let mut start = Vec::new();
    text.by_ref().take(2 * MAX_LINE_BYTES as u64).read_to_end(&mut start)?;
    Ok((start, text))
}

fn unpacked<'a>(mut input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    input.by_ref().take(4).read_to_end(&mut magic)?;
    let whole = io::Cursor::new(magic.clone()).chain(input);
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(whole)),
        [0x28, 0xb5, 0x2f, 0xfd] => Box::new(zstd::Decoder::new(whole)?),
        _ => Box::new(whole),
    })
}

/// Turns `\r\n` and `\r` into `\n`, the only line end that the csv crate counts.
struct Newlines<R> {
    input: R,
    after_return: bool,
}

impl<R: Read> Read for Newlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.input.read(buffer)?;
            let (mut from, mut kept) = (0, 0);
            while from < length {
                from += usize::from(self.after_return && buffer[from] == b'\n');
                let found = memchr::memchr(b'\r', &buffer[from..length]);
                let end = found.map_or(length, |at| from + at + 1);
                buffer.copy_within(from..end, kept);
                (from, kept, self.after_return) = (end, kept + end - from, found.is_some());
                if self.after_return {
                    buffer[kept - 1] = b'\n';
                }
            }
            if kept > 0 || length == 0 {
                return Ok(kept);
            }
        }
    }
}

#[derive(Clone, Default)]
pub struct Row {
    /// The last, where a quoted cell spans several.
    pub line: u64,
    record: ByteRecord,
}

impl Row {
    pub fn len(&self) -> usize {
        self.record.len()
    }

    /// Empty if there is none.
    #[inline]
    pub fn cell(&self, column: usize) -> &[u8] {
        match self.record.get(column).unwrap_or_default().trim_ascii() {
            // After a space, as in `1, "2"`, the csv crate takes quotes for text.
            [b'"', inner @ .., b'"'] => inner.trim_ascii(),
            cell => cell,
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    pub fn filled_cells(&self) -> impl Iterator<Item = &[u8]> + Clone {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// The number of cells, less the empty ones at the end.
    pub fn width(&self) -> usize {
        (0..self.len()).rposition(|column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    pub fn is_comment(&self) -> bool {
        self.cell(0).starts_with(b"#")
    }
}

/// Ends early once `allowance` is spent, because the csv crate would gather a row of any length.
struct Rationed<R> {
    input: R,
    allowance: usize,
    ended: bool,
}

impl<R: Read> Read for Rationed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.by_ref().take(self.allowance as u64).read(buffer)?;
        (self.allowance, self.ended) = (self.allowance - length, length == 0);
        Ok(length)
    }
}

pub struct Lines<R>(csv::Reader<Rationed<R>>);

impl<R: Read> Lines<R> {
    pub fn new(text: R, delimiter: u8) -> Self {
        let mut csv = ReaderBuilder::new();
        csv.delimiter(delimiter).terminator(Terminator::Any(b'\n'));
        csv.has_headers(false).flexible(true).buffer_capacity(BUFFER_BYTES);
        Self(csv.from_reader(Rationed { input: text, allowance: 0, ended: false }))
    }

    /// Whether there was another row.
    pub fn read(&mut self, row: &mut Row) -> Result<bool, ImportError> {
        self.0.get_mut().allowance = MAX_LINE_BYTES + BUFFER_BYTES;
        let first_line = self.0.position().line();
        let found = self.0.read_byte_record(&mut row.record);
        let found = found.map_err(|error| ImportError::Read(error.into()))?;
        row.line = self.0.position().line() - 1;
        if self.0.get_ref().allowance == 0 || row.record.as_slice().len() > MAX_LINE_BYTES {
            let cause = format!(
                "it is longer than the limit of {MAX_LINE_BYTES} bytes, or has a quote left open"
            );
            return Err(Flaw { line: first_line, cause }.into());
        }
        // The last line has its `\n` too, so only an open quote runs into the end.
        if found && self.0.get_ref().ended {
            let cause = "a quote is opened and never closed".into();
            return Err(Flaw { line: first_line, cause }.into());
        }
        Ok(found)
    }
}
