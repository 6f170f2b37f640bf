//! What can go wrong with a server, in plain words.

use std::fmt::Display;
use std::path::PathBuf;

use async_nats::jetstream::{self, ErrorCode};

use crate::model::ParseError;

/// A failure, and the server that it concerns. It never holds a secret.
#[derive(Debug, thiserror::Error)]
#[error("{server}: {problem}")]
pub struct NatsError {
    pub server: String,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("cannot connect ({0}); check the address, and that nats-server is running")]
    Unreachable(String),
    #[error("the server refused the login; check the credentials (--creds, or those in the URL)")]
    LoginRefused,
    #[error("TLS failed ({cause}); {advice}")]
    Tls { cause: String, advice: &'static str },
    #[error("the server does not speak TLS, which tls://, --tls-ca and --tls-cert each insist on")]
    NoTls,
    #[error("cannot use {}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("JetStream does not answer; start nats-server with -js, and check --js-domain")]
    NoJetStream,
    #[error("the server did not answer in time")]
    TimedOut,
    #[error("the connection is down")]
    Down,
    #[error("JetStream refused {request}: {cause}{}", advice(cause))]
    Refused { request: String, cause: jetstream::Error },
    #[error(
        "the stream {stream} cannot have {subject}, which overlaps the subjects of the stream \
         {others}; check --stream, or nats_stream in the config"
    )]
    Overlap { stream: String, subject: String, others: String },
    #[error(
        "the stream {0} is gone, and the server has no room to create it with its old limit \
         (error code 10047). If the server's log says that it failed to load, raise \
         max_file_store and restart it. Only if it was deleted on purpose, delete the file \
         `streams` in the spool and restart avdaq: a lower limit discards the messages of a stream \
         that was not loaded"
    )]
    NotLoaded(String),
    #[error(
        "there is no stream {0}. If it was there before, see in the server's log whether it failed \
         to load, and mend that first. Otherwise `avdaq stream --nats` creates it, and --stream \
         names another"
    )]
    NoStream(String),
    #[error(
        "the stream {stream} holds {captured}, and not {subject}; name the source as its publisher \
         does, with --config or with --site, --box, --source and --asset"
    )]
    NotCaptured { stream: String, subject: String, captured: String },
    #[error("there is no key-value bucket {0}; check --config-bucket or $CFG_BUCKET")]
    NoBucket(String),
    #[error("there is no config under {0}; check --config-key or $CFG_KEY")]
    NoConfig(String),
    #[error("the config under {0} does not parse: {1}")]
    BadConfig(String, ParseError),
    #[error("{0}")]
    Other(String),
}

/// What to do about a refusal, with the punctuation that joins it to the cause.
fn advice(cause: &jetstream::Error) -> &'static str {
    match cause.error_code() {
        ErrorCode::INSUFFICIENT_RESOURCES => {
            "; the server has reached its storage limit, so raise max_file_store in its config \
             and restart it. First store its messages with `avdaq archive --nats --flush`: a server \
             without store_dir may lose them all, and a lower --stream-max-bytes discards the oldest"
        }
        ErrorCode::STORAGE_RESOURCES_EXCEEDED => {
            "; the stream's limit is more than the server may store, so raise max_file_store in \
             its config and restart it. Lower --stream-max-bytes ($STREAM_MAX_BYTES) only if the \
             stream has never held messages that are not archived: it discards the oldest, even of \
             a stream that looks absent because the server did not load it"
        }
        _ => "",
    }
}

impl NatsError {
    /// Whether the server is well, but does not have the stream or the config that was asked for.
    pub fn is_absence(&self) -> bool {
        use Problem::{BadConfig, NoBucket, NoConfig, NoStream, NotCaptured};
        matches!(
            self.problem,
            NoStream(_) | NotCaptured { .. } | NoBucket(_) | NoConfig(_) | BadConfig(..)
        ) || self.is(ErrorCode::STREAM_NOT_FOUND)
    }

    /// Whether the server answered, and the answer was no.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self.problem,
            Problem::Refused { .. } | Problem::Overlap { .. } | Problem::NotLoaded(_)
        )
    }

    /// Whether JetStream refused a request for this reason.
    pub fn is(&self, code: ErrorCode) -> bool {
        matches!(&self.problem, Problem::Refused { cause, .. } if cause.error_code() == code)
    }
}

/// Keeps a loop that retries from saying the same thing every time round.
#[derive(Default)]
pub struct WarnOnce {
    last: Option<String>,
}

impl WarnOnce {
    /// Warns, unless that was the last warning too.
    pub fn warn(&mut self, warning: impl Display) {
        let warning = warning.to_string();
        if self.last.as_ref() != Some(&warning) {
            tracing::warn!("{warning}");
            self.last = Some(warning);
        }
    }

    /// Notes that all is well, and tells whether it was not before.
    pub fn clear(&mut self) -> bool {
        self.last.take().is_some()
    }
}
