//! Telling a panic that is expected and dealt with from one that is a bug.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

thread_local! {
    static IS_CAUGHT: Cell<bool> = const { Cell::new(false) };
}

/// Runs `call`, which may panic on bad input. `None` if it did.
pub fn catch<T>(call: impl FnOnce() -> T) -> Option<T> {
    let outer = IS_CAUGHT.replace(true);
    let result = catch_unwind(AssertUnwindSafe(call));
    IS_CAUGHT.set(outer);
    result.ok()
}

/// For a panic hook: whether this thread is inside [`catch`].
pub fn is_caught() -> bool {
    IS_CAUGHT.get()
}
