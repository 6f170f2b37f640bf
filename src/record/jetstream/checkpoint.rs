//! The replay-guard checkpoints: avena-rs's four fields, and what lets us check them.
//! See `schema/checkpoint.schema.json`.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::archive::Archive;
use crate::durable::{self, AtPath, Disk, IoError};
use crate::model::{ChannelId, Nanos, Samples, Scan};

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 64 << 10;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub stream: String,
    pub stream_created_unix_ns: Nanos,
    pub subject: String,
    /// Every message on the subject up to this one is in a synced part.
    pub archived_through_seq: u64,
    /// avena-rs ignores it, and drops it when it writes the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    avdaq: Option<CheckpointEvidence>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct CheckpointEvidence {
    version: u32,
    message_unix_ns: Option<Nanos>,
    next_seq: u64,
    last_sample: Option<LastSample>,
}

/// How far one subject has been read. The default is the start of the stream.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct StreamPosition {
    pub through: u64,
    /// When the server stored that message, which tells it from another with its number.
    pub stored: Option<Nanos>,
    pub last: Option<LastSample>,
}

/// The end of the newest scan. Finding it in an archive ties a checkpoint to that archive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct LastSample {
    #[serde(flatten)]
    pub channel: ChannelId,
    /// The scan's own counter, not the stream's.
    pub sequence: u64,
    pub unix_ns: Nanos,
    #[serde(with = "hex_bits")]
    pub value_bits: u64,
}

impl LastSample {
    pub fn of(channel: ChannelId, scan: &Scan) -> Option<Self> {
        let value_bits = scan.values.last()?.to_bits();
        Some(Self { channel, sequence: scan.sequence, unix_ns: scan.last(), value_bits })
    }

    pub fn row(self) -> Samples {
        Samples::from_iter([(
            self.unix_ns.clamp(0, Nanos::MAX - 1),
            f64::from_bits(self.value_bits),
        )])
    }
}

/// As text, because many JSON tools round a number of 64 bits.
mod hex_bits {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bits: &u64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{bits:016x}"))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<u64, D::Error> {
        u64::from_str_radix(&String::deserialize(deserializer)?, 16).map_err(D::Error::custom)
    }
}

impl Checkpoint {
    /// `next` is the lowest sequence that an unarchived message of the subject can have.
    pub(super) fn new(
        stream: &str,
        created: Nanos,
        subject: &str,
        at: StreamPosition,
        next: u64,
    ) -> Self {
        let (message_unix_ns, last_sample) = (at.stored, at.last);
        Self {
            stream: stream.into(),
            stream_created_unix_ns: created,
            subject: subject.into(),
            archived_through_seq: at.through,
            avdaq: Some(CheckpointEvidence {
                version: VERSION,
                message_unix_ns,
                next_seq: next,
                last_sample,
            }),
        }
    }

    fn proof(&self) -> Option<CheckpointEvidence> {
        self.avdaq.filter(|proof| proof.version == VERSION)
    }

    pub(super) fn position(&self) -> StreamPosition {
        StreamPosition {
            through: self.archived_through_seq,
            stored: self.proof().and_then(|proof| proof.message_unix_ns),
            last: self.proof().and_then(|proof| proof.last_sample),
        }
    }

    pub(super) fn next_seq(&self) -> u64 {
        self.proof().map_or(self.archived_through_seq.saturating_add(1), |proof| proof.next_seq)
    }

    pub(super) fn read(path: &Path) -> Result<Self, IoError> {
        let read = || {
            let mut json = Vec::new();
            File::open(path)?.take(MAX_BYTES).read_to_end(&mut json)?;
            serde_json::from_slice(&json).map_err(|e| io::Error::new(ErrorKind::InvalidData, e))
        };
        read().at("read the checkpoint", path)
    }
}

/// The folder of checkpoints. Its owner may delete it at any time.
#[derive(Clone)]
pub struct Checkpoints {
    folder: PathBuf,
    disk: Disk,
}

impl Checkpoints {
    /// In `folder`, or else in the archive's `.archiver-state`.
    pub fn new(archive: &Archive, folder: Option<&Path>) -> Self {
        let folder = folder.map_or_else(|| archive.root().join(".archiver-state"), Into::into);
        Self { folder, disk: archive.disk().clone() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn path(&self, stream: &str, subject: &str) -> PathBuf {
        self.folder.join(file_name(stream)).join(file_name(subject) + ".json")
    }

    /// The files of one stream, or of all, sorted.
    pub(super) fn files(&self, stream: Option<&str>) -> Result<Vec<PathBuf>, IoError> {
        let folders = match stream {
            Some(stream) => vec![self.folder.join(file_name(stream))],
            None => entries(&self.folder)?,
        };
        let mut files = Vec::new();
        for folder in folders.iter().filter(|folder| folder.is_dir()) {
            files.extend(entries(folder)?);
        }
        files.retain(|file| file.extension().is_some_and(|ending| ending == "json"));
        files.sort();
        Ok(files)
    }

    pub(super) fn save(&self, checkpoint: &Checkpoint) -> Result<(), IoError> {
        let path = self.path(&checkpoint.stream, &checkpoint.subject);
        let json = serde_json::to_string_pretty(checkpoint).expect("every key is a string") + "\n";
        if !durable::parent(&path).is_dir() {
            self.disk.create_dirs(&self.folder, durable::parent(&path))?;
        }
        self.disk.replace(&path, json.as_bytes())
    }
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>, IoError> {
    match folder.read_dir() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        listed => listed.and_then(|found| found.map(|entry| Ok(entry?.path())).collect()),
    }
    .at("list", folder)
}

/// avena-rs's rule for making a name safe in a path.
pub(super) fn file_name(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "._-".contains(c) { c } else { '_' };
    let name: String = name.chars().map(safe).collect();
    if name.starts_with('.') { format!("_{name}") } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leaves_its_folder() {
        assert_eq!(file_name("../é x*.ch08"), "_..___x_.ch08");
    }
}
