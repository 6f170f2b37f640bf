//! A store in a folder. The root may be a symbolic link, but none below it is followed.

mod create;
mod folder;
mod scan;

pub use folder::StoreFolder;

use super::backend::{Backend, Blob};
use super::incoming::IncomingBlob;
use super::name::CandidateUris;
use super::{Artifact, ArtifactFilter, FileStoreError, Uri};

impl Backend for StoreFolder {
    fn create(
        &self,
        names: &mut CandidateUris,
        incoming: &mut IncomingBlob<'_>,
    ) -> Result<Uri, FileStoreError> {
        create::create(self, names, incoming)
    }

    fn blob(&self, uri: &Uri) -> Result<Option<Blob<'_>>, FileStoreError> {
        let path = self.path(uri.key())?;
        let opened = folder::open(&path)?;
        Ok(opened.map(|(file, size)| Blob { size, content: Box::new(file) }))
    }

    fn sidecar(&self, uri: &Uri) -> Result<Option<Vec<u8>>, FileStoreError> {
        folder::read_sidecar(&self.path(&uri.sidecar_key())?)
    }

    fn scan(
        &self,
        filter: &ArtifactFilter,
    ) -> Result<Vec<Result<Artifact, FileStoreError>>, FileStoreError> {
        scan::scan(&self.root, filter)
    }
}
