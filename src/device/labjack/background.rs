//! A call that cannot be interrupted, made on a thread of its own so that no one has to wait for it.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

pub struct BackgroundCall<T>(Receiver<T>);

impl<T: Send + 'static> BackgroundCall<T> {
    pub fn start(call: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, result) = mpsc::channel();
        // The owner may have lost interest by then.
        std::thread::spawn(move || drop(sender.send(call())));
        Self(result)
    }

    /// The result, or the call back if it is still going on after `limit`. The thread cannot end
    /// without one, since a panic ends the process.
    pub fn wait(self, limit: Duration) -> Result<T, Self> {
        self.0.recv_timeout(limit).or(Err(self))
    }
}
