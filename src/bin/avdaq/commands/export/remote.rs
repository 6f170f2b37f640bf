//! `avdaq export --nats`

use std::time::Duration;

use avdaq::internal::export::{Query, Style};
use avdaq::internal::model::{Config, Overrides, parse_duration};
use avdaq::internal::nats::{ConnectPolicy, NatsError, Server};
use avdaq::internal::remote::Fetch;

use super::Exported;
use super::destination::{Destination, OutputArgs};
use crate::args::nats::{NatsArgs, runtime};
use crate::args::path::folder_variable;
use crate::args::source::IdentityArgs;
use crate::console::{Bar, counted};
use crate::outcome::usage;

#[derive(clap::Args)]
pub struct RemoteArgs {
    #[command(flatten)]
    identity: IdentityArgs,

    #[command(flatten)]
    nats: NatsArgs,

    /// Give up on a box that sends nothing for this long
    #[arg(long, value_name = "D", value_parser = parse_duration, default_value = "30s")]
    #[arg(help_heading = "NATS")]
    timeout: Duration,
}

impl RemoteArgs {
    /// The server if `--nats` was given. A local archive must never pass for a named box's.
    pub(super) fn server(&self) -> anyhow::Result<Option<Server>> {
        match (self.nats.selected()?, self.identity.typed_flag()) {
            (None, Some(flag)) => {
                Err(usage(format!("{flag} names a box to fetch from; add --nats")))
            }
            (server, _) => Ok(server),
        }
    }

    pub(super) fn export(
        &self,
        server: &Server,
        mut query: Query,
        style: &Style,
        output: &OutputArgs,
    ) -> anyhow::Result<Exported> {
        let (origin, runtime) = (self.identity.origin(true, None)?, runtime()?);
        let mut destination = Destination::new(output, style)?;
        let (connection, document) = runtime.block_on(async {
            let connection = server.connect(ConnectPolicy::FailFast).await?;
            let document = origin.read(&connection).await?;
            Ok::<_, NatsError>((connection, document))
        })?;
        let stated = Some(document.asset).filter(|_| document != Config::default());
        query.selection.asset = query.selection.asset.or(stated);
        let overrides =
            Overrides { asset: query.selection.asset, ..self.identity.export_overrides() };

        let bar = Bar::percent("fetching");
        let fetch = Fetch {
            runtime: runtime.handle(),
            connection: &connection,
            config: &overrides.apply(document),
            timeout: self.timeout,
            backlog_folder: &folder_variable("TMPDIR")?.unwrap_or_else(|| "/tmp".into()),
            progress: &|done, total| bar.set(done, total),
        };
        let fetched = fetch.export(&query, style, &mut destination)?;
        drop(bar);
        tracing::info!(
            "fetched {} in {}",
            counted(fetched.written.rows, "row"),
            counted(fetched.bytes, "byte")
        );
        destination.finish(fetched.written.rows);
        for file in &fetched.skipped_files {
            tracing::warn!("the box skipped {file}; run `avdaq verify` on it");
        }
        Ok(Exported {
            written: fetched.written,
            skipped_files: !fetched.skipped_files.is_empty(),
            missing_channels: fetched.missing_channels,
            nan_channels: fetched.nan_channels,
        })
    }
}
