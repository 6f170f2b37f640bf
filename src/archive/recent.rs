//! Which of a channel's samples `status` goes by. The index keeps just those of each day.

use crate::model::{Nanos, SECOND, Samples};

/// The newest parts of a channel, which give its last seconds and its growth.
pub const NEWEST_PARTS: usize = 4;
/// Several times the usual pause between two tries of a device.
pub const RECENT_SPAN: Nanos = 30 * SECOND;
/// A slow channel is judged on this many samples. Fewer can be equal by chance.
pub const JUDGED_ROWS: usize = 10;

/// The rows after `time`, or the last [`JUDGED_ROWS`] if those are more.
pub fn rows_after(samples: &Samples, time: Nanos) -> Samples {
    let earlier = samples.rows_before(time + 1);
    samples.slice(earlier.min(samples.len().saturating_sub(JUDGED_ROWS))..samples.len())
}
