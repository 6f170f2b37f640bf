//! Page headers, in Thrift's compact protocol. The parquet crate reads them only under a footer.

use std::ops::Range;

use parquet::basic::Encoding;

use crate::archive::part::hybrid::read_varint;

/// Room for any header with statistics of 8-byte values.
const MAX_BYTES: usize = 256;

#[derive(Debug, Clone)]
pub(super) struct PageHeader {
    /// `None` for a dictionary page.
    pub encoding: Option<Encoding>,
    pub count: usize,
    /// Where the page's stored bytes are. That can be past the end of a file that was cut short.
    pub stored: Range<usize>,
    pub unpacked_bytes: usize,
    /// In a version 2 page, the length of the levels, which are never compressed.
    pub level_bytes: usize,
    pub crc: Option<u32>,
}

impl PageHeader {
    pub fn at(content: &[u8], offset: usize) -> Option<Self> {
        let rest = content.get(offset..)?;
        let mut input = &rest[..rest.len().min(MAX_BYTES)];
        let (available, mut fields) = (input.len(), ThriftFields::default());
        fields.read(&mut input, &mut Vec::new())?;
        let size = |path: &[u32]| usize::try_from(fields.get(path)?).ok();
        let (encoding, count, level_bytes) = match fields.get(&[1])? {
            0 => (Some(encoding(fields.get(&[5, 2])?)?), size(&[5, 1])?, 0),
            2 => (None, size(&[7, 1])?, 0),
            3 => (Some(encoding(fields.get(&[8, 4])?)?), size(&[8, 1])?, size(&[8, 5])?),
            _ => return None,
        };
        let start = offset + available - input.len();
        let (stored, unpacked_bytes) = (start..start + size(&[3])?, size(&[2])?);
        let crc = fields.get(&[4]).map(i32::cast_unsigned);
        Some(Self { encoding, count, stored, unpacked_bytes, level_bytes, crc })
    }

    /// The first offset from `from` on where a header could be, and the whole of its page.
    pub fn find(content: &[u8], from: usize) -> Option<usize> {
        let candidates = memchr::memchr_iter(0x15, content.get(from..)?).map(|at| from + at);
        let mut candidates = candidates.filter(|&at| Self::could_start(&content[at..]));
        candidates.find(|&at| Self::at(content, at).is_some_and(|h| h.stored.end <= content.len()))
    }

    /// Whether `bytes` begin with a page's type, and go on to its size.
    pub fn could_start(bytes: &[u8]) -> bool {
        matches!(bytes, [0x15, 0 | 4 | 6, 0x15, ..])
    }

    /// The headers of the pages that fill `range` exactly, if some do.
    pub fn chain(content: &[u8], mut range: Range<usize>) -> Option<Vec<Self>> {
        let mut headers = Vec::new();
        while !range.is_empty() {
            let header = Self::at(content, range.start).filter(|h| h.stored.end <= range.end)?;
            range.start = header.stored.end;
            headers.push(header);
        }
        Some(headers)
    }
}

fn encoding(number: i32) -> Option<Encoding> {
    Some(match number {
        0 => Encoding::PLAIN,
        2 | 8 => Encoding::RLE_DICTIONARY,
        5 => Encoding::DELTA_BINARY_PACKED,
        9 => Encoding::BYTE_STREAM_SPLIT,
        _ => return None,
    })
}

/// The 32-bit integers of a struct, by the field numbers that lead to each.
#[derive(Default)]
struct ThriftFields(Vec<(Vec<u32>, i32)>);

impl ThriftFields {
    fn get(&self, path: &[u32]) -> Option<i32> {
        self.0.iter().find(|(found, _)| found == path).map(|&(_, value)| value)
    }

    fn read(&mut self, input: &mut &[u8], path: &mut Vec<u32>) -> Option<()> {
        const TRUE: u8 = 1;
        const FALSE: u8 = 2;
        const I32: u8 = 5;
        const I64: u8 = 6;
        const BINARY: u8 = 8;
        const STRUCT: u8 = 12;
        let mut field = 0;
        while let tag @ 1.. = *input.split_off_first()? {
            // Headers list their fields in order, so each is a small step from the last.
            field += Some(u32::from(tag >> 4)).filter(|&step| step > 0)?;
            path.push(field);
            match tag & 0xf {
                TRUE | FALSE => {}
                I32 => {
                    let zigzag = u32::try_from(read_varint(input).ok()?).ok()?;
                    let value = (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed();
                    self.0.push((path.clone(), value));
                }
                I64 => _ = read_varint(input).ok()?,
                BINARY => {
                    let length = read_varint(input).ok()?.try_into().ok()?;
                    input.split_off(..length)?;
                }
                STRUCT if path.len() < 3 => self.read(input, path)?,
                _ => return None,
            }
            path.pop();
        }
        Some(())
    }
}
