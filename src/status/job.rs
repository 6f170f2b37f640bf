//! Gathering the status of this box.

use std::path::PathBuf;
use std::time::Duration;

use super::channel::judge;
use super::latest::Latest;
use super::machine;
use super::report::{BoxName, BoxState, BoxStatus, ChannelState, ChannelStatus};
use crate::archive::Archive;
use crate::archive::stream_note::StreamNote;
use crate::model::{Batch, ChannelId, Config, Nanos, SECOND, Samples, explain, now};
use crate::spool::SpoolBacklog;
use crate::storage::{LocalStorage, Storage};

const MIN_DAYS_LEFT: f64 = 7.0;
/// For when nothing grows, as on a disk that is full already.
const MIN_FREE_BYTES: u64 = 100_000_000;
const MAX_SPOOL_WAIT: Nanos = 300 * SECOND;

#[derive(Clone)]
pub struct StatusJob {
    pub archive: Archive,
    /// It names the box. If it lists channels of its own, those are the ones that must be recording.
    pub config: Config,
    /// A spool, or a folder of spools.
    pub spool_dir: Option<PathBuf>,
}

impl StatusJob {
    /// A channel is stale once its last sample is older than `max_age`.
    pub fn run(&self, max_age: Duration) -> BoxStatus {
        let mut status = BoxStatus {
            name: BoxName::of(&self.config.identity),
            disk_free_bytes: machine::free_bytes(self.archive.root()),
            clock_synced: machine::is_clock_synced(),
            ..BoxStatus::default()
        };
        match Latest::read(&self.archive, now()) {
            Ok(latest) => self.add_archive(&mut status, latest, max_age),
            Err(error) => status.problems.push(explain(&error)),
        }
        self.add_spools(&mut status);
        if let Some(note) =
            StreamNote::recent(&self.archive).into_iter().max_by_key(|note| note.time)
        {
            status.stream_bytes = Some(note.bytes);
            status.stream_max_bytes = note.max_bytes;
        }
        if status.clock_synced == Some(false) {
            status.problems.push("the clock is not synchronised; check its time service".into());
        }
        if let Some(days) = status.days_left.filter(|&days| days < MIN_DAYS_LEFT) {
            status.problems.push(format!("the disk will be full in {days} days"));
        } else if status.disk_free_bytes.is_some_and(|free| free < MIN_FREE_BYTES) {
            status.problems.push("the disk is nearly full".into());
        }
        status.state = if status.problems.is_empty() { BoxState::Ok } else { BoxState::Attention };
        status
    }

    fn add_archive(&self, status: &mut BoxStatus, mut latest: Latest, max_age: Duration) {
        if let Some(newest) =
            latest.samples.values().max_by_key(|batch| batch.samples.last().map(|row| row.0))
        {
            status.name.site = status.name.site.take().or(newest.sensor.site.clone());
            status.name.box_id = status.name.box_id.take().or(newest.sensor.box_id.clone());
        }
        status.channels = self.judge_channels(&mut latest, max_age);
        if status.channels.is_empty() {
            status.problems.push("nothing has been recorded".into());
        }
        status.problems.extend(status.channels.iter().filter_map(problem));

        let growing = status.channels.iter().filter(|channel| channel.state != ChannelState::Stale);
        let growth: f64 = growing.filter_map(|channel| latest.bytes_per_day.get(&channel.id)).sum();
        let days_left = |free| (free as f64 / growth * 10.0).floor() / 10.0;
        status.days_left = status.disk_free_bytes.filter(|_| growth > 0.0).map(days_left);

        status.quarantined_files = Some(latest.quarantined_files);
        if latest.quarantined_files > 0 {
            let count = latest.quarantined_files;
            status.problems.push(format!("quarantined files: {count}; run `avdaq verify`"));
        }
        if let Some(path) = latest.unreadable.first() {
            status.problems.push(format!("{} cannot be read; run `avdaq verify`", path.display()));
        }
    }

    fn judge_channels(&self, latest: &mut Latest, max_age: Duration) -> Vec<ChannelStatus> {
        let lists_channels = self.config.channels != Config::default().channels;
        let expected = if lists_channels { self.config.labels() } else { Vec::new() };
        for label in expected.iter().cloned() {
            let (calibration, sensor) = (label.calibration, label.sensor);
            let nothing = Batch { samples: Samples::default(), calibration, sensor };
            latest.samples.entry(label.channel).or_insert(nothing);
        }
        let was_removed =
            |id: ChannelId| lists_channels && expected.iter().all(|label| label.channel != id);
        let (now, max_age) = (now(), max_age.as_nanos().try_into().unwrap_or(Nanos::MAX));
        let judged = latest.samples.iter().map(|(&id, batch)| judge(id, batch, now, max_age));
        judged
            .filter(|channel| channel.state != ChannelState::Stale || !was_removed(channel.id))
            .collect()
    }

    fn add_spools(&self, status: &mut BoxStatus) {
        let Some(top) = &self.spool_dir else { return };
        let below = LocalStorage.list(top).unwrap_or_default().into_iter().map(|entry| entry.path);
        for folder in below.chain([top.clone()]).filter(|folder| folder.join("lock").exists()) {
            let backlog = match SpoolBacklog::of(&folder) {
                Ok(backlog) => backlog,
                Err(error) => return status.problems.push(explain(&error)),
            };
            *status.spool_bytes.get_or_insert(0) += backlog.bytes;
            let is_stalled =
                backlog.last_progress.is_some_and(|time| now() - time > MAX_SPOOL_WAIT);
            if backlog.bytes > 0 && is_stalled {
                let folder = folder.display();
                status.problems.push(format!("the server takes nothing from the spool {folder}"));
            }
        }
    }
}

fn problem(channel: &ChannelStatus) -> Option<String> {
    let what = match channel.state {
        ChannelState::Ok => return None,
        ChannelState::Stale => "has no recent samples",
        ChannelState::Skipped => "has only skipped samples (NaN)",
        ChannelState::Stuck => "is stuck at one value",
        ChannelState::Clipping => "is clipping at its range",
    };
    let name = channel.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
    Some(format!("{}{name} {what}", channel.id))
}
