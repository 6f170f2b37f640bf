//! Whether the box's samples are getting to its copy.

use std::time::Duration;

use super::report::BoxStatus;
use crate::archive::Archive;
use crate::durable::IoError;
use crate::model::{Nanos, Rfc3339, SECOND, now};
use crate::sync::LastRun;

/// A box that `has_copy` is expected to sync, even if it has never tried.
pub(super) fn add_copy(
    status: &mut BoxStatus,
    archive: &Archive,
    has_copy: bool,
    max_age: Duration,
) -> Result<(), IoError> {
    let last_run = LastRun::of(archive);
    let seconds_since = |time: Nanos| now().saturating_sub(time).max(0) as f64 / SECOND as f64;
    status.last_sync_age_s = last_run.ended_well.map(seconds_since);
    if has_copy || last_run.has_failed {
        let since = last_run.wanting_since(archive)?;
        let overdue = since.filter(|&since| seconds_since(since) > max_age.as_secs_f64());
        status.sync_overdue = Some(overdue.is_some());
        if let Some(since) = overdue {
            let since = Rfc3339(since - since.rem_euclid(SECOND));
            status.add_problem(format!(
                "no sync has ended well since {since}; run `avdaq sync` to see why"
            ));
        }
    }
    if let Some((time, text)) = &last_run.alarm
        && seconds_since(*time) <= max_age.as_secs_f64()
    {
        status.add_problem(format!("a recent sync has named {text}"));
    }
    if last_run.is_falling_behind {
        status.add_problem(
            "the backlog of sync grows, since --max-bytes lets less through than is recorded; copy \
             the rest to a USB disk",
        );
    }
    status.unsynced_bytes = last_run.unsent_bytes(archive)?;
    Ok(())
}
