//! A damaged part of ours is refused, or gives the rows that it was written with.
#![no_main]

use avdaq::internal::archive;
use avdaq_fuzz::{Damage, ROWS, SEALED, damaged, tolerate_parquet_panics};

libfuzzer_sys::fuzz_target!(init: tolerate_parquet_panics(), |damage: Damage| {
    if let Ok(rows) = archive::decode(damaged(&SEALED, &damage).into()) {
        assert_eq!(rows, *ROWS);
    }
});
