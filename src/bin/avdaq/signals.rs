//! SIGINT and SIGTERM.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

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

/// A flag that the first signal sets. The second ends the process.
pub fn stop_flag() -> anyhow::Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    let asked = Arc::clone(&stop);
    on_stop(move |signal| {
        if asked.swap(true, Ordering::Relaxed) {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(stop)
}
