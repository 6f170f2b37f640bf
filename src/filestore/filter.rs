//! Choosing artifacts by their names and sidecars.

use super::uri::SIDECAR_SUFFIX;
use super::{FileStoreError, Sidecar, Uri};
use crate::model::Day;

#[derive(Debug, serde::Serialize)]
pub struct Artifact {
    pub uri: Uri,
    #[serde(flatten)]
    pub sidecar: Box<Sidecar>,
}

/// Selects the artifacts that meet every condition given.
#[derive(Debug, Default)]
pub struct ArtifactFilter {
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

impl ArtifactFilter {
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
    pub(super) fn select(&self, uri: Uri, json: &[u8]) -> Result<Option<Artifact>, FileStoreError> {
        let sidecar = match Sidecar::parse(json) {
            Ok(sidecar) => sidecar,
            Err(cause) => return Err(FileStoreError::Sidecar { uri, cause }),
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
