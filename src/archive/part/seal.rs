//! The checksums that make a part check itself.
//!
//! The seal lies between the last page and the footer, where no Parquet reader looks. It has
//! three little-endian words and a marker: the CRC-32 of everything after that word to the end of
//! the file, the CRC-32 of everything before the seal, the version, and `AVDQSEAL`.

use super::Fault;

pub(crate) const BYTES: usize = 20;
pub(crate) const MARKER: &[u8; 8] = b"AVDQSEAL";
const VERSION: u32 = 1;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Seal {
    /// The CRC-32 of the bytes before the seal.
    pub body_crc: u32,
    version: u32,
}

impl Seal {
    /// Appends a seal and `footer`, which runs through the closing `PAR1`, to `body`.
    pub fn append(body: &mut Vec<u8>, body_crc: u32, footer: &[u8]) {
        let crc = body_crc.to_le_bytes();
        let covered = [&crc[..], &VERSION.to_le_bytes(), MARKER, footer].concat();
        body.extend(crc32fast::hash(&covered).to_le_bytes());
        body.extend(covered);
    }

    /// Checks the end of a file, from where a seal would start. `None` if none is there.
    pub fn check(tail: &[u8]) -> Result<Option<Self>, Fault> {
        let Some(seal) = tail.get(..BYTES).filter(|seal| seal.ends_with(MARKER)) else {
            return Ok(None);
        };
        let word = |index: usize| u32::from_le_bytes(seal.as_chunks().0[index]);
        if crc32fast::hash(&tail[4..]) != word(0) {
            return Err(Fault::damaged("its footer does not match its checksum"));
        }
        Ok(Some(Self { body_crc: word(1), version: word(2) }))
    }

    /// A later version keeps these checksums, but may promise other things about the rows.
    pub fn is_understood(self) -> bool {
        self.version == VERSION
    }
}
