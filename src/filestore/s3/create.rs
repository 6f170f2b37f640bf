//! Adding an artifact to a bucket.
//!
//! A multipart upload is tied to its key from the start, and a pipe cannot be read twice, so the
//! name is settled first: a conditional write of an empty claim beside it keeps other avdaqs off.
//! A killed put leaves at most that claim and a whole blob, neither of which is listed. The blob
//! and the sidecar are conditional writes too, for the sake of writers that know no claims.

use std::collections::{HashSet, VecDeque};

use object_store::aws::AmazonS3;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path;
use object_store::{MultipartId, ObjectStore, ObjectStoreExt, PutMode, PutPayload};
use tokio::task::JoinHandle;

use super::S3;
use crate::filestore::{Candidates, Error, Incoming, Uri};

/// Shaped like TesterKit's temporary names.
const CLAIM_SUFFIX: &str = ".part-00000000";
const PART_BYTES: usize = 8 << 20;
const PARTS_IN_FLIGHT: usize = 3;
/// S3's own limit.
const MAX_PARTS: usize = 10_000;

pub fn create(s3: &S3, names: &mut Candidates, incoming: &mut Incoming<'_>) -> Result<Uri, Error> {
    let taken = s3.run(keys_starting_with(s3, &names.prefix()))?;
    let first_part = read_part(incoming)?;
    let keys = loop {
        let uri = names.advance();
        let keys = s3.run(async { Keys::of(s3, uri) })?;
        let is_taken = [&keys.blob, &keys.sidecar, &keys.claim].iter().any(|k| taken.contains(k));
        if !is_taken && s3.run(claim(s3, &keys))? {
            break keys;
        }
    };
    let stored = if first_part.content_length() < PART_BYTES {
        s3.run(put_new(&s3.patient, &keys.blob, first_part))
    } else {
        put_in_parts(s3, &keys.blob, first_part, incoming)
    };
    let described =
        stored.and_then(|()| s3.run(put_new(&s3.steady, &keys.sidecar, incoming.sidecar().into())));
    s3.runtime.block_on(release(s3, &keys));
    described.map(|()| keys.uri)
}

struct Keys {
    uri: Uri,
    blob: Path,
    sidecar: Path,
    claim: Path,
}

impl Keys {
    fn of(s3: &S3, uri: Uri) -> object_store::Result<Self> {
        Ok(Self {
            blob: s3.path(uri.key())?,
            sidecar: s3.path(&uri.sidecar_key())?,
            claim: s3.path(&format!("{}{CLAIM_SUFFIX}", uri.key()))?,
            uri,
        })
    }
}

/// One listing spares a request for each number that is in use.
async fn keys_starting_with(s3: &S3, start: &str) -> object_store::Result<HashSet<Path>> {
    let start = s3.path(start)?;
    let (mut keys, mut page_token) = (HashSet::new(), None);
    loop {
        let options = PaginatedListOptions { page_token, ..Default::default() };
        let page = s3.quick.list_paginated(Some(start.as_ref()), options).await?;
        keys.extend(page.result.objects.into_iter().map(|object| object.location));
        page_token = page.page_token;
        if page_token.is_none() {
            return Ok(keys);
        }
    }
}

async fn claim(s3: &S3, keys: &Keys) -> object_store::Result<bool> {
    match put_new(&s3.steady, &keys.claim, PutPayload::new()).await {
        Err(object_store::Error::AlreadyExists { .. }) => return Ok(false),
        claimed => claimed?,
    }
    // Since our listing, another put may have claimed this name, used it and let go.
    match s3.steady.head(&keys.blob).await {
        Err(object_store::Error::NotFound { .. }) => Ok(true),
        found => {
            release(s3, keys).await;
            found.map(|_| false)
        }
    }
}

/// A claim that stays costs a later put a number, and nothing else.
async fn release(s3: &S3, keys: &Keys) {
    let _ = s3.quick.delete(&keys.claim).await;
}

async fn put_new(client: &AmazonS3, key: &Path, content: PutPayload) -> object_store::Result<()> {
    client.put_opts(key, content, PutMode::Create.into()).await.map(drop)
}

/// Only the last part is short.
fn read_part(incoming: &mut Incoming<'_>) -> Result<PutPayload, Error> {
    let (mut part, mut filled) = (vec![0; PART_BYTES], 0);
    while filled < PART_BYTES
        && let chunk @ [_, ..] = incoming.read(&mut part[filled..])?
    {
        filled += chunk.len();
    }
    part.truncate(filled);
    Ok(part.into())
}

fn put_in_parts(
    s3: &S3,
    key: &Path,
    first_part: PutPayload,
    incoming: &mut Incoming<'_>,
) -> Result<(), Error> {
    let id = s3.run(s3.steady.create_multipart(key))?;
    let mut upload = Upload { s3, key, id, sending: VecDeque::new(), sent: Vec::new() };
    let completed = upload.send_all(first_part, incoming);
    if completed.is_err() {
        upload.sending.iter().for_each(JoinHandle::abort);
        // Failing this, the parts wait for the bucket's lifecycle rule.
        let _ = s3.run(s3.quick.abort_multipart(key, &upload.id));
    }
    completed
}

/// A multipart upload, whose parts travel while the next is read.
struct Upload<'a> {
    s3: &'a S3,
    key: &'a Path,
    id: MultipartId,
    sending: VecDeque<JoinHandle<object_store::Result<PartId>>>,
    sent: Vec<PartId>,
}

impl Upload<'_> {
    fn send_all(&mut self, mut part: PutPayload, incoming: &mut Incoming<'_>) -> Result<(), Error> {
        while part.content_length() > 0 {
            self.send(part)?;
            part = read_part(incoming)?;
        }
        self.wait_until_sending(0)?;
        self.s3.run(async {
            let (client, parts) = (self.s3.settings.never_replacing()?, self.sent.clone());
            client.complete_multipart(self.key, &self.id, parts).await.map(drop)
        })
    }

    fn send(&mut self, part: PutPayload) -> Result<(), Error> {
        let index = self.sent.len() + self.sending.len();
        if index == MAX_PARTS {
            let limit = (MAX_PARTS * (PART_BYTES >> 20)) >> 10;
            return Err(self.s3.error(format!("a blob can be {limit} GiB at most; split it")));
        }
        self.wait_until_sending(PARTS_IN_FLIGHT - 1)?;
        let (client, key, id) = (self.s3.patient.clone(), self.key.clone(), self.id.clone());
        let request = async move { client.put_part(&key, &id, index, part).await };
        self.sending.push_back(self.s3.runtime.spawn(request));
        Ok(())
    }

    fn wait_until_sending(&mut self, at_most: usize) -> Result<(), Error> {
        while self.sending.len() > at_most
            && let Some(request) = self.sending.pop_front()
        {
            self.sent.push(self.s3.run(async { request.await? })?);
        }
        Ok(())
    }
}
