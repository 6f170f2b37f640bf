//! A store in an S3 bucket, behind blocking calls.

mod client;
mod create;
mod failure;
mod keys;
mod retry;
mod scan;
mod writer;

use std::io::{self, Read};

use bytes::{Buf, Bytes};
use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use object_store::aws::AmazonS3;
use object_store::path::Path;
use object_store::{GetResult, ObjectStoreExt};
use tokio::runtime::Runtime;

use super::{Access, Artifact, Backend, Blob, Bucket, Candidates, Error, Filter, Incoming, Uri};
use client::Settings;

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

    async fn read_sidecar(
        &self,
        client: &AmazonS3,
        uri: &Uri,
    ) -> object_store::Result<Option<Vec<u8>>> {
        let Some(found) = open(client, &self.path(&uri.sidecar_key())?).await? else {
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
}

impl Backend for S3 {
    fn create(&self, names: &mut Candidates, incoming: &mut Incoming<'_>) -> Result<Uri, Error> {
        create::create(self, names, incoming)
    }

    fn blob(&self, uri: &Uri) -> Result<Option<Blob<'_>>, Error> {
        let found = self.run(async { open(&self.steady, &self.path(uri.key())?).await })?;
        Ok(found.map(|found| {
            let size = found.meta.size;
            let download = Download { s3: self, chunks: found.into_stream(), chunk: Bytes::new() };
            Blob { size, content: Box::new(download) }
        }))
    }

    fn sidecar(&self, uri: &Uri) -> Result<Option<Vec<u8>>, Error> {
        self.run(self.read_sidecar(&self.quick, uri))
    }

    fn scan(&self, filter: &Filter) -> Result<Vec<Result<Artifact, Error>>, Error> {
        self.run(scan::scan(self, filter))
    }
}

async fn open(client: &AmazonS3, key: &Path) -> object_store::Result<Option<GetResult>> {
    match retry::if_broken(async || client.get(key).await).await {
        Err(error) if failure::is_missing_key(&error) => Ok(None),
        found => found.map(Some),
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
