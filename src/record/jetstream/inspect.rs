//! What each checkpoint says, and whether the archiver would believe it.

use std::path::PathBuf;

use serde::Serialize;
use tokio::runtime::Handle;

use super::feed::Consumer;
use super::resume::{CheckpointChecker, DistrustReason, Resume};
use super::source::{BlockingConnection, JetStream, StreamLookup};
use super::{Checkpoint, Checkpoints, ConsumeError};
use crate::archive::Archive;
use crate::model::Config;
use crate::nats::{ConnectPolicy, NatsError, Problem, Server};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckpointStatus {
    /// No server was asked.
    Unchecked,
    Trusted,
    Untrusted,
    Unreadable,
}

#[derive(Debug, Clone)]
pub struct Inspection {
    pub path: PathBuf,
    pub checkpoint: Option<Checkpoint>,
    pub status: CheckpointStatus,
    pub reason: Option<String>,
    /// How many messages of the subject the next run will read.
    pub pending: Option<u64>,
}

/// Looks at every checkpoint, and checks it against `server` if there is one.
pub fn inspect(
    archive: &Archive,
    checkpoints: &Checkpoints,
    server: Option<(&Server, &Handle)>,
) -> Result<Vec<Inspection>, ConsumeError> {
    let connect = |(server, runtime): (&Server, &Handle)| {
        let connection = runtime.block_on(server.connect(ConnectPolicy::FailFast));
        connection.map(|connection| BlockingConnection { connection, runtime: runtime.clone() })
    };
    let link = server.map(connect).transpose()?;
    let inspect_one = |path: PathBuf| {
        let read = Checkpoint::read(&path);
        let (status, reason, pending) = match (&read, &link) {
            (Err(error), _) => (CheckpointStatus::Unreadable, Some(error.source.to_string()), None),
            (Ok(_), None) => (CheckpointStatus::Unchecked, None, None),
            (Ok(read), Some(_)) if !is_well_named(read, checkpoints, &path) => {
                (CheckpointStatus::Untrusted, Some(DistrustReason::Misfiled.to_string()), None)
            }
            (Ok(read), Some(link)) => check(archive, read, link)?,
        };
        Ok(Inspection { path, checkpoint: read.ok(), status, reason, pending })
    };
    checkpoints.files(None)?.into_iter().map(inspect_one).collect()
}

fn is_well_named(checkpoint: &Checkpoint, checkpoints: &Checkpoints, path: &PathBuf) -> bool {
    let Checkpoint { stream, subject, .. } = checkpoint;
    let mut tokens = subject.split('.').chain([stream.as_str()]);
    checkpoints.path(stream, subject) == *path
        && tokens.all(|name| Config::check_name(name).is_ok())
}

fn check(
    archive: &Archive,
    checkpoint: &Checkpoint,
    link: &BlockingConnection,
) -> Result<(CheckpointStatus, Option<String>, Option<u64>), ConsumeError> {
    let Checkpoint { stream, subject, archived_through_seq, .. } = checkpoint;
    let log = JetStream { link, name: stream };
    let state = match log.state(subject) {
        Err(NatsError { problem: Problem::NoStream(_), .. }) => {
            return Ok((
                CheckpointStatus::Untrusted,
                Some(format!("there is no stream {stream}")),
                None,
            ));
        }
        state => state?,
    };
    let checker =
        CheckpointChecker { log: &log, state: &state, archive, assets: &archive.assets()? };
    let Resume { position, doubt, .. } = checker.resume(checkpoint)?;
    let through = if doubt.is_some() { position.through } else { *archived_through_seq };
    // Only a consumer can count the messages after a given one.
    let pending = match log.after(through, subject)? {
        Some((first, _)) => Consumer::create(link, stream, Some(subject), first)?.pending,
        None => 0,
    };
    let status =
        if doubt.is_some() { CheckpointStatus::Untrusted } else { CheckpointStatus::Trusted };
    Ok((status, doubt.map(|doubt| doubt.to_string()), Some(pending)))
}
