//! The commands that answer questions about an archive.

mod export;
mod serve;

use crate::outcome::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Export(Box<export::Args>),
    Serve(Box<serve::Args>),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Export(args) => args.run(),
            Self::Serve(args) => args.run(),
        }
    }
}
