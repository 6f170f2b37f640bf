//! The retries that object_store leaves out.
//!
//! It repeats a request that could not connect or got a 5xx. After a reset it repeats no
//! conditional write and no delete, and hardly anything whose reply had begun to arrive.

use std::error::Error as _;
use std::time::Duration;

use object_store::client::{HttpError, HttpErrorKind};
use object_store::{Error, Result};

use crate::retry::Backoff;

pub const BACKOFF: Backoff = Backoff::new(Duration::from_millis(200), Duration::from_millis(6400));
/// Few are needed: while the link is down, each attempt is one long retry of object_store's.
pub const MAX_RETRIES: u32 = 6;

/// Repeats a request that does no harm twice, if its connection breaks.
pub async fn if_broken<T>(request: impl AsyncFn() -> Result<T>) -> Result<T> {
    let mut backoff = BACKOFF;
    loop {
        match request().await {
            Err(error) if is_broken(&error) && backoff.failures() < MAX_RETRIES => {
                backoff.wait().await;
            }
            outcome => return outcome,
        }
    }
}

/// Whether a connection was made, and failed before the whole reply had come.
pub fn is_broken(error: &Error) -> bool {
    use HttpErrorKind::{Decode, Interrupted, Unknown};
    matches!(transport_fault(error), Some(Interrupted | Decode | Unknown))
}

pub fn is_timeout(error: &Error) -> bool {
    transport_fault(error) == Some(HttpErrorKind::Timeout)
}

fn transport_fault(error: &Error) -> Option<HttpErrorKind> {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.find_map(|cause| cause.downcast_ref()).map(HttpError::kind)
}
