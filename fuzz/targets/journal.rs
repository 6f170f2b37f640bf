//! Any journal is dealt with in one go, and what it gave can be read.
#![no_main]

use std::fs;

use avdaq::Archive;
use avdaq::internal::archive::{Selection, recover_journals};
use avdaq_fuzz::{Damage, forged_frames};

libfuzzer_sys::fuzz_target!(|forgery: (Vec<Damage>, Damage)| {
    let root = tempfile::tempdir().unwrap();
    let archive = Archive::open_on(root.path(), Default::default()).unwrap();
    let journal = archive.state_dir("journal").unwrap().join("asset001-ch08.frames");
    fs::write(&journal, forged_frames(&forgery)).unwrap();

    let recovered = recover_journals(&archive).unwrap();
    let batches = archive.readers(&Selection::ALL).unwrap().into_iter().flatten();
    let rows: usize = batches.map(|batch| batch.unwrap().samples.len()).sum();
    assert_eq!(rows as u64, recovered.stored.samples);
    assert!(!journal.exists());
});
