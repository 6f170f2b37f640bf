//! Whatever the receipts say, `status` answers, and after a `sync` the copy holds each sample once.
#![no_main]

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use avdaq::internal::archive::Selection;
use avdaq::internal::model::Location;
use avdaq::internal::sync::{ArchiveCopy, SyncJob};
use avdaq::{Archive, Grouping};
use avdaq_fuzz::{ANY_AGE, Damage, ROWS, damaged, scratch_folder, small_archive, status_job};

struct Sent {
    archive: Archive,
    copy: Archive,
    /// The receipts of the one folder, and the note of the last run.
    records: [(PathBuf, Vec<u8>); 2],
}

static SENT: LazyLock<Sent> = LazyLock::new(|| {
    let archive = small_archive("receipts");
    let copy = Archive::create(scratch_folder("copy")).unwrap();
    sync(&archive, &copy);
    let state = archive.root().join(".avdaq/sync");
    let mut entries = fs::read_dir(&state).unwrap().map(|entry| entry.unwrap().path());
    let of_copy = entries.find(|path| path.is_dir()).unwrap();
    let paths = [of_copy.join("asset001-ch08/1970-01-01.json"), state.join("last.json")];
    Sent { archive, copy, records: paths.map(|path| (path.clone(), fs::read(path).unwrap())) }
});

fn sync(archive: &Archive, copy: &Archive) {
    let place = Location::Folder(copy.root().to_owned());
    let copy = &ArchiveCopy::of(archive, &place, &Default::default()).unwrap();
    let (selection, options) = (&Selection::ALL, Default::default());
    SyncJob { archive, copy, selection, options, progress: &|_, _| {} }.run().unwrap();
}

libfuzzer_sys::fuzz_target!(|damage: [Damage; 2]| {
    for ((path, sound), damage) in SENT.records.iter().zip(&damage) {
        fs::write(path, damaged(sound, damage)).unwrap();
    }
    status_job(&SENT.archive).run(ANY_AGE);
    sync(&SENT.archive, &SENT.copy);
    let groups = SENT.copy.select().list(Grouping::Channel).unwrap();
    assert_eq!(groups.map(|group| group.unwrap().rows).sum::<u64>(), ROWS.len() as u64);
});
