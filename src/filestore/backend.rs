//! What a folder and a bucket each do for a store.

use std::io::Read;

use super::incoming::IncomingBlob;
use super::name::CandidateUris;
use super::{Artifact, ArtifactFilter, FileStoreError, Uri};

/// How many bytes of a blob are handled at a time.
pub const CHUNK: usize = 256 << 10;

/// A place that holds blobs and sidecars.
pub trait Backend: Sync {
    /// Stores the blob durably under the first of `names` that is free, and then its sidecar.
    fn create(
        &self,
        names: &mut CandidateUris,
        incoming: &mut IncomingBlob<'_>,
    ) -> Result<Uri, FileStoreError>;

    fn blob(&self, uri: &Uri) -> Result<Option<Blob<'_>>, FileStoreError>;

    /// Reads no more than it takes to tell that a sidecar is too large.
    fn sidecar(&self, uri: &Uri) -> Result<Option<Vec<u8>>, FileStoreError>;

    /// What `filter` selects, in any order, with an error for each file that had to be skipped.
    fn scan(
        &self,
        filter: &ArtifactFilter,
    ) -> Result<Vec<Result<Artifact, FileStoreError>>, FileStoreError>;
}

/// A stored blob, open for reading.
pub struct Blob<'a> {
    pub size: u64,
    pub content: Box<dyn Read + 'a>,
}
