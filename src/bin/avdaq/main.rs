//! The `avdaq` command: flags in, a library call, a report out.

mod advice;
mod args;
mod commands;
mod console;
mod explanation;
mod help;
mod outcome;
mod panics;
mod pipe;
mod signals;

use clap::{ArgMatches, CommandFactory, Parser};

use crate::commands::Verb;
use crate::outcome::Outcome;
use crate::signals::exit;

const AFTER_HELP: &str = "\
Examples:
  avdaq stream --device sim --duration 10s | avdaq archive
  avdaq export --channels 0 --last 1m -o ch00.csv";

/// Record LabJack sensors into a Parquet archive, keep it healthy and export it
#[derive(Parser)]
#[command(name = "avdaq", version, after_help = AFTER_HELP)]
#[command(subcommand_required = true, arg_required_else_help = true)]
struct Cli {
    /// Print nothing on stderr unless something needs attention
    #[arg(short, long, global = true, display_order = 900)]
    quiet: bool,
}

fn describe() -> clap::Command {
    let verbs = commands::verbs(describe);
    help::arranged(Cli::command().subcommands(verbs.iter().map(Verb::describe)))
}

/// Describing every verb takes as long as a short job, so that is left to the help and to errors.
fn parse(verbs: &[Verb]) -> Result<ArgMatches, clap::Error> {
    let words = args::command_line();
    let named = verbs.iter().filter(|verb| words.iter().any(|word| word == verb.name));
    let parse_as = |cli| args::without_blank_variables(cli).try_get_matches_from(&words);
    let in_short = Cli::command().subcommands(named.map(Verb::describe));
    parse_as(in_short).or_else(|_| parse_as(describe()))
}

fn main() {
    panics::end_the_process();
    let verbs = commands::verbs(describe);
    let matches = parse(&verbs).unwrap_or_else(|error| error.exit());
    console::init(matches.get_flag("quiet"));
    let (name, matches) = matches.subcommand().expect("clap requires a verb");
    let verb = verbs.into_iter().find(|verb| verb.name == name).expect("clap knows no others");
    exit(match (verb.run)(matches) {
        Ok(outcome) => outcome as i32,
        Err(_) if console::stdout_was_closed() => Outcome::Done as i32,
        Err(error) => {
            explanation::log_error(&error);
            outcome::exit_code(&error)
        }
    })
}
