use std::ops::Range;

use super::*;
use crate::archive::testing::sealed;
use crate::model::{Asset, Calibration, Channel, SECOND};

const CHANNEL: ChannelId = ChannelId { asset: Asset(1), channel: Channel(8) };

/// The time of each row of a 10 Hz recording.
type Clock = fn(i64) -> Nanos;
const EVEN: Clock = |row| row * SECOND / 10;
const JITTERED: Clock = |row| EVEN(row) + fastrand::Rng::with_seed(row as u64).i64(0..1_000_000);
const SCATTERED: Clock = |row| EVEN(row) + fastrand::Rng::with_seed(row as u64).i64(0..SECOND / 10);

fn rows(clock: Clock, seconds: Range<i64>, value: f64) -> Samples {
    (10 * seconds.start..10 * seconds.end).map(|row| (clock(row), value)).collect()
}

/// As read back after `parts` of `bytes` in all were pruned, with the size of its file.
fn saved(parts: &[Samples], bytes: u64) -> (PrunedDay, u64) {
    let root = tempfile::tempdir().unwrap();
    let (archive, day) = (Archive::open(root.path()).unwrap(), Day::of(0));
    let folder = archive.folder(CHANNEL, day).path;
    std::fs::create_dir_all(&folder).unwrap();
    File::create(folder.join("part-0001.parquet")).unwrap().set_len(bytes).unwrap();
    let mut record = PrunedDay::default();
    let copy = Some((Digest::of_bytes(b"mark"), Path::new("/mnt/copy")));
    parts.iter().for_each(|part| record.add(part, copy));
    record.save(&archive, CHANNEL, day).unwrap();
    let size = path_of(root.path(), CHANNEL, day).metadata().unwrap().len();
    (PrunedDay::read(&archive, CHANNEL, day).unwrap().unwrap(), size)
}

#[test]
fn only_what_was_deleted_is_held_back() {
    for clock in [EVEN, JITTERED] {
        let rows = |seconds, value| rows(clock, seconds, value);
        let with_gap = Samples::concat(&[rows(30..130, 1.0), rows(135..200, 1.0)]);
        let (pruned, _) = saved(&[with_gap], 1 << 20);
        assert_eq!(pruned.without_pruned(&rows(30..200, 1.0)), rows(130..135, 1.0));
        assert_eq!(pruned.without_pruned(&rows(140..210, 1.0)), rows(200..210, 1.0));
        assert!(pruned.without_pruned(&rows(70..71, 1.0)).is_empty());
        let shifted = rows(40..100, 1.0).iter().map(|(time, value)| (time + 1, value)).collect();
        for never_stored in [rows(0..30, 1.0), rows(130..135, 1.0), shifted, rows(50..190, 2.0)] {
            assert_eq!(pruned.without_pruned(&never_stored), never_stored);
        }
    }
}

#[test]
fn one_recording_does_not_stand_in_for_what_a_copy_lacks_of_another() {
    for clock in [EVEN, JITTERED] {
        let rows = |seconds, value| rows(clock, seconds, value);
        let (first, second, replay) =
            (rows(0..7000, 1.0), rows(600..4000, 2.0), rows(90..400, 1.0));
        let (pruned, _) = saved(&[first.clone(), second.clone(), replay], 0);
        let missing = |copy: &[Samples]| pruned.count_missing(Samples::concat(copy).chunks(777));
        assert_eq!(missing(&[first.clone(), second]), 0);
        assert_eq!(missing(&[first, rows(600..730, 2.0), rows(740..4000, 2.0)]), 100);
    }
}

#[test]
fn among_scattered_times_only_the_checksum_holds_rows_back() {
    let rows = |seconds| rows(SCATTERED, seconds, 1.0);
    let deleted = Samples::concat(&[rows(0..70), rows(75..180)]);
    let (pruned, _) = saved(std::slice::from_ref(&deleted), 1 << 20);
    assert!(pruned.without_pruned(&deleted).is_empty());
    assert_eq!(pruned.without_pruned(&rows(70..75)), rows(70..75));
    assert_eq!(pruned.without_pruned(&rows(0..180)), rows(60..120));
}

#[test]
fn a_copy_is_checked_wherever_its_parts_are_cut_and_whatever_else_it_holds() {
    for clock in [EVEN, JITTERED, SCATTERED] {
        let rows = |seconds, value| rows(clock, seconds, value);
        for bytes in [0, 1 << 20] {
            let (pruned, _) = saved(&[rows(30..200, 1.0), rows(200..7000, 1.0)], bytes);
            let missing =
                |copy: &[Samples]| pruned.count_missing(Samples::concat(copy).chunks(777));
            assert_eq!(missing(&[rows(0..7100, 1.0)]), 0);
            assert_eq!(missing(&[rows(0..7100, 1.0), rows(100..400, 2.0)]), 0);
            assert_eq!(missing(&[rows(0..50, 1.0), rows(55..7100, 1.0)]), 50);
            assert_eq!(missing(&[rows(0..7100, 2.0)]), 69_700);
            assert!(missing(&[rows(0..90, 1.0), rows(90..91, 2.0), rows(91..7100, 1.0)]) >= 10);
        }
    }
}

#[test]
fn each_of_two_recordings_over_one_stretch_is_known() {
    let both = [rows(EVEN, 0..200, 1.0), rows(EVEN, 0..200, 2.0)];
    let (pruned, _) = saved(&both, 1 << 20);
    assert!(pruned.without_pruned(&rows(EVEN, 30..190, 2.0)).is_empty());
    assert_eq!(pruned.without_pruned(&rows(EVEN, 0..200, 3.0)).len(), 2000);
    assert_eq!(pruned.count_missing([Samples::concat(&both)].into_iter()), 0);
    assert_eq!(pruned.count_missing(both.into_iter().take(1)), 2000);
}

#[test]
fn the_record_stays_small_and_still_knows_its_rows() {
    for clock in [EVEN, JITTERED, SCATTERED] {
        let day: Samples = (0..86_400).map(|row| (10 * clock(row), 1.0)).collect();
        let parts = Vec::from_iter(day.chunks(300));
        for bytes in [0, 150_000, 500_000, 2_000_000] {
            let (pruned, size) = saved(&parts, bytes);
            assert!(size < (bytes / 100).max(1000), "{size} of {bytes}");
            assert!(pruned.without_pruned(&day).is_empty());
            assert_eq!(pruned.count_missing(parts.iter().cloned()), 0);
            assert_eq!(pruned.count_missing(parts.iter().skip(1).cloned()), 300);
        }
    }
}

#[test]
fn a_large_part_is_recorded_whole() {
    let rows: Samples = (0..600_005).map(|row| (row * 500_000, 1.0)).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, sealed(&rows, &Calibration::default())).unwrap();
    let mut pruned = PrunedDay::default();
    pruned.add_part(&Arc::new(Part::open(file.path()).unwrap()), None).unwrap();
    assert_eq!(pruned.count_missing(std::iter::empty()), rows.len());
    assert_eq!(pruned.count_missing(std::iter::once(rows)), 0);
}

/// Each fixture holds 120 rows, which its copy has too.
#[test]
fn the_frozen_records_know_their_rows() {
    for fixture in ["copy-v1", "pruned-v2"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixture);
        let [own, copy] = ["parquet", "copy"].map(|root| Archive::open(path.join(root)).unwrap());
        let (channel, day) = own.pruned_days(&Selection::ALL).unwrap()[0];
        let pruned = PrunedDay::read(&own, channel, day).unwrap().unwrap();
        let mut readers =
            copy.readers(&Selection { range: day.range(), ..Selection::ALL }).unwrap();
        let rows =
            Samples::concat(&Vec::from_iter(readers.remove(0).map(|it| it.unwrap().samples)));
        let cloned = rows.with_values(vec![9.0; 120]);

        // A further `prune` of the day keeps what the record had.
        let root = tempfile::tempdir().unwrap();
        let later = Archive::open(root.path()).unwrap();
        pruned.save(&later, channel, day).unwrap();
        for pruned in [pruned, PrunedDay::read(&later, channel, day).unwrap().unwrap()] {
            assert!(pruned.without_pruned(&rows).is_empty());
            assert_eq!(pruned.without_pruned(&cloned), cloned);
            assert_eq!(pruned.count_missing(rows.chunks(7)), 0);
            assert_eq!(pruned.count_missing(rows.chunks(7).skip(1)), 7);
            assert_eq!(pruned.count_missing(cloned.chunks(7)), 120);
        }
    }
}
