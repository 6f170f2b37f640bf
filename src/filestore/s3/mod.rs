//! A store in an S3 bucket, behind blocking calls.

mod client;
mod create;
mod failure;

use std::io::{self, Read};

use bytes::{Buf, Bytes};
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::AmazonS3;
use object_store::path::Path;
use object_store::{GetResult, ObjectStore, ObjectStoreExt};
use tokio::runtime::Runtime;

use super::{Access, Artifact, Backend, Blob, Bucket, Candidates, Error, Filter, Incoming, Uri};
use client::Settings;

/// Sidecars are tiny, so a listing's time goes into round trips.
const PARALLEL_REQUESTS: usize = 16;

pub(super) struct S3 {
    /// For a command's first request, so that a dead server shows within seconds.
    quick: AmazonS3,
    /// For the rest.
    steady: AmazonS3,
    /// For sending blobs, which may crawl through a modem.
    patient: AmazonS3,
    settings: Settings,
    prefix: Path,
    /// The bucket and its server, for messages.
    place: String,
    runtime: Runtime,
}

impl S3 {
    pub fn new(bucket: &Bucket, access: &Access) -> Result<Self, Error> {
        let open = || -> Result<Self, Box<dyn std::error::Error>> {
            let settings = Settings::new(bucket, access)?;
            let mut runtime = tokio::runtime::Builder::new_multi_thread();
            Ok(Self {
                quick: settings.quick()?,
                steady: settings.steady()?,
                patient: settings.patient()?,
                prefix: Path::parse(&bucket.prefix)?,
                place: format!("{bucket} at {}", settings.server()),
                runtime: runtime.worker_threads(2).enable_all().build()?,
                settings,
            })
        };
        open().map_err(|cause| Error::S3 { place: bucket.to_string(), cause: cause.to_string() })
    }

    /// `parse` keeps `%`, `#` and `?` as they are, where `Path::from` would escape them.
    fn path(&self, key: &str) -> object_store::Result<Path> {
        Ok(Path::parse(format!("{}/{key}", self.prefix))?)
    }

    fn error(&self, cause: String) -> Error {
        Error::S3 { place: self.place.clone(), cause }
    }

    fn run<T>(&self, requests: impl Future<Output = object_store::Result<T>>) -> Result<T, Error> {
        self.runtime.block_on(requests).map_err(|error| self.error(failure::describe(&error)))
    }

    async fn open(&self, client: &AmazonS3, key: &str) -> object_store::Result<Option<GetResult>> {
        match client.get(&self.path(key)?).await {
            Err(error) if failure::is_missing_key(&error) => Ok(None),
            found => found.map(Some),
        }
    }

    async fn read_sidecar(
        &self,
        client: &AmazonS3,
        uri: &Uri,
    ) -> object_store::Result<Option<Vec<u8>>> {
        let Some(found) = self.open(client, &uri.sidecar_key()).await? else {
            return Ok(None);
        };
        let (mut chunks, mut json) = (found.into_stream(), Vec::new());
        while json.len() <= super::sidecar::MAX_BYTES
            && let Some(chunk) = chunks.try_next().await?
        {
            json.extend_from_slice(&chunk);
        }
        Ok(Some(json))
    }

    /// The blobs of one day whose sidecars are worth reading. object_store turns the pages.
    async fn list_day(&self, day: Path, filter: &Filter) -> object_store::Result<Vec<Uri>> {
        let date = day.filename().unwrap_or_default();
        let session =
            filter.session.as_ref().and_then(|id| self.path(&format!("{date}/{id}")).ok());
        let uri = |key: &Path| {
            let below = key.as_ref().strip_prefix(day.as_ref())?.strip_prefix('/')?;
            let (session, file) = below.split_once('/')?;
            let wanted = filter.enters_session(session) && !file.contains('/');
            filter.blob_of(file).filter(|_| wanted).map(|blob| Uri::new(date, session, blob))
        };
        let objects = self.steady.list(Some(session.as_ref().unwrap_or(&day)));
        objects.try_filter_map(async |object| Ok(uri(&object.location))).try_collect().await
    }
}

impl Backend for S3 {
    fn create(&self, names: &mut Candidates, incoming: &mut Incoming<'_>) -> Result<Uri, Error> {
        create::create(self, names, incoming)
    }

    fn blob(&self, uri: &Uri) -> Result<Option<Blob<'_>>, Error> {
        Ok(self.run(self.open(&self.steady, uri.key()))?.map(|found| {
            let size = found.meta.size;
            let download = Download { s3: self, chunks: found.into_stream(), chunk: Bytes::new() };
            Blob { size, content: Box::new(download) }
        }))
    }

    fn sidecar(&self, uri: &Uri) -> Result<Option<Vec<u8>>, Error> {
        self.run(self.read_sidecar(&self.quick, uri))
    }

    fn scan(&self, filter: &Filter) -> Result<Vec<Result<Artifact, Error>>, Error> {
        let days = self.run(self.quick.list_with_delimiter(Some(&self.prefix)))?.common_prefixes;
        let days = days.into_iter().filter(|day| filter.enters_day(day.filename().unwrap_or("")));
        let listed = stream::iter(days).map(|day| self.list_day(day, filter));
        let uris = self.run(listed.buffer_unordered(PARALLEL_REQUESTS).try_concat())?;

        let findings = stream::iter(uris).map(async |uri| {
            let json = self.read_sidecar(&self.steady, &uri).await?;
            Ok(json.and_then(|json| filter.select(uri, &json).transpose()))
        });
        let findings = findings.buffer_unordered(PARALLEL_REQUESTS);
        self.run(findings.try_filter_map(async |finding| Ok(finding)).try_collect())
    }
}

struct Download<'a> {
    s3: &'a S3,
    chunks: BoxStream<'static, object_store::Result<Bytes>>,
    chunk: Bytes,
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            match self.s3.run(self.chunks.try_next()).map_err(io::Error::other)? {
                Some(chunk) => self.chunk = chunk,
                None => return Ok(0),
            }
        }
        (&mut self.chunk).reader().read(buffer)
    }
}
