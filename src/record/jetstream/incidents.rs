//! Counting and logging what needs attention.

use std::fmt::Display;
use std::ops::Range;
use std::time::{Duration, Instant};

/// A publisher that sends nothing but rubbish must not fill the log.
const MAX_LINES_A_MINUTE: u32 = 30;

pub(super) struct Incidents {
    pub count: u64,
    minute: Instant,
    lines: u32,
}

impl Default for Incidents {
    fn default() -> Self {
        Self { count: 0, minute: Instant::now(), lines: 0 }
    }
}

impl Incidents {
    pub fn report(&mut self, subject: &str, what: impl Display) {
        if self.minute.elapsed() > Duration::from_secs(60) {
            self.minute = Instant::now();
            self.lines = 0;
        }
        self.count += 1;
        self.lines = self.lines.saturating_add(1);
        match self.lines {
            ..MAX_LINES_A_MINUTE => tracing::warn!("{subject}: {what}"),
            MAX_LINES_A_MINUTE => {
                tracing::warn!("{subject}: {what}; more this minute are only counted");
            }
            _ => {}
        }
    }

    pub fn report_removed(&mut self, subject: &str, removed: &Range<u64>) {
        let (first, last) = (removed.start, removed.end - 1);
        let what = format_args!(
            "retention removed the stream's messages {first} to {last} before they were archived, \
             so any on this subject are lost; archive more often, or let the stream hold more"
        );
        self.report(subject, what);
    }
}
