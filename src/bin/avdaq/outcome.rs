//! How a command ends, and the exit code that says so.

use std::io;
use std::process::ExitCode;

use avdaq::internal::durable::Held;
use avdaq::internal::import::ImportError;
use avdaq::internal::record::StreamError;

use crate::console;

const BAD_USAGE: u8 = 2;
pub const NEEDS_ATTENTION: u8 = 3;
const LOCK_IS_HELD: u8 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Outcome {
    Done,
    /// It finished, and has said on stderr what someone should look at.
    NeedsAttention,
}

impl Outcome {
    pub fn attention_if(needed: bool) -> Self {
        if needed { Self::NeedsAttention } else { Self::Done }
    }
}

/// A mistake on the command line that clap could not see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(String);

pub fn usage(message: impl ToString) -> anyhow::Error {
    Usage(message.to_string()).into()
}

pub fn exit_code(result: anyhow::Result<Outcome>) -> ExitCode {
    let error = match result {
        Ok(Outcome::Done) => return ExitCode::SUCCESS,
        Ok(Outcome::NeedsAttention) => return ExitCode::from(NEEDS_ATTENTION),
        Err(_) if console::stdout_was_closed() => return ExitCode::SUCCESS,
        Err(error) => error,
    };
    tracing::error!("{error:#}");
    if let Some(ImportError::Explained { explanation, .. }) = error.downcast_ref() {
        console::print_lines(explanation);
    }
    let mut io_errors = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    if error.is::<Usage>() {
        ExitCode::from(BAD_USAGE)
    } else if io_errors.any(Held::caused)
        || error.downcast_ref().is_some_and(StreamError::is_device_in_use)
    {
        ExitCode::from(LOCK_IS_HELD)
    } else {
        ExitCode::FAILURE
    }
}
