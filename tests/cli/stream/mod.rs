//! `avdaq stream`

mod clock;
mod config;
#[cfg(feature = "ljm")]
mod labjack;
pub mod messages;
mod simulator;
mod spool;

use avdaq::internal::archive::FrameReader;
use avdaq::internal::model::Scan;

use crate::support::{Sandbox, stand_in};

/// The scans of one channel in the file `frames`, which must be whole.
fn scans_of(sandbox: &Sandbox, channel: u8) -> Vec<Scan> {
    let bytes = sandbox.read("frames");
    let frames = FrameReader::new(&bytes[..]).map(Result::unwrap);
    frames.filter(|frame| frame.label.channel.channel.0 == channel).flat_map(|f| f.scans).collect()
}

/// Asserts that these are the reads of one run from its start, each once and in order.
#[track_caller]
fn assert_one_run(scans: &[Scan]) {
    let sequences: Vec<_> = scans.iter().map(|scan| scan.sequence).collect();
    assert_eq!(sequences, (0..scans.len().max(1) as u64).collect::<Vec<_>>());
    assert!(scans.windows(2).all(|pair| pair[0].last() < pair[1].first));
}

/// Splits where `sequence` starts again.
fn runs(scans: &[Scan]) -> Vec<&[Scan]> {
    scans.chunk_by(|_, next| next.sequence > 0).inspect(|run| assert_one_run(run)).collect()
}
