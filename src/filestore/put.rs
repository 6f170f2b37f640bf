//! Storing a blob.

use std::io::{ErrorKind, Read};

use sha2::{Digest, Sha256};

use super::{Description, Error, Name, Sidecar, Store, Uri};
use crate::model::{Day, now};

impl Store {
    /// Stores all of `content` under a URI that nothing had, and that outlives a power cut.
    ///
    /// `progress` is told how many bytes have been read.
    pub fn put(
        &mut self,
        name: &Name,
        description: &Description,
        content: &mut dyn Read,
        progress: &dyn Fn(u64),
    ) -> Result<Uri, Error> {
        let largest = Sidecar::new(description, name.extension(), u64::MAX, &[0; 32]);
        Sidecar::parse(&largest.to_json()).map_err(Error::Description)?;

        let today = Day::of(now());
        let numbering = self.numbering.entry((today, name.clone()));
        let names = numbering.or_insert_with(|| name.candidates(today));
        let hash = Sha256::new();
        let mut incoming = Incoming { name, description, content, progress, size: 0, hash };
        self.backend.create(names, &mut incoming)
    }
}

/// A blob on its way in, counted and hashed as a back end reads it.
pub(super) struct Incoming<'a> {
    name: &'a Name,
    description: &'a Description,
    content: &'a mut dyn Read,
    progress: &'a dyn Fn(u64),
    size: u64,
    hash: Sha256,
}

impl Incoming<'_> {
    /// Reads some of the blob into `buffer`. Nothing means the end.
    pub fn read<'b>(&mut self, buffer: &'b mut [u8]) -> Result<&'b [u8], Error> {
        let length = loop {
            match self.content.read(buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => break read.map_err(Error::Input)?,
            }
        };
        self.hash.update(&buffer[..length]);
        self.size += length as u64;
        (self.progress)(self.size);
        Ok(&buffer[..length])
    }

    /// The sidecar of what has been read.
    pub fn sidecar(&self) -> Vec<u8> {
        let sha256 = self.hash.clone().finalize();
        Sidecar::new(self.description, self.name.extension(), self.size, &sha256).to_json()
    }
}
