//! Walking a bucket's days for sidecars, many requests at a time.

use futures_util::{StreamExt, TryStreamExt, stream};

use crate::filestore::{Artifact, ArtifactFilter, FileStoreError, Uri, sidecar};
use crate::storage::s3::{Depth, ObjectKey, S3Client, S3Error, Timeout};

/// Sidecars are tiny, so a listing's time goes into round trips.
const PARALLEL_REQUESTS: usize = 16;

pub async fn scan(
    s3: &S3Client,
    filter: &ArtifactFilter,
) -> Result<Vec<Result<Artifact, FileStoreError>>, S3Error> {
    let root = s3.root();
    let days = s3.list(&root, Depth::Folders, Timeout::Short).await?;
    let dates =
        days.keys.iter().filter_map(ObjectKey::filename).filter(|day| filter.enters_day(day));
    let listed = stream::iter(dates).map(|date| blobs_of_day(s3, &root, date, filter));
    let uris = listed.buffer_unordered(PARALLEL_REQUESTS).try_concat().await?;
    let findings = stream::iter(uris).map(|uri| describe(s3, uri, filter));
    let findings: Vec<_> = findings.buffer_unordered(PARALLEL_REQUESTS).try_collect().await?;

    let is_wanted = |key: &String| key.strip_prefix(&root).is_some_and(|d| filter.enters_day(d));
    let skipped = days.unusable.into_iter().filter(is_wanted);
    let skipped = skipped.map(|key| Err(FileStoreError::Unprintable(key.into())));
    Ok(findings.into_iter().flatten().chain(skipped).collect())
}

async fn describe(
    s3: &S3Client,
    uri: Result<Uri, FileStoreError>,
    filter: &ArtifactFilter,
) -> Result<Option<Result<Artifact, FileStoreError>>, S3Error> {
    let uri = match uri {
        Ok(uri) => uri,
        Err(problem) => return Ok(Some(Err(problem))),
    };
    let json = read_sidecar(s3, &uri, Timeout::Normal).await?;
    Ok(json.and_then(|json| filter.select(uri, &json).transpose()))
}

pub async fn read_sidecar(
    s3: &S3Client,
    uri: &Uri,
    timeout: Timeout,
) -> Result<Option<Vec<u8>>, S3Error> {
    let key = s3.key(&uri.sidecar_key())?;
    match s3.get(&key, timeout).await? {
        Some(download) => download.read_up_to(sidecar::MAX_BYTES).await.map(Some),
        None => Ok(None),
    }
}

/// The blobs of one day whose sidecars are worth reading.
async fn blobs_of_day(
    s3: &S3Client,
    root: &str,
    date: &str,
    filter: &ArtifactFilter,
) -> Result<Vec<Result<Uri, FileStoreError>>, S3Error> {
    let day = format!("{root}{date}/");
    let prefix = filter.session.as_ref().map_or(day.clone(), |session| format!("{day}{session}/"));
    let found = s3.list(&prefix, Depth::Objects, Timeout::Normal).await?;
    let select = |key: &str| {
        let (session, file) = key.strip_prefix(&day)?.split_once('/')?;
        let is_wanted = !session.is_empty() && filter.enters_session(session);
        let blob = filter.blob_of(file).filter(|blob| is_wanted && !blob.contains('/'))?;
        let is_usable = !key.contains(char::is_control) && ObjectKey::parse(key).is_ok();
        let uri = is_usable.then(|| Uri::new(date, session, blob));
        Some(uri.ok_or_else(|| FileStoreError::Unprintable(key.into())))
    };
    let keys =
        found.keys.iter().map(ObjectKey::as_ref).chain(found.unusable.iter().map(String::as_str));
    Ok(keys.filter_map(select).collect())
}
