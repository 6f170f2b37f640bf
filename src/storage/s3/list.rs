//! Listing a bucket's keys, page by page.

use object_store::aws::AmazonS3;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::{self, Path};
use object_store::{ListResult, ObjectMeta};

use super::retry::Patience;
use super::{S3Client, S3Error, Timeout};

/// What S3 puts on a page unless told otherwise.
const FULL_PAGE: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// The folders right below the prefix.
    Folders,
    /// Every object, however deep.
    Objects,
}

#[derive(Default)]
pub struct KeyListing {
    pub keys: Vec<Path>,
    /// With [`Depth::Folders`], the objects that lie beside the folders.
    pub files: Vec<ObjectMeta>,
    /// Keys that object_store cannot address, such as one with a tab or `//` in it.
    pub unusable: Vec<String>,
}

impl S3Client {
    /// The keys that start with `prefix`, which is the start of a whole key.
    pub async fn list(
        &self,
        prefix: &str,
        depth: Depth,
        timeout: Timeout,
    ) -> Result<KeyListing, S3Error> {
        self.list_after(prefix, None, depth, timeout).await
    }

    /// Like [`Self::list`], and the server leaves out the keys up to `offset`.
    pub(super) async fn list_after(
        &self,
        prefix: &str,
        offset: Option<String>,
        depth: Depth,
        timeout: Timeout,
    ) -> Result<KeyListing, S3Error> {
        let patience = self.settings.patience(timeout);
        let listed = list_pages(self.with(timeout), patience, prefix, offset, depth).await;
        listed.map_err(|error| S3Error { is_of_object: false, ..self.failed(error) })
    }
}

/// object_store refuses a whole page for one unusable key. So such a page is halved until that
/// key stands alone, and the listing resumes after it.
async fn list_pages(
    client: &AmazonS3,
    patience: Patience,
    prefix: &str,
    offset: Option<String>,
    depth: Depth,
) -> object_store::Result<KeyListing> {
    let delimiter = (depth == Depth::Folders).then(|| "/".into());
    let from_the_start = PaginatedListOptions { delimiter, offset, ..Default::default() };
    let mut found = KeyListing::default();
    let mut options = from_the_start.clone();
    loop {
        let list = || client.list_paginated(Some(prefix), options.clone());
        match patience.repeat(list).await {
            Ok(page) => {
                let ListResult { objects, common_prefixes, .. } = page.result;
                match depth {
                    Depth::Folders => {
                        found.keys.extend(common_prefixes);
                        found.files.extend(objects);
                    }
                    Depth::Objects => found.keys.extend(objects.into_iter().map(|it| it.location)),
                }
                if page.page_token.is_none() {
                    return Ok(found);
                }
                options.page_token = page.page_token;
                options.offset = None;
            }
            Err(error) => match (unusable_key(&error), options.max_keys.unwrap_or(FULL_PAGE)) {
                (Some(_), size @ 2..) => options.max_keys = Some(size / 2),
                // A server that ignores the offset would bring the same key for ever.
                (Some(key), _) if !found.unusable.contains(key) => {
                    options = from_the_start.clone();
                    options.offset = Some(offset_after(key, depth));
                    found.unusable.push(key.clone());
                }
                _ => return Err(error),
            },
        }
    }
}

fn unusable_key(error: &object_store::Error) -> Option<&String> {
    match error {
        object_store::Error::InvalidPath {
            source: path::Error::BadSegment { path, .. } | path::Error::EmptySegment { path },
        } => Some(path),
        _ => None,
    }
}

/// The offset that skips `key`. For a folder it skips every key inside too, since `0` is the
/// character after `/`.
fn offset_after(key: &str, depth: Depth) -> String {
    let folder = key.strip_suffix('/').filter(|_| depth == Depth::Folders);
    folder.map_or_else(|| key.to_owned(), |folder| format!("{folder}0"))
}
