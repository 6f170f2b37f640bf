//! The names of journal files.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::archive::Archive;
use crate::archive::layout::state_name;
use crate::archive::open_windows::JOURNAL_FOLDER;
use crate::durable::{AtPath, IoError};
use crate::model::ChannelId;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct JournalFile {
    pub channel: ChannelId,
    pub(super) number: u64,
    pub path: PathBuf,
}

impl JournalFile {
    pub(super) fn new(folder: &Path, channel: ChannelId, number: u64) -> Self {
        let name = match number {
            0 => format!("{}.frames", state_name(channel)),
            _ => format!("{}.{number}.frames", state_name(channel)),
        };
        Self { channel, number, path: folder.join(name) }
    }

    /// `None` unless `path` has the very name that we would give a journal file.
    fn at(path: &Path) -> Option<Self> {
        let stem = path.file_stem()?.to_str()?;
        let (name, number) = stem.split_once('.').unwrap_or((stem, "0"));
        let (asset, channel) = name.split_once('-')?;
        let channel = ChannelId { asset: asset.parse().ok()?, channel: channel.parse().ok()? };
        let file = Self::new(path.parent()?, channel, number.parse().ok()?);
        (file.path == path).then_some(file)
    }
}

/// The journal files of every channel, sorted.
pub fn files(archive: &Archive) -> Result<Vec<JournalFile>, IoError> {
    let folder = archive.state_path(JOURNAL_FOLDER);
    let entries: Vec<_> = match folder.read_dir() {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        entries => entries.and_then(Iterator::collect).at("list", &folder)?,
    };
    let mut files: Vec<_> =
        entries.iter().filter_map(|entry| JournalFile::at(&entry.path())).collect();
    files.sort();
    Ok(files)
}
