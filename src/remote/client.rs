//! The asking side of every request to a box.

use std::path::Path;
use std::time::Duration;

use tokio::runtime::Handle;

use crate::model::{Config, Progress};
use crate::nats::Connection;

/// How to reach a box. The calls block, so they must be made outside the runtime.
pub struct BoxClient<'a> {
    pub runtime: &'a Handle,
    pub connection: &'a Connection,
    /// Names the box, and the asset for a responder that needs one.
    pub config: &'a Config,
    /// The longest silence that is not yet an error.
    pub timeout: Duration,
    /// Where chunks wait if the output is slower than the box allows.
    pub backlog_folder: &'a Path,
    /// Told the thousandths that are done, if the box says.
    pub progress: Progress<'a>,
}
