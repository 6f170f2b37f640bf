//! The commands that bring samples in.

mod archive;
mod archive_nats;
mod checkpoint;
mod import;
mod stream;
mod tail;

use crate::outcome::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Stream(Box<stream::Args>),
    Import(Box<import::Args>),
    Archive(Box<archive::Args>),
    Tail(Box<tail::Args>),
    Checkpoint(Box<checkpoint::Args>),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Stream(args) => args.run(),
            Self::Import(args) => args.run(),
            Self::Archive(args) => args.run(),
            Self::Tail(args) => args.run(),
            Self::Checkpoint(args) => args.run(),
        }
    }
}
