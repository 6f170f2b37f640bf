//! `avdaq archive`

use crate::outcome::Outcome;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        anyhow::bail!("`archive` is not built yet")
    }
}
