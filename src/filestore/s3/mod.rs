//! A store in an S3 bucket.

mod create;
mod scan;

use super::backend::{Backend, Blob};
use super::incoming::IncomingBlob;
use super::name::CandidateUris;
use super::{Artifact, ArtifactFilter, FileStoreError, Uri};
use crate::storage::s3::{S3Client, Timeout};

impl Backend for S3Client {
    fn create(
        &self,
        names: &mut CandidateUris,
        incoming: &mut IncomingBlob<'_>,
    ) -> Result<Uri, FileStoreError> {
        create::create(self, names, incoming)
    }

    fn blob(&self, uri: &Uri) -> Result<Option<Blob<'_>>, FileStoreError> {
        let key = self.key(uri.key())?;
        let found = self.block_on(self.get(&key, Timeout::Normal))?;
        Ok(found.map(|download| Blob { size: download.size(), content: Box::new(download) }))
    }

    fn sidecar(&self, uri: &Uri) -> Result<Option<Vec<u8>>, FileStoreError> {
        Ok(self.block_on(scan::read_sidecar(self, uri, Timeout::Short))?)
    }

    fn scan(
        &self,
        filter: &ArtifactFilter,
    ) -> Result<Vec<Result<Artifact, FileStoreError>>, FileStoreError> {
        Ok(self.block_on(scan::scan(self, filter))?)
    }
}
