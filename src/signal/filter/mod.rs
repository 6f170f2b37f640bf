//! The filters, in fixed memory however long the signal is.
//!
//! `stream` has a channel's rows cut into segments, and `segment` turns the rows of each into
//! samples and back. A `chain` takes the samples through the stages, each of which has a file.
//! No value depends on the range: `margins` says how much the stages need around it. The despiker
//! and the Butterworth filters have avena-rs's arithmetic, so that the two give the same values.
//! Where no filters are stated, the stream has `choice` pick and run them.

mod batch;
mod biquad;
mod chain;
mod choice;
mod despike;
#[cfg(test)]
mod live_tests;
mod margins;
mod periodic;
mod segment;
mod spikes;
mod stream;
#[cfg(test)]
mod tests;
mod zero;
mod zero_phase;

pub use batch::FilteredBatch;
pub use chain::{least_wait_seconds, samples_to_settle, skipped_at};
pub use choice::remedies;
pub use despike::SPIKE_MILLIS;
pub use margins::with_widest_margins;
pub use stream::FilterStream;
pub use zero_phase::MAX_SETTLING_SAMPLES;
