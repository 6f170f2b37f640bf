//! Walking a folder's days and sessions for sidecars, on all cores.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, FileType};
use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustix::fs::{FileType as Kind, Mode, RawDir};

use super::{READ_FLAGS, read_sidecar};
use crate::durable::AtPath;
use crate::filestore::uri::SIDECAR_SUFFIX;
use crate::filestore::{Artifact, Error, Filter, Uri};

type Findings = Vec<Result<Artifact, Error>>;

pub fn scan(root: &Path, filter: &Filter) -> Result<Findings, Error> {
    let days = entries(root, |name| filter.enters_day(name))?;
    Ok(in_each_folder(&days, |day| {
        let sessions = entries(&day.path, |name| filter.enters_session(name))?;
        Ok(in_each_folder(&sessions, |session| scan_session(&day.name, session, filter)))
    }))
}

fn scan_session(date: &str, session: &Entry, filter: &Filter) -> Result<Findings, Error> {
    let folder = File::open(&session.path).at("list", &session.path)?;
    let sidecars = sidecars(&folder, filter).map_err(io::Error::from).at("list", &session.path)?;
    let select = |(name, kind): &(OsString, Kind)| {
        let path = || session.path.join(name);
        let name = printable(name).ok_or_else(|| Error::Unprintable(path()))?;
        let uri = Uri::new(date, &session.name, &name[..name.len() - SIDECAR_SUFFIX.len()]);
        let mut buffer = [0; 2048];
        match kind.is_file().then(|| read_short(&folder, name, &mut buffer)).flatten() {
            Some(json) => filter.select(uri, json),
            None => read_sidecar(&path())?.map_or(Ok(None), |json| filter.select(uri, &json)),
        }
    };
    Ok(sidecars.par_iter().filter_map(|sidecar| select(sidecar).transpose()).collect())
}

fn sidecars(folder: &File, filter: &Filter) -> rustix::io::Result<Vec<(OsString, Kind)>> {
    let mut buffer = [MaybeUninit::uninit(); 16 << 10];
    let (mut entries, mut sidecars) = (RawDir::new(folder, &mut buffer), Vec::new());
    while let Some(entry) = entries.next().transpose()? {
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        if filter.blob_of(&name.to_string_lossy()).is_some() {
            sidecars.push((name.to_owned(), entry.file_type()));
        }
    }
    Ok(sidecars)
}

/// Reads the usual sidecar in three system calls, which is where a listing's time goes. A long
/// one, and any trouble, is left to [`read_sidecar`].
fn read_short<'a>(folder: &File, name: &str, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let file = rustix::fs::openat(folder, name, READ_FLAGS, Mode::empty()).ok()?;
    let length = rustix::io::read(file, &mut *buffer).ok()?;
    (length < buffer.len()).then(|| &buffer[..length])
}

/// A URI is printed as one line, and has to lead back here.
fn printable(name: &OsStr) -> Option<&str> {
    name.to_str().filter(|name| !name.contains(char::is_control))
}

/// A folder that cannot be entered is one more finding, and the walk goes on.
fn in_each_folder(
    entries: &[Entry],
    scan: impl Fn(&Entry) -> Result<Findings, Error> + Sync,
) -> Findings {
    let enter = |entry: &Entry| match entry.kind {
        kind if kind.is_symlink() => Err(Error::Link(entry.path.clone())),
        kind if !kind.is_dir() => Ok(Vec::new()),
        _ if entry.path.file_name().and_then(printable).is_some() => scan(entry),
        _ => Err(Error::Unprintable(entry.path.clone())),
    };
    let findings = |entry| enter(entry).unwrap_or_else(|problem| vec![Err(problem)]);
    entries.par_iter().flat_map_iter(findings).collect()
}

struct Entry {
    name: String,
    path: PathBuf,
    kind: FileType,
}

/// A folder that is not there, not yet or no longer, has no entries.
fn entries(folder: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<Entry>, Error> {
    let listing = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing.at("list", folder)?,
    };
    let keep = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let kind = wanted(&name).then(|| entry.file_type()).transpose()?;
        Ok(kind.map(|kind| Entry { name, path: entry.path(), kind }))
    };
    let entries: io::Result<_> = listing.filter_map(|entry| keep(entry).transpose()).collect();
    Ok(entries.at("list", folder)?)
}
