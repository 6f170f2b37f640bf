//! Salvage survives any damage and any cut, and calls no wrong row of a part of ours verified.
#![no_main]

use avdaq::internal::model::TimeRange;
use avdaq::internal::upkeep::salvage;
use avdaq_fuzz::{Damage, ROWS, SEALED, UNSEALED, damaged, tolerate_parquet_panics};

libfuzzer_sys::fuzz_target!(init: tolerate_parquet_panics(), |input: (u8, Option<u16>, Damage)| {
    let (which, length, damage) = input;
    let unsealed = UNSEALED.get(usize::from(which % 8));
    let mut file = damaged(unsealed.unwrap_or(&SEALED), &damage);
    file.truncate(length.map_or(file.len(), |length| usize::from(length) % file.len()));
    let salvaged = salvage(file.into(), TimeRange::ALL);
    if unsealed.is_none() && !salvaged.unverified {
        assert!(salvaged.rows.without(&ROWS).is_empty());
    }
});
