//! LJM ends a read only with a whole packet, so a read of more than one packet would wait for scans
//! of the next, and be stamped late. Reads are therefore taken in pieces, and joined again.

use std::time::{Duration, Instant};

use crate::device::{Read, ScanPlan};

const PACKET_HEADER_BYTES: i32 = 16;
/// The samples in a packet over USB, and over Ethernet.
const FEWEST_SAMPLES: i32 = 24;
const MOST_SAMPLES: i32 = 512;

/// The scans of the fewest equal pieces that each fit a packet of at most `packet_bytes`.
pub fn scans_per_piece(plan: &ScanPlan, packet_bytes: i32) -> usize {
    let samples = ((packet_bytes - PACKET_HEADER_BYTES) / 2).clamp(FEWEST_SAMPLES, MOST_SAMPLES);
    let most = (samples as usize / plan.inputs.len()).max(1);
    plan.scans_per_read.div_ceil(plan.scans_per_read.div_ceil(most))
}

pub struct Joiner {
    inputs: usize,
    values_per_read: usize,
    scan_interval: Duration,
    /// The start of the next read.
    begun: Read,
}

impl Joiner {
    pub fn new(plan: &ScanPlan) -> Self {
        Self {
            inputs: plan.inputs.len(),
            values_per_read: plan.scans_per_read * plan.inputs.len(),
            scan_interval: Duration::from_secs_f64(1.0 / plan.rate_hz),
            begun: Read { values: Vec::new(), arrived: Instant::now() },
        }
    }

    /// Returns the read that `piece` completes.
    pub fn push(&mut self, piece: Read) -> Option<Read> {
        self.begun.values.extend(piece.values);
        self.begun.arrived = piece.arrived;
        let beyond = self.begun.values.len().checked_sub(self.values_per_read)?;
        let values = self.begun.values.drain(..self.values_per_read).collect();
        let arrived = piece.arrived - self.scan_interval * (beyond / self.inputs) as u32;
        Some(Read { values, arrived })
    }

    /// The scans that wait for the rest of their read.
    pub fn take_begun(&mut self) -> Option<Read> {
        let values = std::mem::take(&mut self.begun.values);
        (!values.is_empty()).then_some(Read { values, arrived: self.begun.arrived })
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn pieces_fit_a_packet_and_join_to_reads_that_arrive_with_their_last_scan(
        inputs in 1..=14_u8,
        scans_per_read in 1..=1000_usize,
        (packet_bytes, fits) in proptest::sample::select(&[(64, 24), (500, 242), (1040, 512)]),
    ) {
        use crate::model::{Channel, Config};

        let config = Config { channels: (0..inputs).map(Channel).collect(), ..Config::default() };
        let plan = ScanPlan { scans_per_read, rate_hz: 1000.0, ..ScanPlan::of(&config) };
        let (inputs, scans) = (usize::from(inputs), scans_per_piece(&plan, packet_bytes));
        assert!(scans * inputs <= fits && 2 * scans > scans_per_read.min(fits / inputs));

        let began = Instant::now();
        let time_of = |value: f64| began + Duration::from_millis(value as u64 / inputs as u64);
        let sent: Vec<_> = (0..50 * scans * inputs).map(|value| value as f64).collect();
        let pieces = sent.chunks(scans * inputs).map(|values| Read {
            values: values.to_vec(),
            arrived: time_of(values[values.len() - 1]),
        });
        let mut joiner = Joiner::new(&plan);
        let mut reads: Vec<_> = pieces.filter_map(|piece| joiner.push(piece)).collect();
        reads.extend(joiner.take_begun());
        let expected = sent.chunks(scans_per_read * inputs);
        assert!(reads.iter().map(|read| &read.values).eq(expected));
        assert!(reads.iter().all(|read| read.arrived == time_of(*read.values.last().unwrap())));
    }
}
