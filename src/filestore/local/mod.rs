//! A store in a folder. The root may be a symbolic link, but none below it is followed.

mod create;
mod scan;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use super::{Artifact, Backend, Blob, Candidates, Error, Filter, Incoming, Uri, sidecar};
use crate::durable::{AtPath, Disk};

/// Without NONBLOCK, opening a FIFO would wait for a writer.
const READ_FLAGS: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);

pub(super) struct Folder {
    disk: Disk,
    root: PathBuf,
}

impl Folder {
    pub fn new(disk: Disk, root: &Path) -> Self {
        Self { disk, root: root.to_owned() }
    }

    /// The path of `key`, if no folder on the way there is a link.
    fn path(&self, key: &str) -> Result<PathBuf, Error> {
        let mut folders = key.match_indices('/').map(|(end, _)| self.root.join(&key[..end]));
        match folders.find(|folder| folder.is_symlink()) {
            Some(link) => Err(Error::Link(link)),
            None => Ok(self.root.join(key)),
        }
    }
}

impl Backend for Folder {
    fn create(&self, names: &mut Candidates, incoming: &mut Incoming<'_>) -> Result<Uri, Error> {
        create::create(self, names, incoming)
    }

    fn blob(&self, uri: &Uri) -> Result<Option<Blob<'_>>, Error> {
        let opened = open(&self.path(uri.key())?)?;
        Ok(opened.map(|(file, size)| Blob { size, content: Box::new(file) }))
    }

    fn sidecar(&self, uri: &Uri) -> Result<Option<Vec<u8>>, Error> {
        read_sidecar(&self.path(&uri.sidecar_key())?)
    }

    fn scan(&self, filter: &Filter) -> Result<Vec<Result<Artifact, Error>>, Error> {
        scan::scan(&self.root, filter)
    }
}

/// The regular file at `path` and its size, if anything is there.
fn open(path: &Path) -> Result<Option<(File, u64)>, Error> {
    let file = match rustix::fs::open(path, READ_FLAGS, Mode::empty()) {
        Err(Errno::NOENT | Errno::NOTDIR | Errno::NAMETOOLONG) => return Ok(None),
        Err(Errno::LOOP) => return Err(Error::Link(path.to_owned())),
        opened => File::from(opened.map_err(io::Error::from).at("open", path)?),
    };
    let metadata = file.metadata().at("read", path)?;
    if !metadata.is_file() {
        return Err(Error::NotAFile(path.to_owned()));
    }
    Ok(Some((file, metadata.len())))
}

fn read_sidecar(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    let Some((mut file, size)) = open(path)? else { return Ok(None) };
    let mut json = vec![0; size.min(sidecar::MAX_BYTES as u64 + 1) as usize];
    file.read_exact(&mut json).at("read", path)?;
    Ok(Some(json))
}
