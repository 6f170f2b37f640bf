//! The runtime that connections live on.

use std::io;

use tokio::runtime::{Builder, Runtime};

#[derive(Debug, thiserror::Error)]
#[error("cannot start the network runtime")]
pub struct RuntimeError(#[from] io::Error);

/// Its one worker keeps connections alive, so the thread in `block_on` is free to block.
pub fn runtime() -> Result<Runtime, RuntimeError> {
    Ok(Builder::new_multi_thread().worker_threads(1).enable_all().build()?)
}
