//! The commands that look after an archive.

mod dedupe;
mod flags;
mod quarantine_repair;
mod recalibrate;
mod recompress;
mod report;
mod verify;

use crate::outcome::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Verify(verify::Args),
    Dedupe(dedupe::Args),
    Recompress(recompress::Args),
    QuarantineRepair(quarantine_repair::Args),
    Recalibrate(recalibrate::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Verify(args) => args.run(),
            Self::Dedupe(args) => args.run(),
            Self::Recompress(args) => args.run(),
            Self::QuarantineRepair(args) => args.run(),
            Self::Recalibrate(args) => args.run(),
        }
    }
}
