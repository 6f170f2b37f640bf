//! A system clock that a test can set. The tests build it with rustc, and preload it.
//!
//! It is ahead of the real one by the seconds in the file `clock-offset`.

use std::ffi::{c_char, c_int, c_long, c_void};

const RTLD_NEXT: *mut c_void = -1_isize as *mut c_void;
const CLOCK_REALTIME: c_int = 0;

#[repr(C)]
struct Timespec {
    seconds: c_long,
    nanoseconds: c_long,
}

type ClockGettime = unsafe extern "C" fn(c_int, &mut Timespec) -> c_int;

unsafe extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> ClockGettime;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: c_int, time: &mut Timespec) -> c_int {
    let code = unsafe { dlsym(RTLD_NEXT, c"clock_gettime".as_ptr())(clock, time) };
    if clock == CLOCK_REALTIME {
        let offset = std::fs::read_to_string("clock-offset").unwrap();
        time.seconds += offset.parse::<c_long>().unwrap();
    }
    code
}
