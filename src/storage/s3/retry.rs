//! Repeating a request whose connection breaks, and giving up one that makes no progress.
//!
//! object_store repeats a request that could not connect or got a 5xx. After a reset it repeats no
//! conditional write and no delete, and hardly anything whose reply had begun to arrive. Its
//! timeouts run while an upload is moving, so none of them is used but the one for connecting.

use std::cell::Cell;
use std::pin::pin;
use std::time::{Duration, Instant};

use object_store::client::{HttpError, HttpErrorKind};
use object_store::{Error, Result};

use super::error::{LinkFault, cause_of};
use super::send_queue::SendQueues;
use crate::retry::Backoff;

const BACKOFF: Backoff = Backoff::new(Duration::from_millis(200), Duration::from_millis(6400));
/// Few are needed: while the link is down, each attempt is one long retry of object_store's.
const MAX_RETRIES: u32 = 6;
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// A proxy or a modem can acknowledge bytes long before it has passed them on, this many a second.
const SLOWEST_RATE: u64 = 2000;

tokio::task_local! {
    static LAST_PROGRESS: Cell<Instant>;
}

/// Tells the [`Patience`] that runs this request that some of its reply has come.
pub fn note_progress() {
    let _ = LAST_PROGRESS.try_with(|last| last.set(Instant::now()));
}

/// How long a request may go without progress.
#[derive(Clone, Copy)]
pub struct Patience {
    per_attempt: Duration,
    in_all: Duration,
    is_upload: bool,
}

impl Patience {
    pub fn new(limit: Duration, per_attempt: Option<Duration>) -> Self {
        let per_attempt = per_attempt.unwrap_or(limit);
        Self { per_attempt, in_all: limit.max(per_attempt), is_upload: false }
    }

    pub fn sending(self, bytes: usize) -> Self {
        let in_transit = Duration::from_secs(bytes as u64 / SLOWEST_RATE);
        Self { per_attempt: self.per_attempt + in_transit, is_upload: true, ..self }
    }

    /// Runs a request that does no harm twice.
    pub async fn repeat<T, F>(self, request: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let attempts = async {
            let mut backoff = BACKOFF;
            loop {
                match self.watch(request()).await {
                    Err(error) if self.may_repeat(&error) && backoff.failures() < MAX_RETRIES => {
                        backoff.wait().await;
                    }
                    outcome => return outcome,
                }
            }
        };
        LAST_PROGRESS.scope(Instant::now().into(), attempts).await
    }

    /// Runs a request that cannot be made again, such as for the next piece of a download.
    pub async fn once<T>(self, request: impl Future<Output = Result<T>>) -> Result<T> {
        let patience = Self { per_attempt: self.in_all, ..self };
        LAST_PROGRESS.scope(Instant::now().into(), patience.watch(request)).await
    }

    async fn watch<T>(self, attempt: impl Future<Output = Result<T>>) -> Result<T> {
        let (mut attempt, start) = (pin!(attempt), Instant::now());
        let mut queues = SendQueues::default();
        loop {
            if let Ok(outcome) = tokio::time::timeout(LOOK_EVERY, &mut attempt).await {
                return outcome;
            }
            if self.is_upload && queues.have_moved() {
                note_progress();
            }
            let idle = idle_time();
            if idle >= self.in_all || idle.min(start.elapsed()) >= self.per_attempt {
                return Err(LinkFault::Stalled(idle).into());
            }
        }
    }

    fn may_repeat(self, error: &Error) -> bool {
        use HttpErrorKind::{Decode, Interrupted, Timeout, Unknown};
        let is_broken = match cause_of::<LinkFault>(error) {
            Some(fault) => matches!(fault, LinkFault::Stalled(_) | LinkFault::Conflict),
            None => cause_of::<HttpError>(error)
                .is_some_and(|it| matches!(it.kind(), Interrupted | Decode | Timeout | Unknown)),
        };
        is_broken && idle_time() < self.in_all
    }
}

fn idle_time() -> Duration {
    LAST_PROGRESS.with(Cell::get).elapsed()
}
