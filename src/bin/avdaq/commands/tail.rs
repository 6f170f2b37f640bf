//! `avdaq tail`

use std::io::{self, IsTerminal};

use avdaq::internal::model::Channels;
use avdaq::internal::record::{LiveSubscription, Tail};

use crate::args::nats::{NatsArgs, runtime};
use crate::args::source::SourceArgs;
use crate::console::Stdout;
use crate::outcome::{Outcome, usage};
use crate::signals;

const EXAMPLES: &str = "\
Examples:
  avdaq stream --device sim | avdaq tail --channels 0 --count 5
  avdaq tail --nats --config box.json --channels 8

It prints the columns of `avdaq export`, read by read. With --nats it shows what is published from
now on, and leaves nothing behind on the server.";

/// Print live samples as CSV, from a pipe or from NATS
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Stop after this many rows
    #[arg(long, short = 'n', value_name = "N")]
    count: Option<u64>,

    #[command(flatten)]
    source: SourceArgs,

    #[command(flatten)]
    nats: NatsArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let channels = self.source.channels.as_ref().map(Channels::sorted);
        let tail = Tail::new(Stdout::new()?, channels, self.count);
        let skipped = match self.source.request(&self.nats)? {
            Some(request) => {
                let runtime = runtime()?;
                let subscription = LiveSubscription::subscribe(&request, runtime.handle())?;
                let stop = signals::stop_flag()?;
                tail.follow_nats(subscription, &stop)?
            }
            None if io::stdin().is_terminal() => {
                return Err(usage("pipe `avdaq stream` or `avdaq import` into it, or give --nats"));
            }
            None => tail.follow_pipe(io::stdin())?,
        };
        Ok(Outcome::attention_if(skipped > 0))
    }
}
