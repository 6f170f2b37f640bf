//! Writing parts into a copy, within the limits of a modem.

use std::num::NonZeroU64;
use std::path::Path;
use std::time::{Duration, Instant};

use bytes::Bytes;

use super::report::SyncReport;
use super::store::CopyStore;
use crate::durable::IoError;

#[derive(Debug, Clone, Copy, Default)]
pub struct Limits {
    /// An average: a part goes at the link's speed, and a pause follows.
    pub bytes_per_second: Option<NonZeroU64>,
    pub max_bytes: Option<u64>,
}

pub(super) struct Uploader<'a> {
    pub store: &'a dyn CopyStore,
    pub limits: Limits,
    pub report: SyncReport,
}

impl Uploader<'_> {
    pub fn has_room_for(&self, bytes: u64) -> bool {
        self.limits.max_bytes.is_none_or(|most| self.report.bytes_sent + bytes <= most)
    }

    /// Only a file that `is_damaged` is written over.
    pub fn upload(&mut self, path: &Path, content: Bytes, is_damaged: bool) -> Result<(), IoError> {
        let (began, bytes) = (Instant::now(), content.len() as u64);
        if is_damaged { self.store.replace(path, content) } else { self.store.add(path, content) }?;
        self.report.files_sent += 1;
        self.report.bytes_sent += bytes;
        if let Some(rate) = self.limits.bytes_per_second {
            let due = Duration::from_secs_f64(bytes as f64 / rate.get() as f64);
            std::thread::sleep(due.saturating_sub(began.elapsed()));
        }
        Ok(())
    }
}
