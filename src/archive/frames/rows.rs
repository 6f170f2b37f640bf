//! Frames of rows that are no longer in the scans that they came in.

use super::frame::FrameEncoder;
use crate::model::{Label, Samples, Scan};

const ROWS_PER_FRAME: usize = 1 << 15;

impl FrameEncoder {
    pub fn frames_of(&mut self, label: &Label, samples: &Samples) -> impl Iterator<Item = Vec<u8>> {
        samples.chunks(ROWS_PER_FRAME).map(|rows| {
            let mut frame = Vec::new();
            self.encode(label, &scans(&rows), &mut frame);
            frame
        })
    }
}

fn scans(samples: &Samples) -> Vec<Scan> {
    let mut values = samples.values().iter();
    // Unequal values at one time make a run with no step, which a scan cannot hold.
    let stretches = samples.runs().flat_map(|run| {
        let (scans, count) = if run.step > 0 { (1, run.count) } else { (run.count, 1) };
        std::iter::repeat_n((run.first, run.step.max(1), count), scans)
    });
    let scan = |(first, interval, count)| Scan {
        first,
        interval,
        rate_hz: 1e9 / interval as f64,
        sequence: 0,
        values: values.by_ref().take(count).collect(),
    };
    stretches.map(scan).collect()
}
