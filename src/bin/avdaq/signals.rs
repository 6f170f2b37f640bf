//! SIGINT and SIGTERM.

use anyhow::Context;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// From now on these signals do not end the process. Instead `handle` is called, on a thread of
/// its own, with the number of each.
pub fn on_stop(handle: impl FnMut(i32) + Send + 'static) -> anyhow::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM]).context("cannot catch signals")?;
    std::thread::spawn(move || signals.forever().for_each(handle));
    Ok(())
}
