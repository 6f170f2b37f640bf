//! TesterKit's FileStore: blobs with JSON sidecars, in a folder or an S3 bucket.
//!
//! An artifact is the blob `DATE/SESSION/FILE` and the sidecar `FILE.meta.json` beside it. The blob
//! is made safe first and listings go by sidecars, so whatever is listed is whole.

mod error;
mod get;
mod json;
mod list;
mod local;
mod location;
mod name;
mod put;
#[cfg(feature = "s3")]
mod s3;
mod sidecar;
#[cfg(test)]
mod tests;
mod uri;

use std::collections::HashMap;
use std::io::Read;

pub use error::Error;
pub use json::Object;
pub use list::{Artifact, Filter, Listing};
pub use location::{Bucket, Location, Surroundings};
pub use name::{Kind, Name};
pub use sidecar::{Description, Sidecar};
pub use uri::Uri;

use crate::durable::Disk;
use crate::model::Day;
use name::Candidates;
use put::Incoming;

/// How many bytes of a blob are handled at a time.
const CHUNK: usize = 256 << 10;

pub struct Store {
    backend: Box<dyn Backend>,
    /// Where each name's numbering got to, so that many puts of one name take linear time.
    numbering: HashMap<(Day, Name), Candidates>,
}

/// What lets a [`Store`] into a bucket.
#[derive(Default)]
pub struct Access {
    /// The `AWS_*` variables, by name.
    pub variables: HashMap<String, String>,
    /// Whether, for want of keys, the cloud's metadata service may be asked for some.
    pub instance_credentials: bool,
}

impl Store {
    /// Changes nothing and asks no server: only a put creates a store.
    #[cfg_attr(not(feature = "s3"), expect(unused_variables, reason = "a folder needs no keys"))]
    pub fn open(location: &Location, access: &Access) -> Result<Self, Error> {
        match location {
            Location::Folder(root) if root.metadata().is_ok_and(|found| !found.is_dir()) => {
                Err(Error::RootIsNoFolder(root.clone()))
            }
            Location::Folder(root) => Ok(Self::on(local::Folder::new(Disk::default(), root))),
            #[cfg(feature = "s3")]
            Location::S3(bucket) => s3::S3::new(bucket, access).map(Self::on),
            #[cfg(not(feature = "s3"))]
            Location::S3(bucket) => Err(Error::S3 {
                place: bucket.to_string(),
                cause: "this avdaq was built without the `s3` feature; use a build that has it, \
                        or a folder as --backend"
                    .to_owned(),
            }),
        }
    }

    fn on(backend: impl Backend + 'static) -> Self {
        Self { backend: Box::new(backend), numbering: HashMap::new() }
    }
}

/// Where the bytes live.
trait Backend: Sync {
    /// Stores the blob for good under the first of `names` that is free, and then its sidecar.
    fn create(&self, names: &mut Candidates, incoming: &mut Incoming<'_>) -> Result<Uri, Error>;

    fn blob(&self, uri: &Uri) -> Result<Option<Blob<'_>>, Error>;

    /// Reads no more than it takes to tell that a sidecar is too large.
    fn sidecar(&self, uri: &Uri) -> Result<Option<Vec<u8>>, Error>;

    /// What `filter` selects, in any order, with an error for each file that had to be skipped.
    fn scan(&self, filter: &Filter) -> Result<Vec<Result<Artifact, Error>>, Error>;
}

/// A stored blob, open for reading.
struct Blob<'a> {
    size: u64,
    content: Box<dyn Read + 'a>,
}
