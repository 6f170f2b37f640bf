//! The retries that object_store leaves out.
//!
//! It repeats a request that could not connect or got a 5xx. After a reset it repeats no
//! conditional write and no delete, and hardly anything whose reply had begun to arrive.

use std::error::Error as _;
use std::time::Duration;

use object_store::client::{HttpError, HttpErrorKind};
use object_store::{Error, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// Few are needed: while the link is down, each attempt is one long retry of object_store's.
const RETRIES: u32 = 6;

/// Repeats a request that does no harm twice, if its connection breaks.
pub async fn if_broken<T>(request: impl AsyncFn() -> Result<T>) -> Result<T> {
    let mut pauses = Pauses::default();
    loop {
        match request().await {
            Err(error) if is_broken(&error) && pauses.wait().await => {}
            outcome => return outcome,
        }
    }
}

/// The pauses between the attempts at one request: each about twice the last, with jitter.
#[derive(Default)]
pub struct Pauses {
    taken: u32,
}

impl Pauses {
    /// Returns false, at once, when it is time to give up.
    pub async fn wait(&mut self) -> bool {
        if self.taken == RETRIES {
            return false;
        }
        let longest = FIRST_PAUSE * 2_u32.pow(self.taken);
        self.taken += 1;
        tokio::time::sleep(longest.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        true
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
