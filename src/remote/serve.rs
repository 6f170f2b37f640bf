//! The `serve` service: a responder on the subject that the config names.

use std::convert::Infallible;
use std::path::PathBuf;

use tokio::sync::{mpsc, watch};

use super::responder::Responder;
use crate::archive::Archive;
use crate::model::Overrides;
use crate::nats::{ConfigOrigin, ConnectPolicy, NatsError, Server, Subjects};
use crate::status::StatusJob;
use crate::watchdog;

pub struct ServeJob {
    /// The archive's folder. Until it exists, each answer says that it does not.
    pub root: PathBuf,
    pub server: Server,
    pub origin: ConfigOrigin,
    pub overrides: Overrides,
    /// A spool or a folder of spools, for the status.
    pub spool_dir: Option<PathBuf>,
    /// Whether the box has been told of a copy, for the status.
    pub has_copy: bool,
    /// How many exports may run at once.
    pub max_exports: usize,
}

impl ServeJob {
    /// Answers requests until `stop` is ready, and then tells the clients that are still waiting.
    pub async fn run(self, stop: impl Future) -> Result<(), NatsError> {
        let mut responder = None;
        let served = tokio::select! {
            failed = self.serve(&mut responder) => failed,
            _ = stop => Ok(()),
            never = feed_watchdog() => match never {},
        };
        if let Some(responder) = responder {
            responder.stop().await;
        }
        served
    }

    /// Moves to another subject whenever the config names the box differently.
    async fn serve(self, responder: &mut Option<Responder>) -> Result<(), NatsError> {
        let Self { root, server, origin, overrides, spool_dir, has_copy, max_exports } = self;
        let archive = Archive::expected_at(&root);
        let connection = server.connect(ConnectPolicy::KeepTrying).await?;
        let document = ConnectPolicy::KeepTrying.attempt(|| origin.read(&connection)).await?;
        let (mut changes, key) = match origin {
            ConfigOrigin::Key(key) => (key.watch(&connection), Some(key)),
            ConfigOrigin::Fixed(_) => (mpsc::unbounded_channel().1, None),
        };
        let status = watch::Sender::new(StatusJob {
            archive,
            document,
            key,
            overrides,
            spool_dir,
            has_copy,
        });
        let mut subjects = Subjects::of(&status.borrow().config());
        let responder =
            responder.insert(Responder::new(status.subscribe(), server, connection, max_exports));
        loop {
            let renamed = async {
                loop {
                    let document = changes.recv().await?;
                    status.send_modify(|status| status.document = document);
                    let next = Subjects::of(&status.borrow().config());
                    if next.export_request() != subjects.export_request() {
                        return Some(next);
                    }
                }
            };
            subjects = tokio::select! {
                error = responder.listen(&subjects) => return Err(error),
                Some(next) = renamed => next,
            };
        }
    }
}

/// It shares a task with the loop that takes requests, so it stops if that is stuck.
async fn feed_watchdog() -> Infallible {
    loop {
        watchdog::feed();
        tokio::time::sleep(watchdog::FEED_EVERY).await;
    }
}
