//! A bucket that is ready for requests.

use object_store::ObjectStoreExt;
use object_store::aws::AmazonS3;
use object_store::path::Path;
use tokio::runtime::Runtime;

use super::error::{S3Error, describe, is_of_object};
use super::link::HttpLink;
use super::settings::{ClientSettings, Timeout};
use crate::model::{S3Access, S3Url};

/// Makes requests for the keys below the prefix of one bucket.
pub struct S3Client {
    short: AmazonS3,
    normal: AmazonS3,
    pub(super) link: HttpLink,
    pub(super) settings: ClientSettings,
    pub(super) runtime: Runtime,
    prefix: Path,
    /// The bucket and its server, for messages.
    place: String,
}

impl S3Client {
    /// Checks the settings, and makes no request.
    pub fn new(bucket: &S3Url, access: &S3Access) -> Result<Self, S3Error> {
        let failed = |cause| S3Error { place: bucket.to_string(), cause, is_of_object: false };
        let settings = ClientSettings::new(bucket, access).map_err(failed)?;
        Self::build(bucket, settings).map_err(|cause| failed(cause.to_string().into()))
    }

    fn build(bucket: &S3Url, settings: ClientSettings) -> Result<Self, Box<dyn std::error::Error>> {
        let link = settings.link()?;
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        Ok(Self {
            short: settings.client(&link, Timeout::Short)?,
            normal: settings.client(&link, Timeout::Normal)?,
            link,
            prefix: Path::parse(&bucket.prefix)?,
            place: format!("{bucket} at {}", settings.server()),
            runtime: runtime.worker_threads(2).enable_all().build()?,
            settings,
        })
    }

    /// Runs requests until they are done.
    pub fn block_on<T>(&self, requests: impl Future<Output = T>) -> T {
        self.runtime.block_on(requests)
    }

    /// What every key starts with: the prefix and a slash, or nothing for a whole bucket.
    pub fn root(&self) -> String {
        if self.prefix.is_root() { String::new() } else { format!("{}/", self.prefix) }
    }

    /// The key of `path`, which is relative to the root.
    pub fn key(&self, path: &str) -> Result<Path, S3Error> {
        // `parse` keeps `%`, `#` and `?` as they are, where `Path::from` would escape them.
        Path::parse(format!("{}/{path}", self.prefix)).map_err(|error| self.failed(error.into()))
    }

    pub async fn delete(&self, key: &Path, timeout: Timeout) -> Result<(), S3Error> {
        let deleted =
            self.settings.patience(timeout).repeat(|| self.with(timeout).delete(key)).await;
        deleted.map_err(|error| self.failed(error))
    }

    pub(super) fn with(&self, timeout: Timeout) -> &AmazonS3 {
        match timeout {
            Timeout::Short => &self.short,
            Timeout::Normal => &self.normal,
        }
    }

    pub(super) fn error(&self, cause: String) -> S3Error {
        S3Error { place: self.place.clone(), cause: cause.into(), is_of_object: false }
    }

    pub(super) fn failed(&self, error: object_store::Error) -> S3Error {
        S3Error { is_of_object: is_of_object(&error), ..self.error(describe(&error)) }
    }
}
