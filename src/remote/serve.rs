//! The `serve` service: a responder on the subject that the config names.

use tokio::sync::mpsc;

use super::responder::Responder;
use crate::archive::Archive;
use crate::model::Overrides;
use crate::nats::{ConfigOrigin, ConnectPolicy, NatsError, Server, Subjects};

pub struct ServeJob {
    pub archive: Archive,
    pub server: Server,
    pub origin: ConfigOrigin,
    pub overrides: Overrides,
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
        };
        if let Some(responder) = responder {
            responder.stop().await;
        }
        served
    }

    /// Moves to another subject whenever the config names the box differently.
    async fn serve(self, responder: &mut Option<Responder>) -> Result<(), NatsError> {
        let Self { archive, server, origin, overrides, max_exports } = self;
        let connection = server.connect(ConnectPolicy::KeepTrying).await?;
        let config = ConnectPolicy::KeepTrying.attempt(|| origin.read(&connection)).await?;
        let mut changes = match &origin {
            ConfigOrigin::Key(key) => key.watch(&connection),
            ConfigOrigin::Fixed(_) => mpsc::unbounded_channel().1,
        };
        let subject_of =
            |config| Subjects::of(&overrides.apply(config)).export_request().to_owned();
        let responder = responder.insert(Responder::new(archive, server, connection, max_exports));
        let mut subject = subject_of(config);
        loop {
            let renamed = async {
                loop {
                    let next = subject_of(changes.recv().await?);
                    if next != subject {
                        return Some(next);
                    }
                }
            };
            subject = tokio::select! {
                error = responder.listen(&subject) => return Err(error),
                Some(next) = renamed => next,
            };
        }
    }
}
