//! A bucket as folders and files, with paths that begin with its URL.
//!
//! A listing says all that `stat` needs, and a part is fetched in one request for its footer and
//! one for the rest. Both are kept for a while, since readers ask for them again.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use object_store::{Error, GetOptions, ObjectMeta, ObjectStore, PutMode, PutPayload};
use reqwest::StatusCode;

use super::cache::Cache;
use super::error::{LinkFault, is_missing_key, lacks_conditional_writes};
use super::{Depth, ObjectKey, S3Client, S3Error, Timeout};
use crate::durable::{AtPath, IoError, parent};
use crate::model::{Digest, S3Access, S3Url};
use crate::storage::interface::if_found;
use crate::storage::{
    Existing, FileStat, ListedFile, OpenFile, ServerFailure, Storage, is_server_failure,
};

/// Holds the footer of any part but a legacy one.
const TAIL_BYTES: u64 = 4 << 10;
const SMALL_FILE_BYTES: usize = 64 << 10;
const BLOCK_BYTES: u64 = 8 << 20;
const CACHED_CONTENT_BYTES: usize = 32 << 20;
const CACHED_LISTING_BYTES: usize = 8 << 20;
/// Roughly what one name of a listing takes in memory.
const ENTRY_BYTES: usize = 400;

/// What is in a folder, by name. A folder in it has `None`.
type Entries = Arc<BTreeMap<String, Option<ObjectMeta>>>;

#[derive(Clone)]
pub struct S3Storage(Arc<Shared>);

struct Shared {
    client: S3Client,
    root: PathBuf,
    /// Set once the server has refused `If-None-Match`.
    lacks_conditional_writes: AtomicBool,
    /// What was being done when the server first failed, to which path, and the cause.
    failure: OnceLock<(&'static str, PathBuf, String)>,
    listings: Cache<PathBuf, Entries>,
    /// By the object's key and version, and the range.
    content: Cache<(ObjectKey, FileStat, Range<u64>), Bytes>,
}

impl S3Storage {
    /// Checks the settings, and makes no request.
    pub fn new(bucket: &S3Url, access: &S3Access) -> Result<Self, IoError> {
        let root = PathBuf::from(bucket.to_string());
        let client = S3Client::new(bucket, access).map_err(|error| io::Error::other(error.cause));
        Ok(Self(Arc::new(Shared {
            client: client.at("use", &root)?,
            root,
            lacks_conditional_writes: AtomicBool::new(false),
            failure: OnceLock::new(),
            listings: Cache::new(CACHED_LISTING_BYTES),
            content: Cache::new(CACHED_CONTENT_BYTES),
        })))
    }

    pub fn root(&self) -> &Path {
        &self.0.root
    }

    /// Whether there is anything below the root. A server that is down shows within seconds.
    pub fn has_files(&self) -> io::Result<bool> {
        Ok(!self.entries(self.root(), Timeout::Short)?.is_empty())
    }

    /// Where the server has no conditional writes, a rival's file of the same moment is replaced.
    fn put_new(&self, key: &ObjectKey, content: Bytes) -> Result<(), S3Error> {
        let client = &self.0.client;
        let exists = || client.block_on(client.size(key, Timeout::Normal)).map(|it| it.is_some());
        if !self.0.lacks_conditional_writes.load(Ordering::Relaxed) {
            match self.put(key, content.clone(), PutMode::Create) {
                Err(error) if lacks_conditional_writes(&error) => {
                    self.0.lacks_conditional_writes.store(true, Ordering::Relaxed);
                }
                // A 409 looks the same, and means that another write is still under way.
                Err(Error::AlreadyExists { .. }) if exists()? => return Ok(()),
                written => return written.map_err(|error| client.failed(error)),
            }
        }
        if exists()? { Ok(()) } else { self.put_over(key, content) }
    }

    fn put_over(&self, key: &ObjectKey, content: Bytes) -> Result<(), S3Error> {
        self.put(key, content, PutMode::Overwrite).map_err(|error| self.0.client.failed(error))
    }

    fn put(&self, key: &ObjectKey, content: Bytes, mode: PutMode) -> object_store::Result<()> {
        let client = &self.0.client;
        let patience = client.settings.patience(Timeout::Normal).sending(content.len());
        let (store, content) = (client.with(Timeout::Normal), PutPayload::from(content));
        let put = || store.put_opts(key, content.clone(), mode.clone().into());
        client.block_on(patience.repeat(put)).map(drop)
    }

    /// Makes no request once the server has failed. Readers go on past a file that they cannot
    /// read, and would otherwise wait for each in turn.
    fn attempt<T>(
        &self,
        action: &'static str,
        path: &Path,
        request: impl FnOnce(&S3Client) -> io::Result<T>,
    ) -> Result<T, IoError> {
        self.check_server()?;
        let remember = |error: &io::Error| {
            if is_server_failure(error) {
                self.0.failure.get_or_init(|| (action, path.to_owned(), error.to_string()));
            }
        };
        request(&self.0.client).inspect_err(remember).at(action, path)
    }

    fn relative<'a>(&self, path: &'a Path) -> io::Result<&'a str> {
        let relative = path.strip_prefix(self.root()).ok().and_then(Path::to_str);
        relative.ok_or_else(|| ErrorKind::NotFound.into())
    }

    fn key(&self, path: &Path) -> io::Result<ObjectKey> {
        Ok(self.0.client.key(self.relative(path)?)?)
    }

    fn entries(&self, folder: &Path, timeout: Timeout) -> io::Result<Entries> {
        self.0.listings.get_or_fetch(folder.to_owned(), || {
            let entries = self.fetch_entries(folder, None, timeout)?;
            let bytes = (entries.len() + 1) * ENTRY_BYTES;
            Ok((entries, bytes))
        })
    }

    fn fetch_entries(
        &self,
        folder: &Path,
        after: Option<&str>,
        timeout: Timeout,
    ) -> io::Result<Entries> {
        let client = &self.0.client;
        let prefix = match self.relative(folder)? {
            "" => client.root(),
            relative => format!("{}{relative}/", client.root()),
        };
        let offset = after.map(|name| format!("{prefix}{name}"));
        let listed =
            client.block_on(client.list_after(&prefix, offset, Depth::Folders, timeout))?;
        let name = |key: &ObjectKey| Some(key.as_ref().strip_prefix(&prefix)?.to_owned());
        let folders = listed.keys.iter().filter_map(|key| Some((name(key)?, None)));
        let files = listed.files.into_iter().filter_map(|it| Some((name(&it.location)?, Some(it))));
        Ok(Arc::new(folders.chain(files).collect()))
    }

    /// `None` for a folder.
    fn object(&self, path: &Path) -> io::Result<Option<ObjectMeta>> {
        let entries = self.entries(parent(path), Timeout::Normal)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        entries.get(&*name).cloned().ok_or_else(|| ErrorKind::NotFound.into())
    }
}

impl Storage for S3Storage {
    fn list(&self, folder: &Path) -> Result<Vec<ListedFile>, IoError> {
        let entries = self.attempt("list", folder, |_| self.entries(folder, Timeout::Normal))?;
        let id = |object: &Option<ObjectMeta>| object.as_ref().map_or(0, |it| stat_of(it).id);
        Ok(entries
            .iter()
            .map(|(name, it)| ListedFile { path: folder.join(name), id: id(it) })
            .collect())
    }

    fn stat(&self, path: &Path) -> io::Result<Option<FileStat>> {
        let object = self.attempt("look at", path, |_| self.object(path));
        Ok(object.map_err(|error| error.source)?.as_ref().map(stat_of))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        let object = self.attempt("open", path, |_| self.object(path));
        let object = object.map_err(|error| error.source)?.ok_or(ErrorKind::IsADirectory)?;
        Ok(Box::new(OpenObject { files: self.clone(), path: path.to_owned(), object }))
    }

    fn forget_listing(&self, folder: &Path) {
        self.0.listings.forget(&folder.to_owned());
    }

    fn names_after(&self, folder: &Path, name: &str) -> Result<Vec<String>, IoError> {
        let entries = self
            .attempt("list", folder, |_| self.fetch_entries(folder, Some(name), Timeout::Normal))?;
        Ok(entries.keys().filter(|found| found.as_str() > name).cloned().collect())
    }

    fn size(&self, path: &Path) -> Result<Option<u64>, IoError> {
        self.attempt("look at", path, |client| {
            Ok(client.block_on(client.size(&self.key(path)?, Timeout::Normal))?)
        })
    }

    /// In one request. A server that is down shows within seconds.
    fn read_small(&self, path: &Path) -> Result<Option<Bytes>, IoError> {
        self.attempt("read", path, |client| {
            let found = client.block_on(client.get(&self.key(path)?, Timeout::Short))?;
            let Some(download) = found else { return Ok(None) };
            let content = client.block_on(download.read_up_to(SMALL_FILE_BYTES))?;
            // A web page can come with all the headers of an object.
            if content.trim_ascii_start().starts_with(b"<") {
                return Err(failure(LinkFault::NotS3(StatusCode::OK).to_string()));
            }
            Ok(Some(content.into()))
        })
    }

    /// An object that was uploaded in parts, or is encrypted with KMS, has some other ETag.
    fn stated_digest(&self, path: &Path) -> Option<Digest> {
        self.check_server().ok()?;
        Digest::from_md5(self.object(path).ok()??.e_tag?.trim_matches('"'))
    }

    fn write(&self, path: &Path, content: Bytes, existing: Existing) -> Result<(), IoError> {
        self.attempt("write", path, |_| match existing {
            Existing::Keep => Ok(self.put_new(&self.key(path)?, content)?),
            Existing::Replace => Ok(self.put_over(&self.key(path)?, content)?),
        })
    }

    /// Goes by the last listing. No upkeep runs on a bucket, so only a part's box changes it.
    fn remove(&self, path: &Path, stat: FileStat) -> Result<bool, IoError> {
        self.attempt("remove", path, |client| {
            if if_found(self.object(path))?.flatten().is_none_or(|it| stat_of(&it) != stat) {
                return Ok(false);
            }
            client.block_on(client.delete(&self.key(path)?, Timeout::Normal))?;
            Ok(true)
        })
    }

    /// With headers, listings and retries.
    fn traffic(&self) -> u64 {
        self.0.client.link.traffic.bytes()
    }

    fn check_server(&self) -> Result<(), IoError> {
        match self.0.failure.get() {
            Some((action, path, cause)) => Err(failure(cause.clone())).at(action, path),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for S3Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("S3Storage").field(&self.root()).finish()
    }
}

fn stat_of(object: &ObjectMeta) -> FileStat {
    FileStat {
        bytes: object.size,
        id: crc32fast::hash(object.e_tag.as_deref().unwrap_or_default().as_bytes()).into(),
        modified: object.last_modified.timestamp_nanos_opt().unwrap_or(0).into(),
    }
}

struct OpenObject {
    files: S3Storage,
    path: PathBuf,
    object: ObjectMeta,
}

impl OpenObject {
    /// The range that is fetched for a read that starts at `start`.
    fn block_around(&self, start: u64) -> Range<u64> {
        let size = self.object.size;
        let tail_start = size.saturating_sub(TAIL_BYTES);
        if start >= tail_start {
            return tail_start..size;
        }
        let block_start = start - start % BLOCK_BYTES;
        block_start..size.min(block_start + BLOCK_BYTES)
    }

    fn read_blocks(&self, range: Range<u64>) -> io::Result<Bytes> {
        let (mut start, end) = (range.start, range.end.min(self.object.size));
        let mut content = Vec::new();
        while start < end {
            let block = self.block_around(start);
            let key = (self.object.location.clone(), self.stat(), block.clone());
            let size = (block.end - block.start) as usize;
            let fetch = || io::Result::Ok((self.fetch(block.clone())?, size));
            let bytes = self.files.0.content.get_or_fetch(key, fetch)?;
            let wanted =
                (start - block.start) as usize..(end.min(block.end) - block.start) as usize;
            let too_short = || failure("the server sent less than it had listed".into());
            content.extend_from_slice(bytes.get(wanted).ok_or_else(too_short)?);
            start = block.end;
        }
        Ok(content.into())
    }

    fn fetch(&self, range: Range<u64>) -> io::Result<Bytes> {
        let (client, ObjectMeta { location, e_tag, .. }) = (&self.files.0.client, &self.object);
        let options = GetOptions::new().with_range(Some(range)).with_if_match(e_tag.clone());
        let store = client.with(Timeout::Normal);
        let get = || async { store.get_opts(location, options.clone()).await?.bytes().await };
        client.block_on(client.settings.patience(Timeout::Normal).repeat(get)).map_err(|error| {
            if is_missing_key(&error) || matches!(error, Error::Precondition { .. }) {
                self.files.forget_listing(parent(&self.path));
                let cause = "it was replaced or removed while being read";
                return io::Error::new(ErrorKind::NotFound, cause);
            }
            client.failed(error).into()
        })
    }
}

impl OpenFile for OpenObject {
    fn stat(&self) -> FileStat {
        stat_of(&self.object)
    }

    fn read(&mut self, range: Range<u64>) -> io::Result<Bytes> {
        let read = self.files.attempt("read", &self.path, |_| self.read_blocks(range));
        read.map_err(|error| error.source)
    }
}

fn failure(cause: String) -> io::Error {
    io::Error::other(ServerFailure(cause))
}

impl From<S3Error> for io::Error {
    fn from(error: S3Error) -> Self {
        if error.is_of_object {
            return Self::new(ErrorKind::PermissionDenied, error.cause);
        }
        failure(error.cause.text)
    }
}
