//! `avdaq archive`

use std::io::{self, IsTerminal};

use avdaq::internal::archive::record::Stored;
use avdaq::internal::transport::pipe::PipeRecorder;
use bytesize::ByteSize;

use crate::args::select::RootArg;
use crate::console::counted;
use crate::outcome::{Outcome, usage};
use crate::signals;

const EXAMPLES: &str = "\
Examples:
  avdaq stream --device sim --duration 10s | avdaq archive
  avdaq import recording.csv | avdaq archive /srv/parquet

The same input twice stores each sample once. On a pipe the open window is journaled, so a power
cut loses at most a second. After a first signal it reads on to the end; a second one stops it.";

/// Store samples in the Parquet archive, from a pipe or from NATS JetStream
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    root: RootArg,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        from_stdin(&self.root)
    }
}

fn from_stdin(root: &RootArg) -> anyhow::Result<Outcome> {
    if io::stdin().is_terminal() {
        return Err(usage("pipe `avdaq stream` or `avdaq import` into it, or give --nats"));
    }
    let recorder = PipeRecorder::new(&root.create()?, io::stdin());
    let (stop, mut signalled) = (recorder.stopper(), false);
    signals::on_stop(move |_| {
        if std::mem::replace(&mut signalled, true) {
            stop();
        } else {
            tracing::info!("reading to the end of the input; a second signal stops now");
        }
    })?;
    let recorded = recorder.run()?;
    summarize(recorded.stored);
    Ok(Outcome::attention_if(recorded.skipped > 0))
}

fn summarize(Stored { samples, copies, parts, bytes }: Stored) {
    let (samples, parts) = (counted(samples, "sample"), counted(parts, "part"));
    let known = (copies > 0).then(|| format!("; the archive had {}", counted(copies, "other")));
    let size = ByteSize(bytes).display().si();
    tracing::info!("stored {samples} in {parts}, {size}{}", known.unwrap_or_default());
}
