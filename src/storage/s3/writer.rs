//! Writing a key that must be free, over a link that loses replies.
//!
//! A write whose reply was lost is refused when it is sent again, just as if a rival had been
//! quicker. Equal content does not tell the two apart, so each object carries its writer's id.

use object_store::path::Path;
use object_store::{
    Attribute, Attributes, Error, GetOptions, ObjectStore, PutMode, PutOptions, PutPayload,
    PutResult,
};

use super::error::LinkFault;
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
    pub async fn put_new(&self, key: &Path, content: Vec<u8>) -> Result<(), S3Error> {
        self.put(key, content.into()).await.map_err(|error| self.client.failed(error))
    }

    /// Writes an empty object, unless another writer has the key. Returns whether it did.
    pub async fn claim(&self, key: &Path) -> Result<bool, S3Error> {
        match self.put(key, PutPayload::new()).await {
            Ok(()) => Ok(true),
            Err(Error::AlreadyExists { .. }) => Ok(false),
            Err(error) => Err(self.client.failed(error)),
        }
    }

    async fn put(&self, key: &Path, content: PutPayload) -> object_store::Result<()> {
        let attributes = self.attributes();
        let options = PutOptions { mode: PutMode::Create, attributes, ..Default::default() };
        let store = self.client.with(Timeout::Normal);
        let put = || store.put_opts(key, content.clone(), options.clone());
        self.write_new(key, content.content_length(), put).await
    }

    /// What marks an object as this writer's.
    pub(super) fn attributes(&self) -> Attributes {
        Attributes::from_iter([(ID, self.id.clone())])
    }

    /// Repeats `write`, which sends `bytes`, until `key` is this writer's. If it is another's, that is
    /// [`Error::AlreadyExists`].
    ///
    /// `write` must replace nothing, and give the object [`Self::attributes`].
    pub(super) async fn write_new<F: Future<Output = object_store::Result<PutResult>>>(
        &self,
        key: &Path,
        bytes: usize,
        write: impl Fn() -> F,
    ) -> object_store::Result<()> {
        let attempt = || async {
            let Err(error) = write().await else { return Ok(()) };
            let is_conflict =
                matches!(error, Error::AlreadyExists { .. } | Error::Precondition { .. });
            match self.owner_of(key).await {
                Ok(Owner::ThisWriter) => Ok(()),
                Ok(Owner::Another) => Err(Error::AlreadyExists {
                    path: key.to_string(),
                    source: "it is taken".into(),
                }),
                // The write that is still under way may be an earlier try of ours.
                Ok(Owner::Nobody) if is_conflict => Err(LinkFault::Conflict.into()),
                Err(unknown) if is_conflict => Err(unknown),
                Ok(Owner::Nobody) | Err(_) => Err(error),
            }
        };
        self.client.settings.patience(Timeout::Normal).sending(bytes).repeat(attempt).await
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
