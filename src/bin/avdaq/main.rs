//! The `avdaq` command: flags in, a library call, a report out.

mod args;
mod console;
mod files;
mod generate;
mod keep;
mod outcome;
mod panics;
mod read;
mod record;
mod signals;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::outcome::Outcome;

const AFTER_HELP: &str = "\
Examples:
  avdaq stream --device sim --duration 10s | avdaq archive
  avdaq export --channels 0 --last 1m -o ch00.csv

Exit codes:
  0 done, 1 failed, 2 bad usage, 3 finished but needs attention, 4 another avdaq holds the lock";

/// Record LabJack sensors into a Parquet archive, keep it healthy and export it
#[derive(Parser)]
#[command(name = "avdaq", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print nothing on stderr unless something needs attention
    #[arg(short, long, global = true, display_order = 900)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Record(record::Command),
    #[command(flatten)]
    Read(read::Command),
    #[command(flatten)]
    Keep(Box<keep::Command>),
    #[command(flatten)]
    Files(Box<files::Command>),
    Generate(generate::Args),
}

fn main() -> ExitCode {
    panics::end_the_process();
    let matches = args::without_blank_variables(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    console::init(cli.quiet);
    outcome::exit_code(run(cli.command))
}

fn run(command: Command) -> anyhow::Result<Outcome> {
    match command {
        Command::Record(command) => command.run(),
        Command::Read(command) => command.run(),
        Command::Keep(command) => command.run(),
        Command::Files(command) => command.run(),
        Command::Generate(args) => args.run(Cli::command()),
    }
}
