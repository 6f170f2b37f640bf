//! Any text gives sound frames with as many samples as the report says, or an error.
#![no_main]

use avdaq::internal::archive::FrameReader;
use avdaq::internal::import::{ImportOptions, import};

const STARTS: [&str; 8] = [
    "",
    "time,ch08,ch09\n2026-09-23T12:00:00.5+02:00,0.5,NaN\n",
    "\u{feff}Title\r\n\r\nZeit;AIN8\r\n23.09.2026 14:00:00,5;-0,25\r\n",
    "date\ttime\tch1 (V)\n9/23/2026\t1:00:00 PM\t1e-3\n",
    "unix_s,ch0\n1790164800.5,\"1\"\n",
    "t (ms),ch0\n0.5,1\n",
    "timestamp,channel,raw_value,calibrated_value,calibration_id\n",
    "time,ch0\n2026-09-23 12:00:",
];

libfuzzer_sys::fuzz_target!(|input: (u8, bool, &[u8])| {
    let (which, anchored, rest) = input;
    let text = [STARTS[usize::from(which) % STARTS.len()].as_bytes(), rest].concat();
    let options = ImportOptions { start: anchored.then_some(1 << 60), ..ImportOptions::default() };
    let mut frames = Vec::new();
    let report = import(&text[..], &options, &mut frames);
    let scans = FrameReader::new(&frames[..]).flat_map(|frame| frame.unwrap().scans);
    let samples: u64 = scans.map(|scan| scan.values.len() as u64).sum();
    if let Ok(report) = report {
        assert_eq!(report.samples.values().sum::<u64>(), samples);
    }
});
