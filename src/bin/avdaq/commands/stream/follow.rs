//! The config under a key: the one to start with, and each that follows.

use std::sync::mpsc::{Receiver, Sender};
use std::time::Duration;

use avdaq::internal::model::Config;
use avdaq::internal::nats::{ConfigKey, ConnectPolicy, Connection, Mirror, NatsError, Server};
use avdaq::internal::record::sampler::Command;

use crate::args::nats::{mirror, runtime};

/// How long a start from the remembered config waits for a newer one.
const GRACE: Duration = Duration::from_secs(2);

/// Sends the config that is in force to `commands`, then each new one, for as long as the process
/// lives. With [`ConnectPolicy::FailFast`] the first has been sent when this returns.
pub fn start(
    server: Server,
    patience: ConnectPolicy,
    key: ConfigKey,
    commands: Sender<Command>,
) -> anyhow::Result<()> {
    let (runtime, mirror) = (runtime()?, mirror(&server, &key)?);
    server.check_files()?;
    let follower = Follower { server, key, mirror, commands };
    let ready = match patience {
        ConnectPolicy::FailFast => Some(runtime.block_on(follower.begin(patience))?),
        ConnectPolicy::KeepTrying => None,
    };
    std::thread::spawn(move || {
        if let Err(error) = runtime.block_on(follower.follow(ready)) {
            tracing::warn!("{error}; the config is no longer followed");
        }
    });
    Ok(())
}

/// The config to start with, or `None` if a signal came first. The `remembered` one stands in
/// for one that does not come in time, or that the device cannot do.
pub fn first(
    commands: &Receiver<Command>,
    remembered: Option<Config>,
    is_possible: impl Fn(&Config) -> bool,
) -> Option<Config> {
    match commands.recv_timeout(if remembered.is_some() { GRACE } else { Duration::MAX }) {
        Ok(Command::Stop) => None,
        // The watch sends it again, and the sampler then says what is wrong with it.
        Ok(Command::Configure(config)) => {
            remembered.filter(|_| !is_possible(&config)).or(Some(*config))
        }
        Err(_) => {
            tracing::info!("no config has come yet; starting with the last good one");
            remembered
        }
    }
}

struct Follower {
    server: Server,
    key: ConfigKey,
    mirror: Option<Mirror>,
    commands: Sender<Command>,
}

impl Follower {
    async fn begin(&self, patience: ConnectPolicy) -> Result<Connection, NatsError> {
        let connection = self.server.connect(patience).await?;
        if let Some(mirror) = self.mirror.clone() {
            mirror.start(&connection, &self.key).await;
        }
        self.send(patience.attempt(|| self.key.read(&connection)).await?);
        Ok(connection)
    }

    async fn follow(&self, ready: Option<Connection>) -> Result<(), NatsError> {
        let connection = match ready {
            Some(connection) => connection,
            None => self.begin(ConnectPolicy::KeepTrying).await?,
        };
        let mut configs = self.key.watch(&connection);
        while let Some(config) = configs.recv().await {
            self.send(config);
        }
        Ok(())
    }

    fn send(&self, config: Config) {
        // Once sampling is over, no one listens.
        let _ = self.commands.send(Command::Configure(config.into()));
    }
}
