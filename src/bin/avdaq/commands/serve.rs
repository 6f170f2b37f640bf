//! `avdaq serve`

use avdaq::internal::archive::Archive;
use avdaq::internal::model::Overrides;
use avdaq::internal::nats::{ConnectPolicy, Origin, Server, Subjects};
use avdaq::internal::remote::Responder;
use tokio::sync::mpsc;

use crate::args::nats::{NatsArgs, runtime};
use crate::args::select::RootArg;
use crate::args::source::SourceArgs;
use crate::outcome::Outcome;
use crate::signals;

const EXAMPLES: &str = "\
Examples:
  avdaq serve /srv/parquet --nats --site i69 --box mu1 --source lj2
  avdaq export --nats --server nats://hub:4222 --site i69 --box mu1 --source lj2 --last 1h

It answers avena-rs's web app and `avdaq export --nats`, for every channel in the archive, until a
signal. Memory does not grow with an export's range.";

/// Answer export requests over NATS
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    root: RootArg,

    /// How many exports may run at once; a further request is refused
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..))]
    max_exports: u8,

    #[command(flatten)]
    source: SourceArgs,

    #[command(flatten)]
    nats: NatsArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let (server, origin) = (self.nats.server()?, self.source.origin(true)?);
        let archive = self.root.open()?;
        let (signal, mut signalled) = mpsc::unbounded_channel();
        signals::on_stop(move |number| _ = signal.send(number))?;
        let runtime = runtime()?;
        let served = runtime.block_on(async {
            let mut responder = None;
            let served = tokio::select! {
                failed = self.serve(archive, server, origin, &mut responder) => failed,
                _ = signalled.recv() => Ok(Outcome::Done),
            };
            if let Some(responder) = responder {
                responder.stop().await;
            }
            served
        });
        runtime.shutdown_background();
        served
    }

    /// Moves to another subject whenever the config names the box differently.
    async fn serve(
        &self,
        archive: Archive,
        server: Server,
        origin: Origin,
        responder: &mut Option<Responder>,
    ) -> anyhow::Result<Outcome> {
        let connection = server.connect(ConnectPolicy::KeepTrying).await?;
        let config = ConnectPolicy::KeepTrying.attempt(|| origin.read(&connection)).await?;
        let mut changes = match &origin {
            Origin::Key(key) => key.watch(&connection),
            Origin::Fixed(_) => mpsc::unbounded_channel().1,
        };
        let overrides =
            Overrides { asset: self.source.asset, ..self.source.identity.export_overrides() };
        let subject_of =
            |config| Subjects::of(&overrides.apply(config)).export_request().to_owned();
        let responder =
            responder.insert(Responder::new(archive, server, connection, self.max_exports.into()));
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
                error = responder.listen(&subject) => return Err(error.into()),
                Some(next) = renamed => next,
            };
        }
    }
}
