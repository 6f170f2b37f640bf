use std::collections::BTreeSet;
use std::io;

use super::*;
use crate::archive::frames::Frame;
use crate::archive::journal;
use crate::archive::testing::{linear, scan, stored_rows};
use crate::durable::Lock;
use crate::durable::faulty::{FaultyDisk, SyncKind, seeds};
use crate::model::{ChannelId, Day, Label, Nanos, SECOND, Window, now};

type SampleSet = BTreeSet<(ChannelId, Nanos, u64)>;

/// Half a second of one of two channels. Midnight comes with the seventh read.
fn frame(read: i64, channel: u8) -> Frame {
    let (channel, window) = (ChannelId::new(1, channel), Window::from_secs(2).unwrap());
    let label = Label::new(channel, window, linear((1 + read / 9) as f64));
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
    let archive = Archive::create_on(faulty.path(), faulty.disk()).unwrap();
    without.inspect(|&kind| faulty.skip_syncs(kind));
    let (mut sent, mut promised, mut read) = (SampleSet::new(), SampleSet::new(), 0);
    for _life in 0..3 {
        faulty.stop_after(rng.u64(..150));
        faulty.fill_after(rng.u64(..200), rng.u64(..20));
        let (input, mut taken) = (SharedInput::default(), vec![]);
        let (mut journaler, mut storer) = workers(&archive, &input);
        input.state().began_live = true;
        // A new run may be given some of the same input again.
        read -= rng.i64(0..=read.min(3));
        while !faulty.is_stopped() && !input.state().ended {
            for frame in [frame(read, 8), frame(read, 9)] {
                input.push(&frame).unwrap();
                taken.extend(rows(&frame));
            }
            read += 1;
            // Only a device's windows are left to the journal alone.
            input.state().is_live = rng.bool();
            journaler.open_new_channels();
            storer.resume();
            if rng.u8(..3) == 0 {
                while storer.store_some() {}
                storer.announce();
            }
            if rng.bool() && journaler.write() {
                promised.extend(&taken);
            }
        }
        sent.extend(taken);
        drop((journaler, storer));
        if rng.bool() { faulty.cut_power() } else { faulty.restart() }
    }
    run_with_empty_input(&archive);
    faulty.cut_power();

    let stored = stored_rows(&archive);
    let distinct: SampleSet = stored.iter().copied().collect();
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
    let archive = Archive::create_on(folder.path(), Default::default()).unwrap();
    let input = SharedInput::default();
    let (mut journaler, _storer) = workers(&archive, &input);
    for read in 2..5 {
        input.push(&frame(read, 8)).unwrap();
        journaler.open_new_channels();
        assert!(journaler.write());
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

/// Forty reads of two channels that end now, in windows of a second.
fn live_frames() -> Vec<Frame> {
    let start = now() - 20 * SECOND;
    let live = |read: i64, channel| {
        let label = Label { window: Window::from_secs(1).unwrap(), ..frame(0, channel).label };
        Frame { label, scans: vec![scan(start + read * SECOND / 2, SECOND / 10, 5)] }
    };
    (0..40).flat_map(|read| [live(read, 8), live(read, 9)]).collect()
}

/// Locks every folder that channel 8 of `frames` belongs in.
fn lock_channel_8(archive: &Archive, frames: &[Frame]) -> Vec<Lock> {
    let days: BTreeSet<_> = frames.iter().flat_map(rows).map(|row| Day::of(row.1)).collect();
    let lock = |day| {
        let folder = archive.folder(ChannelId::new(1, 8), day).path;
        std::fs::create_dir_all(&folder).unwrap();
        Lock::folder_exclusive(&folder).unwrap()
    };
    days.into_iter().map(lock).collect()
}

#[test]
fn a_locked_channel_waits_in_its_journal_and_not_in_memory() {
    for is_killed in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let archive = Archive::create_on(folder.path(), Default::default()).unwrap();
        let (frames, input) = (live_frames(), SharedInput::default());
        let locks = lock_channel_8(&archive, &frames);
        let (mut journaler, mut storer) = workers(&archive, &input);
        for frame in &frames {
            input.push(frame).unwrap();
            journaler.open_new_channels();
            storer.resume();
            while storer.store_some() {}
            assert!(journaler.write());
            assert_eq!(input.state().backlog(frame.label.channel).bytes(), 0);
        }
        assert!(input.state().backlog(ChannelId::new(1, 8)).len() >= 19);
        assert!(input.state().backlog(ChannelId::new(1, 9)).is_empty());

        drop(locks);
        if is_killed {
            drop((journaler, storer));
            run_with_empty_input(&archive);
        } else {
            input.stop();
            storer.run();
            journaler.finish();
        }
        let sent: SampleSet = frames.iter().flat_map(rows).collect();
        assert!(stored_rows(&archive).into_iter().eq(sent), "killed: {is_killed}");
        assert_eq!(journal::files(&archive).unwrap(), []);
    }
}

#[test]
fn an_old_journal_whose_folder_is_locked_is_left_for_later() {
    let (_folder, archive, journal) = killed_run();
    let locks = lock_channel_8(&archive, &[frame(2, 8)]);
    let recorded = run_with_empty_input(&archive);
    assert_eq!((recorded.stored.samples, recorded.skipped, journal.exists()), (0, 1, true));
    drop(locks);
    assert_eq!(run_with_empty_input(&archive).stored.samples, 15);
}

#[test]
fn only_a_long_read_of_a_device_asks_for_the_journal_at_once() {
    for (first, count, expected) in [(now(), 2, false), (now(), 3, true), (SECOND, 3, false)] {
        let input = SharedInput::default();
        input.push(&Frame { scans: vec![scan(first, SECOND / 10, count)], ..frame(0, 8) }).unwrap();
        assert_eq!(input.state().has_long_read, expected);
    }
}
