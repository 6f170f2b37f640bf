//! One file or folder for each verb. Each has its flags, its help and a `run`.

mod archive;
mod calibrate;
mod checkpoint;
mod config;
mod cycles;
mod dedupe;
mod events;
mod export;
mod filestore;
mod gaps;
mod generate;
mod import;
mod ls;
mod moving;
mod note;
mod plot;
mod prune;
mod quarantine_repair;
mod recalibrate;
mod recompress;
mod relabel;
mod retime;
mod serve;
mod spectrum;
mod status;
mod stream;
mod sync;
mod tail;
mod upkeep;
mod verify;

use clap::{ArgMatches, Command};

use crate::outcome::Outcome;

type Run = dyn FnOnce(&ArgMatches) -> anyhow::Result<Outcome>;

pub struct Verb {
    pub name: &'static str,
    add_flags: fn(Command) -> Command,
    pub run: Box<Run>,
}

impl Verb {
    fn new<A: clap::Args>(
        name: &'static str,
        run: impl FnOnce(A) -> anyhow::Result<Outcome> + 'static,
    ) -> Self {
        let args = |matches: &_| A::from_arg_matches(matches).unwrap_or_else(|error| error.exit());
        Self { name, add_flags: A::augment_args, run: Box::new(move |matches| run(args(matches))) }
    }

    pub fn describe(&self) -> Command {
        (self.add_flags)(Command::new(self.name))
    }
}

/// In the order of the help. `describe` gives the whole command line, for `generate`.
pub fn verbs(describe: fn() -> Command) -> Vec<Verb> {
    vec![
        Verb::new("config", config::Args::run),
        Verb::new("stream", stream::Args::run),
        Verb::new("import", import::Args::run),
        Verb::new("archive", archive::Args::run),
        Verb::new("tail", tail::Args::run),
        Verb::new("checkpoint", checkpoint::Args::run),
        Verb::new("calibrate", calibrate::Args::run),
        Verb::new("status", status::Args::run),
        Verb::new("export", export::Args::run),
        Verb::new("ls", ls::Args::run),
        Verb::new("gaps", gaps::Args::run),
        Verb::new("plot", plot::Args::run),
        Verb::new("spectrum", spectrum::Args::run),
        Verb::new("events", events::Args::run),
        Verb::new("cycles", cycles::Args::run),
        Verb::new("serve", serve::Args::run),
        Verb::new("verify", verify::Args::run),
        Verb::new("dedupe", dedupe::Args::run),
        Verb::new("recompress", recompress::Args::run),
        Verb::new("quarantine-repair", quarantine_repair::Args::run),
        Verb::new("recalibrate", recalibrate::Args::run),
        Verb::new("retime", retime::Args::run),
        Verb::new("relabel", relabel::Args::run),
        Verb::new("note", note::Args::run),
        Verb::new("sync", sync::Args::run),
        Verb::new("prune", prune::Args::run),
        Verb::new("filestore", filestore::Args::run),
        Verb::new("generate", move |args: generate::Args| args.run(describe())),
    ]
}
