//! Pages with no checksum are refused, or give rows in order and in range.
#![no_main]

use avdaq::internal::archive;
use avdaq::internal::model::TimeRange;
use avdaq_fuzz::{Damage, UNSEALED, damaged, tolerate_parquet_panics};

libfuzzer_sys::fuzz_target!(init: tolerate_parquet_panics(), |input: (u8, Damage)| {
    let file = &UNSEALED[usize::from(input.0) % UNSEALED.len()];
    if let Ok(rows) = archive::decode(damaged(file, &input.1).into()) {
        assert!(rows.times().is_sorted());
        assert!(rows.times().all(|time| TimeRange::ALL.contains(time)));
        assert_eq!(rows.iter().count(), rows.len());
    }
});
