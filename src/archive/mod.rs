//! The Parquet archive: its folders, its parts, and the one way in and the one way out.

pub mod frames;
pub mod layout;
pub mod part;
pub mod read;
#[cfg(test)]
pub(crate) mod testing;
pub mod write;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::durable::{AtPath, Disk, IoError};
use crate::model::{Asset, Channel, ChannelId, Day, TimeRange};
use layout::{Folder, FolderKind, named_entries};

/// Which samples to work on. `None` stands for all.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selection {
    pub asset: Option<Asset>,
    pub channels: Option<BTreeSet<Channel>>,
    pub range: TimeRange,
}

impl Selection {
    pub const ALL: Self = Self { asset: None, channels: None, range: TimeRange::ALL };

    pub fn includes(&self, id: ChannelId) -> bool {
        self.asset.is_none_or(|asset| asset == id.asset)
            && self.channels.as_ref().is_none_or(|channels| channels.contains(&id.channel))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum WhichAsset {
    #[error("the archive holds the assets {0:?}; choose one with --asset")]
    Several(Vec<u32>),
    #[error(transparent)]
    Io(#[from] IoError),
}

/// An archive's root folder. Cheap to clone; it holds nothing open.
#[derive(Clone)]
pub struct Archive {
    root: PathBuf,
    disk: Disk,
}

impl Archive {
    /// An archive that must exist.
    pub fn open(root: &Path, disk: Disk) -> Result<Self, IoError> {
        root.read_dir().at("open the archive", root)?;
        Ok(Self { root: root.to_owned(), disk })
    }

    pub fn create(root: &Path, disk: Disk) -> Result<Self, IoError> {
        disk.create_dirs(root, root)?;
        Self::open(root, disk)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn disk(&self) -> &Disk {
        &self.disk
    }

    /// Where a folder of avdaq's own state is, whether it exists or not.
    pub fn state_path(&self, name: &str) -> PathBuf {
        self.root.join(".avdaq").join(name)
    }

    /// Makes sure of a folder for avdaq's own state: journals, locks, unfinished swaps.
    pub fn state_dir(&self, name: &str) -> Result<PathBuf, IoError> {
        let folder = self.state_path(name);
        self.disk.create_dirs(&self.root, &folder).map(|()| folder)
    }

    pub fn assets(&self) -> Result<Vec<Asset>, IoError> {
        named_entries(&self.root, layout::spelled_exactly)
    }

    /// The asset that is meant where none is named; `None` if there is none at all.
    pub fn only_asset(&self) -> Result<Option<Asset>, WhichAsset> {
        match self.assets()?[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            ref several => Err(WhichAsset::Several(several.iter().map(|asset| asset.0).collect())),
        }
    }

    /// The days that have a folder, oldest first.
    pub fn days(&self, asset: Asset) -> Result<Vec<Day>, IoError> {
        named_entries(&self.root.join(asset.to_string()), layout::spelled_exactly)
    }

    /// Where one channel's parts of one day belong, whether it exists or not.
    pub fn folder(&self, channel: ChannelId, day: Day) -> Folder {
        Folder::new(&self.root, channel, day, FolderKind::Parts)
    }

    /// The folders of every kind that `selection` touches, by channel and then by day.
    pub fn folders(&self, selection: &Selection) -> Result<Vec<Folder>, IoError> {
        let mut folders = Vec::new();
        for asset in selection.asset.map_or_else(|| self.assets(), |asset| Ok(vec![asset]))? {
            let days = self.days(asset)?.into_iter();
            for day in days.filter(|day| day.range().overlaps(selection.range)) {
                let path = self.root.join(format!("{asset}/{day}"));
                let found = named_entries(&path, FolderKind::parse)?.into_iter();
                let found = found.map(|(channel, kind)| {
                    Folder::new(&self.root, ChannelId { asset, channel }, day, kind)
                });
                folders.extend(found.filter(|folder| selection.includes(folder.channel)));
            }
        }
        folders.sort_by_key(|folder| (folder.channel, folder.day, folder.kind));
        Ok(folders)
    }
}
