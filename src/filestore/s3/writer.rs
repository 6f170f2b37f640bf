//! Writing a key that must be free, over a link that loses replies.
//!
//! A write whose reply was lost is refused when it is sent again, just as if a rival had been
//! quicker. Equal content does not tell the two apart, so each object carries its writer's id.

use object_store::aws::AmazonS3;
use object_store::path::Path;
use object_store::{
    Attribute, Attributes, Error, GetOptions, ObjectStore, PutMode, PutOptions, PutPayload,
    PutResult, Result,
};

use super::retry::{self, Pauses};

/// Sent as the header `x-amz-meta-avdaq-put`.
const ID: Attribute = Attribute::Metadata(std::borrow::Cow::Borrowed("avdaq-put"));

/// Writes the objects of one put.
pub struct Writer<'a> {
    id: String,
    /// For looking at who wrote an object.
    client: &'a AmazonS3,
}

enum Owner {
    Nobody,
    ThisWriter,
    Another,
}

impl<'a> Writer<'a> {
    pub fn new(client: &'a AmazonS3) -> Self {
        Self { id: uuid::Uuid::new_v4().to_string(), client }
    }

    /// What marks an object as this writer's.
    pub fn attributes(&self) -> Attributes {
        Attributes::from_iter([(ID, self.id.clone())])
    }

    pub async fn put_new(&self, client: &AmazonS3, key: &Path, content: PutPayload) -> Result<()> {
        let attributes = self.attributes();
        let options = PutOptions { mode: PutMode::Create, attributes, ..Default::default() };
        self.write_new(key, async || client.put_opts(key, content.clone(), options.clone()).await)
            .await
    }

    /// Repeats `write` until `key` is this writer's. If it is another's, that is
    /// [`Error::AlreadyExists`].
    ///
    /// `write` must replace nothing, and give the object [`Self::attributes`].
    pub async fn write_new(
        &self,
        key: &Path,
        write: impl AsyncFn() -> Result<PutResult>,
    ) -> Result<()> {
        let mut pauses = Pauses::default();
        while let Err(error) = write().await {
            match self.owner_of(key).await? {
                Owner::ThisWriter => break,
                Owner::Another => {
                    return Err(Error::AlreadyExists {
                        path: key.to_string(),
                        source: error.into(),
                    });
                }
                Owner::Nobody if may_pass(&error) && pauses.wait().await => {}
                Owner::Nobody => return Err(error),
            }
        }
        Ok(())
    }

    async fn owner_of(&self, key: &Path) -> Result<Owner> {
        let found = match self.client.get_opts(key, GetOptions::new().with_head(true)).await {
            Err(Error::NotFound { .. }) => return Ok(Owner::Nobody),
            found => found?,
        };
        let is_ours = found.attributes.get(&ID).is_some_and(|id| id.as_ref() == self.id);
        Ok(if is_ours { Owner::ThisWriter } else { Owner::Another })
    }
}

/// Whether a write that failed, and left its key free, is worth another try. A conflict can be
/// with a write that is still under way, even an earlier try of ours.
fn may_pass(error: &Error) -> bool {
    let is_conflict = matches!(error, Error::AlreadyExists { .. } | Error::Precondition { .. });
    is_conflict || retry::is_broken(error) || retry::is_timeout(error)
}
