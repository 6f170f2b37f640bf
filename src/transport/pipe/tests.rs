use std::collections::BTreeSet;

use super::*;
use crate::archive::testing::{linear, scan, stored_rows};
use crate::durable::faulty::{FaultyDisk, SyncKind, seeds};
use crate::model::{ChannelId, Label, Nanos, SECOND, Window};
use crate::transport::wire::Frame;

type Rows = BTreeSet<(ChannelId, Nanos, u64)>;

/// Half a second of one of two channels. Midnight comes with the seventh read.
fn frame(read: i64, channel: u8) -> Frame {
    let (channel, window) = (ChannelId::new(1, channel), Window::from_secs(2).unwrap());
    let label = Label { channel, window, calibration: linear((1 + read / 9) as f64) };
    Frame { label, scans: vec![scan(86_397 * SECOND + read * SECOND / 2 + 7, SECOND / 10, 5)] }
}

fn rows(frame: &Frame) -> impl Iterator<Item = (ChannelId, Nanos, u64)> {
    let scan = &frame.scans[0];
    let values = scan.values.iter().enumerate();
    values.map(|(row, value)| (frame.label.channel, scan.time(row), value.to_bits()))
}

fn run_with_empty_input(archive: &Archive) -> Recorded {
    PipeRecorder::new(archive, io::empty()).run().unwrap()
}

/// Records through kills, full disks and power cuts. Returns how many promised rows were lost.
fn lost_in_crashes(seed: u64, without: Option<SyncKind>) -> usize {
    let (faulty, mut rng) = (FaultyDisk::new(seed), fastrand::Rng::with_seed(seed));
    let archive = Archive::create(faulty.path(), faulty.disk()).unwrap();
    without.inspect(|&kind| faulty.skip_syncs(kind));
    let (mut sent, mut promised, mut read) = (Rows::new(), Rows::new(), 0);
    for _life in 0..3 {
        faulty.stop_after(rng.u64(..150));
        faulty.fill_after(rng.u64(..200), rng.u64(..20));
        let (intake, mut keeper, mut taken) = (Intake::default(), Keeper::new(&archive), vec![]);
        // A new run may be given some of the same input again.
        read -= rng.i64(0..=read.min(3));
        while !faulty.is_stopped() {
            for frame in [frame(read, 8), frame(read, 9)] {
                intake.push(&frame).unwrap();
                taken.extend(rows(&frame));
            }
            read += 1;
            let stored = std::iter::repeat_with(|| keeper.store_next(&intake))
                .find(|stored| !matches!(stored, Ok(true)));
            if rng.bool() && keeper.journal(&intake).is_ok() && matches!(stored, Some(Ok(_))) {
                promised.extend(&taken);
            }
        }
        sent.extend(taken);
        drop(keeper);
        if rng.bool() { faulty.cut_power() } else { faulty.restart() }
    }
    run_with_empty_input(&archive);
    faulty.cut_power();

    let stored = stored_rows(&archive);
    let distinct: Rows = stored.iter().copied().collect();
    assert_eq!(stored.len(), distinct.len(), "seed {seed} repeated a sample");
    assert!(distinct.is_subset(&sent), "seed {seed} invented a sample");
    promised.difference(&distinct).count()
}

#[test]
fn no_crash_loses_a_journaled_sample_or_repeats_any() {
    for seed in seeds(100) {
        assert_eq!(lost_in_crashes(seed, None), 0, "seed {seed}");
    }
}

#[test]
fn the_crash_test_notices_a_missing_sync() {
    for kind in [SyncKind::File, SyncKind::Dir] {
        let fails = |seed| {
            !std::panic::catch_unwind(|| lost_in_crashes(seed, Some(kind))).is_ok_and(|n| n == 0)
        };
        assert!((0..20).any(fails), "{kind:?}");
    }
}

/// An archive with the journal that a killed run left: three reads, each synced on its own.
fn killed_run() -> (tempfile::TempDir, Archive, std::path::PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let archive = Archive::create(folder.path(), Default::default()).unwrap();
    let (intake, mut keeper) = (Intake::default(), Keeper::new(&archive));
    for read in 2..5 {
        intake.push(&frame(read, 8)).unwrap();
        keeper.store_next(&intake).and_then(|_| keeper.journal(&intake)).unwrap();
    }
    let journal = archive.state_path("journal/asset001-ch08.frames");
    assert_eq!(run_with_empty_input(&archive).stored.samples, 0, "a live journal is left alone");
    (folder, archive, journal)
}

#[test]
fn a_torn_end_costs_the_last_append_and_needs_no_attention() {
    let (_folder, archive, journal) = killed_run();
    let content = std::fs::read(&journal).unwrap();
    std::fs::write(&journal, &content[..content.len() - 9]).unwrap();
    let recorded = run_with_empty_input(&archive);
    assert_eq!((recorded.stored.samples, recorded.skipped), (10, 0));
    assert!(!journal.exists());
}

#[test]
fn damage_further_in_is_reported_and_the_file_is_kept() {
    let (_folder, archive, journal) = killed_run();
    let mut content = std::fs::read(&journal).unwrap();
    content[40] ^= 1;
    std::fs::write(&journal, content).unwrap();
    let recorded = run_with_empty_input(&archive);
    assert_eq!((recorded.stored.samples, recorded.skipped), (10, 1));
    assert_eq!(journal.parent().unwrap().read_dir().unwrap().count(), 1);
    assert_eq!(run_with_empty_input(&archive).skipped, 0);
}
