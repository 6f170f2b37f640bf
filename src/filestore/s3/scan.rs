//! Walking a bucket's days for sidecars, many requests at a time.

use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::path::Path;

use super::S3;
use super::keys::{self, Depth};
use crate::filestore::{Artifact, Error, Filter, Uri};

/// Sidecars are tiny, so a listing's time goes into round trips.
const PARALLEL_REQUESTS: usize = 16;

type Finding = Result<Artifact, Error>;

pub async fn scan(s3: &S3, filter: &Filter) -> object_store::Result<Vec<Finding>> {
    let root = if s3.prefix.is_root() { String::new() } else { format!("{}/", s3.prefix) };
    let days = keys::starting_with(&s3.quick, &root, Depth::Folders).await?;
    let dates = days.paths.iter().filter_map(Path::filename).filter(|day| filter.enters_day(day));
    let listed = stream::iter(dates).map(|date| blobs_of_day(s3, &root, date, filter));
    let uris = listed.buffer_unordered(PARALLEL_REQUESTS).try_concat().await?;
    let findings = stream::iter(uris).map(|uri| describe(s3, uri, filter));
    let findings: Vec<_> = findings.buffer_unordered(PARALLEL_REQUESTS).try_collect().await?;

    let is_wanted = |key: &String| key.strip_prefix(&root).is_some_and(|d| filter.enters_day(d));
    let skipped = days.unusable.into_iter().filter(is_wanted);
    let skipped = skipped.map(|key| Err(Error::Unprintable(key.into())));
    Ok(findings.into_iter().flatten().chain(skipped).collect())
}

async fn describe(
    s3: &S3,
    uri: Result<Uri, Error>,
    filter: &Filter,
) -> object_store::Result<Option<Finding>> {
    let uri = match uri {
        Ok(uri) => uri,
        Err(problem) => return Ok(Some(Err(problem))),
    };
    let json = s3.read_sidecar(&s3.steady, &uri).await?;
    Ok(json.and_then(|json| filter.select(uri, &json).transpose()))
}

/// The blobs of one day whose sidecars are worth reading.
async fn blobs_of_day(
    s3: &S3,
    root: &str,
    date: &str,
    filter: &Filter,
) -> object_store::Result<Vec<Result<Uri, Error>>> {
    let day = format!("{root}{date}/");
    let prefix = filter.session.as_ref().map_or(day.clone(), |session| format!("{day}{session}/"));
    let found = keys::starting_with(&s3.steady, &prefix, Depth::Objects).await?;
    let select = |key: &str| {
        let (session, file) = key.strip_prefix(&day)?.split_once('/')?;
        let is_wanted = !session.is_empty() && filter.enters_session(session);
        let blob = filter.blob_of(file).filter(|blob| is_wanted && !blob.contains('/'))?;
        let is_usable = !key.contains(char::is_control) && Path::parse(key).is_ok();
        let uri = is_usable.then(|| Uri::new(date, session, blob));
        Some(uri.ok_or_else(|| Error::Unprintable(key.into())))
    };
    let keys =
        found.paths.iter().map(Path::as_ref).chain(found.unusable.iter().map(String::as_str));
    Ok(keys.filter_map(select).collect())
}
