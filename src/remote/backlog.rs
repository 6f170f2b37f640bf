//! Bytes that wait in a file for their reader, first in and first out.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use bytes::Bytes;

const READ_BYTES: u64 = 64 << 10;

pub(super) struct ChunkBacklog<'a> {
    folder: &'a Path,
    /// Made when it is first needed. It has no name, so not even a kill leaves it behind.
    file: Option<File>,
    unread: Range<u64>,
}

impl<'a> ChunkBacklog<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, file: None, unread: 0..0 }
    }

    pub fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.unread.is_empty() {
            self.unread = 0..0;
        }
        let offset = self.unread.end;
        self.with_file(|file| file.write_all_at(bytes, offset))?;
        self.unread.end += bytes.len() as u64;
        Ok(())
    }

    /// Some of the oldest bytes, if any wait.
    pub fn pop(&mut self) -> io::Result<Option<Bytes>> {
        if self.unread.is_empty() {
            return Ok(None);
        }
        let Range { start, end } = self.unread;
        let mut bytes = vec![0; (end - start).min(READ_BYTES) as usize];
        self.with_file(|file| file.read_exact_at(&mut bytes, start))?;
        self.unread.start += bytes.len() as u64;
        Ok(Some(bytes.into()))
    }

    fn with_file(&mut self, work: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        let explain = |cause| {
            io::Error::other(format!(
                "cannot hold the export in {} for its slow reader: {cause}; use -o, or name \
                 another folder in $TMPDIR",
                self.folder.display()
            ))
        };
        let file = match self.file.take() {
            Some(file) => file,
            None => tempfile::tempfile_in(self.folder).map_err(explain)?,
        };
        work(self.file.insert(file)).map_err(explain)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_out_as_they_went_in() {
        let folder = tempfile::tempdir().unwrap();
        let mut backlog = ChunkBacklog::new(folder.path());
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut pushed, mut popped) = (Vec::new(), Vec::new());
        for _ in 0..200 {
            if rng.u8(..3) == 0 {
                let mut bytes = vec![0; rng.usize(..150_000)];
                rng.fill(&mut bytes);
                backlog.push(&bytes).unwrap();
                pushed.extend_from_slice(&bytes);
            } else if let Some(bytes) = backlog.pop().unwrap() {
                popped.extend_from_slice(&bytes);
            }
        }
        while let Some(bytes) = backlog.pop().unwrap() {
            popped.extend_from_slice(&bytes);
        }
        assert!(popped == pushed);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn a_folder_is_needed_only_once_something_waits() {
        let mut backlog = ChunkBacklog::new(Path::new("/dev/null/absent"));
        assert_eq!(backlog.pop().unwrap(), None);
        assert!(backlog.push(b"x").unwrap_err().to_string().contains("/dev/null/absent"));
    }
}
