//! The one policy for trying again: pauses that double up to a limit, with jitter.
//!
//! Boxes that lose the same server lose it at the same moment. The jitter keeps them from all
//! coming back at the same moment too.

use std::time::{Duration, Instant};

/// The pauses in one series of failed attempts. A constant of this type states a policy, and each
/// retry loop counts on its own copy. The loop decides what is worth retrying, and for how long.
#[derive(Debug, Clone)]
pub struct Backoff {
    first: Duration,
    longest: Duration,
    failures: u32,
}

impl Backoff {
    /// The limit of a pause starts at `first` and doubles up to `longest`. Each pause is a random
    /// time between half of its limit and all of it.
    pub const fn new(first: Duration, longest: Duration) -> Self {
        Self { first, longest, failures: 0 }
    }

    /// The pause after this many failures in a row, for a caller that counts them itself.
    pub fn pause_after(&self, failures: u32) -> Duration {
        let Some(doublings) = failures.checked_sub(1) else {
            return Duration::ZERO;
        };
        let factor = 2_u32.saturating_pow(doublings);
        let limit = self.first.saturating_mul(factor).min(self.longest);
        limit - limit.mul_f64(fastrand::f64() / 2.0)
    }

    /// Counts a failure, and returns how long to pause before the next attempt.
    pub fn next_pause(&mut self) -> Duration {
        self.failures = self.failures.saturating_add(1);
        self.pause_after(self.failures)
    }

    /// Counts a failure, and returns when the next attempt is due.
    pub fn next_attempt(&mut self) -> Instant {
        Instant::now() + self.next_pause()
    }

    /// Counts a failure, and pauses the task.
    pub async fn wait(&mut self) {
        tokio::time::sleep(self.next_pause()).await;
    }

    /// Counts a failure, and pauses the thread.
    pub fn wait_blocking(&mut self) {
        std::thread::sleep(self.next_pause());
    }

    /// How many failures have been counted since the start or the last reset.
    #[cfg(feature = "s3")]
    pub fn failures(&self) -> u32 {
        self.failures
    }

    /// Starts again from the first pause, as after a success.
    pub fn reset(&mut self) {
        self.failures = 0;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    const RETRY: Backoff = Backoff::new(Duration::from_millis(100), Duration::from_millis(500));

    #[test]
    fn pauses_double_up_to_the_limit_and_start_again_after_a_reset() {
        fastrand::seed(1);
        let mut backoff = RETRY;
        for _ in 0..100 {
            for limit in [100, 200, 400, 500, 500].map(Duration::from_millis) {
                let pause = backoff.next_pause();
                assert!((limit / 2..=limit).contains(&pause), "{pause:?} of {limit:?}");
            }
            assert_eq!(backoff.failures, 5);
            backoff.reset();
        }
    }

    #[test]
    fn pauses_at_the_limit_still_differ() {
        fastrand::seed(2);
        let pauses: BTreeSet<_> = (0..100).map(|_| RETRY.pause_after(50).as_millis()).collect();
        assert!(pauses.len() > 50, "{pauses:?}");
    }

    #[test]
    fn extreme_counts_and_limits_do_not_overflow() {
        assert_eq!(RETRY.pause_after(0), Duration::ZERO);
        assert!(RETRY.pause_after(u32::MAX) <= Duration::from_millis(500));
        let endless = Backoff::new(Duration::MAX, Duration::MAX);
        assert!(endless.pause_after(u32::MAX) > Duration::MAX / 3);
    }
}
