//! The commands that answer questions about an archive.

mod export;
mod gaps;
mod listing;
mod ls;
mod plot;
mod serve;

use crate::outcome::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Export(Box<export::Args>),
    Ls(Box<ls::Args>),
    Gaps(Box<gaps::Args>),
    Plot(Box<plot::Args>),
    Serve(Box<serve::Args>),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Export(args) => args.run(),
            Self::Ls(args) => args.run(),
            Self::Gaps(args) => args.run(),
            Self::Plot(args) => args.run(),
            Self::Serve(args) => args.run(),
        }
    }
}
