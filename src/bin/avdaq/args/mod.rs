//! Flags that several commands share. The Python module builds this too, with its own `outcome`.

pub mod cycles;
pub mod filters;
pub mod nats;
pub mod path;
pub mod questions;
pub mod reading;
pub mod s3;
pub mod select;
pub mod source;
mod stretches;
pub mod traffic;
pub mod width;

use std::env;
use std::ffi::OsString;

/// An environment variable that no flag stands for. A blank one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// Makes clap, too, take a blank variable as unset, and keeps values out of the help.
pub fn without_blank_variables(command: clap::Command) -> clap::Command {
    let is_blank = |value: OsString| value.as_encoded_bytes().trim_ascii().is_empty();
    command.mut_subcommands(without_blank_variables).mut_args(|arg| match arg.get_env() {
        Some(name) if env::var_os(name).is_some_and(is_blank) => arg.env(None),
        Some(_) => arg.hide_env_values(true),
        None => arg,
    })
}

/// The command line, with `--despike up` joined into `--despike=up`. Left to itself, clap takes
/// either every word after that flag for its value, ROOT too, or none.
pub fn command_line() -> Vec<OsString> {
    let is_sign =
        |word: &OsString| ["up", "down", "both"].iter().any(|it| word.eq_ignore_ascii_case(it));
    let takes_sign = |flag: &OsString| flag == "--despike" || flag == "--replace-spikes";
    let mut words = Vec::<OsString>::new();
    for word in env::args_os() {
        match words.last_mut() {
            Some(flag) if takes_sign(flag) && is_sign(&word) => flag.extend(["=".into(), word]),
            _ => words.push(word),
        }
    }
    words
}
