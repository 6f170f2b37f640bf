//! A spool's folder, with its lock and the config that it remembers.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::format::{decode_line, encode_line};
use crate::durable::{Disk, IoError, Lock};
use crate::model::Config;
use crate::transport::nats::ConfigKey;

/// Held by one process at a time.
pub struct SpoolFolder {
    pub(super) disk: Disk,
    pub(super) path: PathBuf,
    _lock: Lock,
}

#[derive(Serialize, Deserialize)]
struct Remembered {
    bucket: String,
    key: String,
    document: String,
}

impl SpoolFolder {
    pub fn lock(disk: Disk, path: &Path) -> Result<Self, IoError> {
        disk.create_dirs(path, path)?;
        Ok(Self { _lock: Lock::acquire(&path.join("lock"))?, disk, path: path.to_owned() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The last good config under `key`, for a start while the server is down.
    pub fn remembered(&self, key: &ConfigKey) -> Option<Config> {
        let held: Remembered = decode_line(&fs::read(self.path.join("config")).ok()?)?;
        let config = Config::parse(held.document.as_bytes()).ok();
        config.filter(|_| held.bucket == key.bucket() && held.key == key.key())
    }

    pub fn remember(&self, key: &ConfigKey, config: &Config) -> Result<(), IoError> {
        if self.remembered(key).as_ref() == Some(config) {
            return Ok(());
        }
        let (bucket, key, document) = (key.bucket().into(), key.key().into(), config.to_json());
        let line = encode_line(&Remembered { bucket, key, document });
        self.disk.replace(&self.path.join("config"), line.as_bytes())
    }
}
