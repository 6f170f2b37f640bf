//! Whatever frames come out are usable, and all of the input is accounted for.
#![no_main]

use avdaq::internal::archive::FrameReader;
use avdaq_fuzz::{Damage, forged_frames};

libfuzzer_sys::fuzz_target!(|forgery: (Vec<Damage>, Damage)| {
    let input = forged_frames(&forgery);
    let mut reader = FrameReader::new(&input[..]);
    for scan in reader.by_ref().flatten().flat_map(|frame| frame.scans) {
        assert_eq!(scan.samples().len(), scan.values.len());
    }
    assert_eq!(reader.offset(), input.len() as u64);
});
