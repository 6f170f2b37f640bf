//! Walking a folder's days and sessions for sidecars, on all cores.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, FileType};
use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustix::fs::{FileType as RawFileType, Mode, RawDir};

use super::folder::{READ_FLAGS, read_sidecar};
use crate::durable::AtPath;
use crate::filestore::uri::SIDECAR_SUFFIX;
use crate::filestore::{Artifact, ArtifactFilter, FileStoreError, Uri};

type ScanResults = Vec<Result<Artifact, FileStoreError>>;

pub fn scan(root: &Path, filter: &ArtifactFilter) -> Result<ScanResults, FileStoreError> {
    let days = entries(root, |name| filter.enters_day(name))?;
    Ok(in_each_folder(&days, |day| {
        let sessions = entries(&day.path, |name| filter.enters_session(name))?;
        Ok(in_each_folder(&sessions, |session| scan_session(&day.name, session, filter)))
    }))
}

fn scan_session(
    date: &str,
    session: &FolderEntry,
    filter: &ArtifactFilter,
) -> Result<ScanResults, FileStoreError> {
    let folder = File::open(&session.path).at("list", &session.path)?;
    let sidecars = sidecars(&folder, filter).map_err(io::Error::from).at("list", &session.path)?;
    let select = |(name, kind): &(OsString, RawFileType)| {
        let path = || session.path.join(name);
        let name = printable(name).ok_or_else(|| FileStoreError::Unprintable(path()))?;
        let uri = Uri::new(date, &session.name, &name[..name.len() - SIDECAR_SUFFIX.len()]);
        let mut buffer = [0; 2048];
        if kind.is_file()
            && let Some(json) = read_short(&folder, name, &mut buffer)
        {
            return filter.select(uri, json);
        }
        match read_sidecar(&path())? {
            Some(json) => filter.select(uri, &json),
            None => Ok(None),
        }
    };
    Ok(sidecars.par_iter().filter_map(|sidecar| select(sidecar).transpose()).collect())
}

fn sidecars(
    folder: &File,
    filter: &ArtifactFilter,
) -> rustix::io::Result<Vec<(OsString, RawFileType)>> {
    let mut buffer = [MaybeUninit::uninit(); 16 << 10];
    let mut entries = RawDir::new(folder, &mut buffer);
    let mut sidecars = Vec::new();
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

/// A URI is printed as one line, and must name this file exactly.
fn printable(name: &OsStr) -> Option<&str> {
    name.to_str().filter(|name| !name.contains(char::is_control))
}

/// A folder that cannot be entered adds an error to the results, and the walk goes on.
fn in_each_folder(
    entries: &[FolderEntry],
    scan: impl Fn(&FolderEntry) -> Result<ScanResults, FileStoreError> + Sync,
) -> ScanResults {
    let enter = |entry: &FolderEntry| match entry.kind {
        kind if kind.is_symlink() => Err(FileStoreError::Link(entry.path.clone())),
        kind if !kind.is_dir() => Ok(Vec::new()),
        _ if entry.path.file_name().and_then(printable).is_some() => scan(entry),
        _ => Err(FileStoreError::Unprintable(entry.path.clone())),
    };
    let findings = |entry| enter(entry).unwrap_or_else(|problem| vec![Err(problem)]);
    entries.par_iter().flat_map_iter(findings).collect()
}

struct FolderEntry {
    name: String,
    path: PathBuf,
    kind: FileType,
}

/// A folder that does not exist has no entries.
fn entries(
    folder: &Path,
    wanted: impl Fn(&str) -> bool,
) -> Result<Vec<FolderEntry>, FileStoreError> {
    let listing = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing.at("list", folder)?,
    };
    let mut entries = Vec::new();
    for entry in listing {
        let entry = entry.at("list", folder)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if wanted(&name) {
            let kind = entry.file_type().at("list", folder)?;
            entries.push(FolderEntry { name, path: entry.path(), kind });
        }
    }
    Ok(entries)
}
