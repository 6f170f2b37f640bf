//! Adding an artifact to a bucket.
//!
//! A multipart upload is tied to its key from the start, and a pipe cannot be read twice, so the
//! name is settled first: a conditional write of an empty claim beside it keeps other avdaqs off.
//! A killed put leaves at most that claim and a whole blob, neither of which is listed. The blob
//! and the sidecar are conditional writes too, for the sake of writers that know no claims.

use std::collections::{HashSet, VecDeque};

use futures_util::future::try_join;
use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path;
use object_store::{MultipartId, ObjectStoreExt, PutMultipartOptions, PutPayload};
use tokio::task::JoinHandle;

use super::keys::{self, Depth};
use super::writer::Writer;
use super::{S3, open, retry};
use crate::filestore::{Candidates, Error, Incoming, Uri};

/// Shaped like TesterKit's temporary names.
const CLAIM_SUFFIX: &str = ".part-00000000";
/// After this many names in use, one listing is quicker than a look at each that follows.
const LOOKS_PER_LISTING: usize = 3;
const PART_BYTES: usize = 8 << 20;
const PARTS_IN_FLIGHT: usize = 3;
/// S3's own limit.
const MAX_PARTS: usize = 10_000;

pub fn create(s3: &S3, names: &mut Candidates, incoming: &mut Incoming<'_>) -> Result<Uri, Error> {
    // This comes first so that a bucket that cannot be used shows without waiting for a pipe.
    let mut keys = s3.run(next_unused(s3, names))?;
    let first_part = read_part(incoming)?;
    let writer = Writer::new(&s3.steady);
    while !s3.run(claim(s3, &writer, &keys))? {
        keys = s3.run(next_unused(s3, names))?;
    }
    let stored = if first_part.content_length() < PART_BYTES {
        s3.run(writer.put_new(&s3.patient, &keys.blob, first_part))
    } else {
        put_in_parts(s3, &writer, &keys.blob, first_part, incoming)
    };
    let sidecar = incoming.sidecar().into();
    let described =
        stored.and_then(|()| s3.run(writer.put_new(&s3.steady, &keys.sidecar, sidecar)));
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

/// The next name that is worth claiming. Looking is far cheaper than losing a claim: racing
/// writes of one key can queue for seconds.
async fn next_unused(s3: &S3, names: &mut Candidates) -> object_store::Result<Keys> {
    let mut listed: HashSet<Path> = HashSet::new();
    loop {
        for _ in 0..LOOKS_PER_LISTING {
            let mut keys = Keys::of(s3, names.advance())?;
            while [&keys.blob, &keys.sidecar, &keys.claim].iter().any(|k| listed.contains(*k)) {
                keys = Keys::of(s3, names.advance())?;
            }
            let looks = try_join(open(&s3.quick, &keys.sidecar), open(&s3.quick, &keys.claim));
            if let (None, None) = looks.await? {
                return Ok(keys);
            }
        }
        let prefix = s3.path(&names.prefix())?;
        let found = keys::starting_with(&s3.quick, prefix.as_ref(), Depth::Objects).await?;
        listed = found.paths.into_iter().collect();
    }
}

async fn claim(s3: &S3, writer: &Writer<'_>, keys: &Keys) -> object_store::Result<bool> {
    match writer.put_new(&s3.steady, &keys.claim, PutPayload::new()).await {
        Err(object_store::Error::AlreadyExists { .. }) => return Ok(false),
        claimed => claimed?,
    }
    // Since we looked, another put may have claimed this name, used it and let go.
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
    let _ = retry::if_broken(async || s3.quick.delete(&keys.claim).await).await;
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
    writer: &Writer<'_>,
    key: &Path,
    first_part: PutPayload,
    incoming: &mut Incoming<'_>,
) -> Result<(), Error> {
    let options = PutMultipartOptions::from(writer.attributes());
    let begin = async || s3.steady.create_multipart_opts(key, options.clone()).await;
    let id = s3.run(retry::if_broken(begin))?;
    let mut upload = Upload { s3, writer, key, id, sending: VecDeque::new(), sent: Vec::new() };
    let completed = upload.send_all(first_part, incoming);
    if completed.is_err() {
        upload.sending.iter().for_each(JoinHandle::abort);
        // Failing this, the parts wait for the bucket's lifecycle rule.
        let abort = async || s3.quick.abort_multipart(key, &upload.id).await;
        let _ = s3.run(retry::if_broken(abort));
    }
    completed
}

/// A multipart upload, whose parts travel while the next is read.
struct Upload<'a> {
    s3: &'a S3,
    writer: &'a Writer<'a>,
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
            let client = self.s3.settings.never_replacing()?;
            let complete =
                async || client.complete_multipart(self.key, &self.id, self.sent.clone()).await;
            self.writer.write_new(self.key, complete).await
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
