//! Any journal is dealt with in one go, and what it gave can be read.
#![no_main]

use std::fs;

use avdaq::internal::archive::recover_journals;
use avdaq::{Archive, ExportOptions};
use avdaq_fuzz::{Damage, forged_frames};

libfuzzer_sys::fuzz_target!(|forgery: (Vec<Damage>, Damage)| {
    let root = tempfile::tempdir().unwrap();
    let archive = Archive::open(root.path()).unwrap();
    let journals = root.path().join(".avdaq/journal");
    let journal = journals.join("asset001-ch08.frames");
    fs::create_dir_all(journals).unwrap();
    fs::write(&journal, forged_frames(&forgery)).unwrap();

    let recovered = recover_journals(&archive).unwrap();
    let exported = archive.select().export(&ExportOptions::default(), &mut Vec::new()).unwrap();
    assert!(exported.skipped.is_empty(), "{:?}", exported.skipped);
    assert_eq!(exported.rows, recovered.stored.samples);
    assert!(!journal.exists());
});
