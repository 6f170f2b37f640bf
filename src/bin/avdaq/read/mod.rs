//! The commands that answer questions about an archive.

mod export;

use crate::outcome::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Export(Box<export::Args>),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Export(args) => args.run(),
        }
    }
}
