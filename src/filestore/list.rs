//! Finding artifacts by their sidecars.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::uri::SIDECAR_SUFFIX;
use super::{Error, Sidecar, Store, Uri};
use crate::model::{Day, Progress};

#[derive(Debug, serde::Serialize)]
pub struct Artifact {
    pub uri: Uri,
    #[serde(flatten)]
    pub sidecar: Box<Sidecar>,
}

#[derive(Debug, Default)]
pub struct Listing {
    /// Sorted by URI.
    pub artifacts: Vec<Artifact>,
    /// Why something was left out.
    pub problems: Vec<Error>,
}

/// Selects the artifacts that meet every condition given.
#[derive(Debug, Default)]
pub struct Filter {
    pub file_name: Option<glob::Pattern>,
    pub session: Option<String>,
    pub run_id: Option<String>,
    /// The first day, included.
    pub since: Option<Day>,
    /// The last day, included.
    pub until: Option<Day>,
    /// A whole type, or one such as `image/*`.
    pub mime: Option<String>,
    pub attributes: Vec<(String, String)>,
}

impl Store {
    /// Reads no blob.
    pub fn list(&self, filter: &Filter) -> Result<Listing, Error> {
        let mut listing = Listing::default();
        for found in self.backend.scan(filter)? {
            match found {
                Ok(artifact) => listing.artifacts.push(artifact),
                Err(problem) => listing.problems.push(problem),
            }
        }
        listing.artifacts.sort_unstable_by(|a, b| a.uri.cmp(&b.uri));
        listing.problems.sort_by_cached_key(Error::to_string);
        Ok(listing)
    }

    /// Reads every listed blob, and turns those that do not match their sidecar into problems.
    pub fn verify(&self, listing: &mut Listing, progress: Progress<'_>) -> Result<(), Error> {
        let sizes = listing.artifacts.iter().map(|artifact| artifact.sidecar.size_bytes);
        let (total, done) = (sizes.fold(0, u64::saturating_add), AtomicU64::new(0));
        let check = |Artifact { uri, sidecar }: &Artifact| {
            let counted = AtomicU64::new(0);
            self.get(uri, Some(sidecar))?.copy_to(&mut io::sink(), &|read, _| {
                let step = read - counted.swap(read, Ordering::Relaxed);
                progress(done.fetch_add(step, Ordering::Relaxed) + step, total);
            })
        };
        let verdicts = listing.artifacts.par_iter().map(|artifact| match check(artifact) {
            // A bucket that stops answering says nothing about the blobs in it.
            Err(error @ Error::S3 { .. }) => Err(error),
            checked => Ok(checked.err()),
        });
        let verdicts: Vec<Option<Error>> = verdicts.collect::<Result<_, _>>()?;
        let mut is_sound = verdicts.iter().map(Option::is_none);
        listing.artifacts.retain(|_| is_sound.next() == Some(true));
        listing.problems.extend(verdicts.into_iter().flatten());
        Ok(())
    }
}

impl Filter {
    /// Whether to look into a folder right below the root, where `_*` is TesterKit's catalog.
    pub(super) fn enters_day(&self, folder: &str) -> bool {
        let day = folder.parse::<Day>().ok();
        !folder.starts_with('_')
            && self.since.is_none_or(|since| day.is_some_and(|day| day >= since))
            && self.until.is_none_or(|until| day.is_some_and(|day| day <= until))
    }

    pub(super) fn enters_session(&self, folder: &str) -> bool {
        self.session.as_ref().is_none_or(|session| session == folder)
    }

    /// The name of the blob, if `file` is a sidecar worth reading. No temporary file is a sidecar.
    pub(super) fn blob_of<'a>(&self, file: &'a str) -> Option<&'a str> {
        let blob = file.strip_suffix(SIDECAR_SUFFIX).filter(|blob| !blob.is_empty())?;
        self.file_name.as_ref().is_none_or(|pattern| pattern.matches(blob)).then_some(blob)
    }

    /// The artifact, if its sidecar meets the remaining conditions.
    pub(super) fn select(&self, uri: Uri, json: &[u8]) -> Result<Option<Artifact>, Error> {
        let sidecar = match Sidecar::parse(json) {
            Ok(sidecar) => sidecar,
            Err(cause) => return Err(Error::Sidecar { uri, cause }),
        };
        let found = &sidecar.description;
        let selected = (self.run_id.is_none() || self.run_id == found.run_id)
            && self.mime.as_ref().is_none_or(|wanted| mime_matches(wanted, &found.mime))
            && self.attributes.iter().all(|(key, wanted)| found.attributes.has(key, wanted));
        Ok(selected.then(|| Artifact { uri, sidecar: Box::new(sidecar) }))
    }
}

fn mime_matches(wanted: &str, mime: &str) -> bool {
    wanted.strip_suffix('*').map_or(mime == wanted, |start| mime.starts_with(start))
}
