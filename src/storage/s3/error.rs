//! Making sense of object_store's errors, whose every level repeats the ones below it.

use std::error::Error as StdError;
use std::time::Duration;

use object_store::Error;
use object_store::client::{HttpError, HttpErrorKind};
use reqwest::StatusCode;

use crate::model::Reason;

/// A request that failed for good, or settings with which none can be made.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {place}: {cause}")]
pub struct S3Error {
    /// The bucket, and its server if that is known.
    pub place: String,
    pub cause: Reason,
    /// Whether one object was refused, so that requests for others may well succeed.
    pub is_of_object: bool,
}

/// A failure that object_store has no word for.
#[derive(Debug, thiserror::Error)]
pub enum LinkFault {
    #[error(
        "nothing was sent or received for {} s; check the link and the server, or allow more time \
         with AWS_READ_TIMEOUT",
        .0.as_secs()
    )]
    Stalled(Duration),
    #[error(
        "the reply ({0}) is not S3's, and may be a web page from a modem or a proxy; check the \
         link, the SIM's credit and AWS_ENDPOINT_URL"
    )]
    NotS3(StatusCode),
    #[error(
        "the server refuses If-None-Match, without which a put could replace another's file; use \
         a provider that has conditional writes"
    )]
    NoConditionalWrites,
    #[error("another write under the same name is still under way; try again")]
    Conflict,
}

impl From<LinkFault> for HttpError {
    /// object_store repeats no error of this kind.
    fn from(fault: LinkFault) -> Self {
        Self::new(HttpErrorKind::Unknown, fault)
    }
}

impl From<LinkFault> for Error {
    fn from(fault: LinkFault) -> Self {
        Self::Generic { store: "S3", source: fault.into() }
    }
}

/// A missing bucket is a 404 too.
pub fn is_missing_key(error: &Error) -> bool {
    matches!(error, Error::NotFound { .. }) && code(&root_cause(error)) != Some("NoSuchBucket")
}

/// For a request about one object. Keys that are wrong or have expired have codes of their own.
pub fn is_of_object(error: &Error) -> bool {
    matches!(error, Error::InvalidPath { .. })
        || matches!(code(&root_cause(error)), Some("AccessDenied" | "InvalidObjectState"))
}

pub fn lacks_conditional_writes(error: &Error) -> bool {
    matches!(cause_of(error), Some(LinkFault::NoConditionalWrites))
        || code(&root_cause(error)) == Some("NotImplemented")
}

/// The cause and what to try, on one line.
pub fn describe(error: &Error) -> String {
    if let Some(fault) = cause_of::<LinkFault>(error) {
        return fault.to_string();
    }
    let cause = root_cause(error);
    let advice = match (error, code(&cause)) {
        (Error::AlreadyExists { .. } | Error::Precondition { .. }, _) => {
            return "another program wrote under the same name meanwhile; put it again".to_owned();
        }
        (Error::InvalidPath { .. }, _) => return error.to_string(),
        (_, Some("NoSuchBucket")) => "check the bucket's name, or create it",
        (_, Some("RequestTimeTooSkewed")) => "set this machine's clock, which is too far off",
        (_, Some("InvalidObjectState")) => {
            "it is in cold storage, such as Glacier, so restore it with the provider's tools first"
        }
        (_, Some("ExpiredToken" | "InvalidToken" | "TokenRefreshRequired")) => {
            "renew the temporary keys and AWS_SESSION_TOKEN, or use keys that do not expire"
        }
        (_, Some("BadDigest")) => "it was changed on the way, so check the link and try again",
        (_, Some("SlowDown" | "ServiceUnavailable" | "InternalError")) => "try again later",
        (Error::PermissionDenied { .. } | Error::Unauthenticated { .. }, _)
        | (_, Some("AccessDenied" | "InvalidAccessKeyId" | "SignatureDoesNotMatch")) => {
            "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and what they are allowed"
        }
        _ if cause.contains("UnknownIssuer") => {
            "the authority that signed it is unknown here, so name a PEM file with that \
             authority's certificate in AWS_CA_BUNDLE"
        }
        _ if cause.contains("certificate expired") || cause.contains("not valid yet") => {
            "check this machine's clock, and the server's certificate"
        }
        _ => "check the server, AWS_ENDPOINT_URL and AWS_REGION",
    };
    match (code(&cause), element(&cause, "Message")) {
        (Some(code), Some(text)) => format!("{} ({code}); {advice}", text.trim_end_matches('.')),
        _ => format!("{:.300}; {advice}", Vec::from_iter(cause.split_whitespace()).join(" ")),
    }
}

/// The first cause of type `T`, however deep it lies.
pub fn cause_of<T: StdError + 'static>(error: &Error) -> Option<&T> {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.find_map(|cause| cause.downcast_ref())
}

fn root_cause(error: &(dyn StdError + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn code(reply: &str) -> Option<&str> {
    element(reply, "Code")
}

fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = xml.split_once(&format!("<{name}>"))?;
    rest.split('<').next()
}
