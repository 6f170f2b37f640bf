//! Walking a folder's days and sessions for sidecars, on all cores.

use std::fs::{self, FileType};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::read_sidecar;
use crate::durable::AtPath;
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
    let select = |file: &Entry| {
        file.check_name()?;
        let (Some(blob), Some(json)) = (filter.blob_of(&file.name), read_sidecar(&file.path)?)
        else {
            return Ok(None);
        };
        filter.select(Uri::new(date, &session.name, blob), &json)
    };
    let sidecars = entries(&session.path, |name| filter.blob_of(name).is_some())?;
    Ok(sidecars.par_iter().filter_map(|file| select(file).transpose()).collect())
}

/// A folder that cannot be entered is one more finding, and the walk goes on.
fn in_each_folder(
    entries: &[Entry],
    scan: impl Fn(&Entry) -> Result<Findings, Error> + Sync,
) -> Findings {
    let enter = |entry: &Entry| match entry.kind {
        kind if kind.is_symlink() => Err(Error::Link(entry.path.clone())),
        kind if kind.is_dir() => entry.check_name().and_then(|()| scan(entry)),
        _ => Ok(Vec::new()),
    };
    let findings = |entry| enter(entry).unwrap_or_else(|problem| vec![Err(problem)]);
    entries.par_iter().flat_map_iter(findings).collect()
}

struct Entry {
    name: String,
    path: PathBuf,
    kind: FileType,
}

impl Entry {
    /// A URI is printed as one line, and has to lead back here.
    fn check_name(&self) -> Result<(), Error> {
        if self.name.contains(char::is_control) || !self.path.ends_with(&self.name) {
            return Err(Error::Unprintable(self.path.clone()));
        }
        Ok(())
    }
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
