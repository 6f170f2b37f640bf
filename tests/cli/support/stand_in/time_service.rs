//! A kernel whose clock is synchronised, unless there is a file `clock-adrift`. The tests preload it.

use std::ffi::{c_int, c_long, c_uint};

/// The start of `struct timex`.
#[repr(C)]
struct Timex {
    modes: c_uint,
    offset: c_long,
    frequency: c_long,
    max_error_us: c_long,
}

#[unsafe(no_mangle)]
extern "C" fn adjtimex(clock: &mut Timex) -> c_int {
    clock.max_error_us = if std::fs::exists("clock-adrift").unwrap() { 16_000_000 } else { 500 };
    0
}
