//! Making sense of object_store's errors, whose every level repeats the ones below it.

use object_store::Error;

/// A request that failed for good, or settings with which none can be made.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {place}: {cause}")]
pub struct S3Error {
    /// The bucket, and its server if that is known.
    pub place: String,
    pub cause: String,
}

/// A missing bucket is a 404 too.
pub fn is_missing_key(error: &Error) -> bool {
    matches!(error, Error::NotFound { .. }) && code(&root_cause(error)) != Some("NoSuchBucket")
}

/// The cause and what to try, on one line.
pub fn describe(error: &Error) -> String {
    let cause = root_cause(error);
    let advice = match (error, code(&cause)) {
        (Error::AlreadyExists { .. } | Error::Precondition { .. }, _) => {
            return "another program wrote under the same name meanwhile; put it again".to_owned();
        }
        (Error::InvalidPath { .. }, _) => return error.to_string(),
        (_, Some("NoSuchBucket")) => "check the bucket's name, or create it",
        (Error::PermissionDenied { .. } | Error::Unauthenticated { .. }, _)
        | (_, Some("AccessDenied" | "InvalidAccessKeyId" | "SignatureDoesNotMatch")) => {
            "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and what they are allowed"
        }
        _ => "check the server, AWS_ENDPOINT_URL and AWS_REGION",
    };
    match code(&cause).zip(element(&cause, "Message")) {
        Some((code, message)) => format!("{} ({code}); {advice}", message.trim_end_matches('.')),
        None => format!("{cause:.300}; {advice}"),
    }
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn code(reply: &str) -> Option<&str> {
    element(reply, "Code")
}

fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = xml.split_once(&format!("<{name}>"))?;
    rest.split('<').next()
}
