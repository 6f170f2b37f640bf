//! What the kernel says of the clock.

/// By the rule of `timedatectl`: a time service keeps the kernel's bound on the error below 16 s.
#[allow(unsafe_code)]
pub(super) fn is_clock_synced() -> Option<bool> {
    // SAFETY: the struct has only numbers, and with `modes` at zero the call only fills it in.
    let (code, clock) = unsafe {
        let mut clock: libc::timex = std::mem::zeroed();
        (libc::adjtimex(&mut clock), clock)
    };
    (code >= 0).then_some(clock.maxerror < 16_000_000)
}
