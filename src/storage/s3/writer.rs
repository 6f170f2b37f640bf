//! Writing a key that must be free, over a link that loses replies.
//!
//! A write whose reply was lost is refused when it is sent again, just as if a rival had been
//! quicker. Equal content does not tell the two apart, so each object carries its writer's id.

use object_store::path::Path;
use object_store::{
    Attribute, Attributes, Error, GetOptions, ObjectStore, PutMode, PutOptions, PutPayload,
    PutResult,
};

use super::retry::{self, BACKOFF, MAX_RETRIES};
use super::{S3Client, S3Error, Timeout};

/// Sent as the header `x-amz-meta-avdaq-put`.
const ID: Attribute = Attribute::Metadata(std::borrow::Cow::Borrowed("avdaq-put"));

/// Writes objects that replace nothing, and marks them with an id of its own.
pub struct ObjectWriter<'a> {
    id: String,
    pub(super) client: &'a S3Client,
}

enum Owner {
    Nobody,
    ThisWriter,
    Another,
}

impl<'a> ObjectWriter<'a> {
    pub fn new(client: &'a S3Client) -> Self {
        Self { id: uuid::Uuid::new_v4().to_string(), client }
    }

    /// Writes an object. It is an error if another writer has the key.
    pub async fn put_new(
        &self,
        key: &Path,
        content: Vec<u8>,
        timeout: Timeout,
    ) -> Result<(), S3Error> {
        self.put(key, content.into(), timeout).await.map_err(|error| self.client.failed(error))
    }

    /// Writes an empty object, unless another writer has the key. Returns whether it did.
    pub async fn claim(&self, key: &Path) -> Result<bool, S3Error> {
        match self.put(key, PutPayload::new(), Timeout::Normal).await {
            Ok(()) => Ok(true),
            Err(Error::AlreadyExists { .. }) => Ok(false),
            Err(error) => Err(self.client.failed(error)),
        }
    }

    async fn put(
        &self,
        key: &Path,
        content: PutPayload,
        timeout: Timeout,
    ) -> object_store::Result<()> {
        let attributes = self.attributes();
        let options = PutOptions { mode: PutMode::Create, attributes, ..Default::default() };
        let store = self.client.with(timeout);
        let put = async || store.put_opts(key, content.clone(), options.clone()).await;
        self.write_new(key, put).await
    }

    /// What marks an object as this writer's.
    pub(super) fn attributes(&self) -> Attributes {
        Attributes::from_iter([(ID, self.id.clone())])
    }

    /// Repeats `write` until `key` is this writer's. If it is another's, that is
    /// [`Error::AlreadyExists`].
    ///
    /// `write` must replace nothing, and give the object [`Self::attributes`].
    pub(super) async fn write_new(
        &self,
        key: &Path,
        write: impl AsyncFn() -> object_store::Result<PutResult>,
    ) -> object_store::Result<()> {
        let mut backoff = BACKOFF;
        while let Err(error) = write().await {
            match self.owner_of(key).await? {
                Owner::ThisWriter => break,
                Owner::Another => {
                    return Err(Error::AlreadyExists {
                        path: key.to_string(),
                        source: error.into(),
                    });
                }
                Owner::Nobody if is_transient(&error) && backoff.failures() < MAX_RETRIES => {
                    backoff.wait().await;
                }
                Owner::Nobody => return Err(error),
            }
        }
        Ok(())
    }

    async fn owner_of(&self, key: &Path) -> object_store::Result<Owner> {
        let head = GetOptions::new().with_head(true);
        let found = match self.client.with(Timeout::Normal).get_opts(key, head).await {
            Err(Error::NotFound { .. }) => return Ok(Owner::Nobody),
            found => found?,
        };
        let is_ours = found.attributes.get(&ID).is_some_and(|id| id.as_ref() == self.id);
        Ok(if is_ours { Owner::ThisWriter } else { Owner::Another })
    }
}

/// Whether a write that failed, and left its key free, is worth another try. A conflict can be
/// with a write that is still under way, even an earlier try of ours.
fn is_transient(error: &Error) -> bool {
    let is_conflict = matches!(error, Error::AlreadyExists { .. } | Error::Precondition { .. });
    is_conflict || retry::is_broken(error) || retry::is_timeout(error)
}
