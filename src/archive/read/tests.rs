use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use parquet::file::properties::WriterProperties;

use crate::archive::part::{Fault, PartError};
use crate::archive::testing::{CHANNEL, foreign, linear, put, sealed};
use crate::archive::{Archive, Selection};
use crate::durable::{Disk, IoError};
use crate::model::sample_tests::random_rows;
use crate::model::{Batch, Day, Nanos, Samples, TimeRange, row_order};
use crate::storage::{FileStat, ListedFile, OpenFile, Storage};

fn empty() -> (tempfile::TempDir, Archive) {
    let folder = tempfile::tempdir().unwrap();
    let archive = Archive::open(folder.path()).unwrap();
    (folder, archive)
}

fn part_of(times: impl IntoIterator<Item = Nanos>) -> Vec<u8> {
    sealed(&times.into_iter().map(|time| (time, 1.0)).collect(), &linear(1.0))
}

fn times(batches: impl Iterator<Item = Result<Batch, PartError>>) -> Vec<Nanos> {
    batches.flat_map(|batch| batch.unwrap().samples.times().collect::<Vec<_>>()).collect()
}

#[test]
fn overlapping_parts_give_each_sample_once_with_the_winning_calibration() {
    for seed in 0..300 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (_folder, archive) = empty();
        let range = TimeRange { start: rng.i64(0..100), end: rng.i64(100..700) };
        let mut winners = BTreeMap::new();
        for number in 1..rng.u64(2..8) {
            let rows = random_rows(rng);
            let calibration = if rng.bool() { linear(number as f64) } else { Arc::default() };
            let content = if rows.is_empty() || rng.bool() {
                foreign(&rows, &calibration, WriterProperties::builder(), false)
            } else {
                sealed(&Samples::from_iter(rows.clone()), &calibration)
            };
            put(&archive, Day::of(0), number, &content);
            for (time, value) in rows.into_iter().filter(|row| range.contains(row.0)) {
                let winner = winners.entry((time, value.to_bits())).or_insert(calibration.clone());
                if winner.is_identity() {
                    *winner = calibration.clone();
                }
            }
        }

        let (mut rows, mut read) = (Vec::new(), BTreeMap::new());
        for batch in archive.readers(&Selection { range, ..Selection::ALL }).unwrap().remove(0) {
            let Batch { samples, calibration, .. } = batch.unwrap();
            rows.extend(samples.iter());
            read.extend(
                samples.iter().map(|(t, value)| ((t, value.to_bits()), calibration.clone())),
            );
        }
        assert!(rows.is_sorted_by(|&a, &b| row_order(a, b).is_lt()), "seed {seed}");
        assert_eq!(read, winners, "seed {seed}");
    }
}

#[test]
fn a_swap_under_the_reader_changes_nothing() {
    let ((_folder, archive), day) = (empty(), Day::of(0));
    for number in 0..20 {
        put(&archive, day, number + 1, &part_of((0..10).map(|row| number as Nanos * 10 + row)));
    }
    let mut reader = archive.readers(&Selection::ALL).unwrap().remove(0);
    let first = reader.next();
    std::fs::remove_dir_all(archive.folder(CHANNEL, day).path).unwrap();
    put(&archive, day, 15, &part_of(0..200));
    assert_eq!(times(first.into_iter().chain(reader)), Vec::from_iter(0..200));
}

#[test]
fn rows_in_the_wrong_folder_are_merged_where_they_can_be_and_else_named() {
    let (_folder, archive) = empty();
    let midnight = Day::of(0).range().end;
    put(&archive, Day::of(0), 1, &part_of([5, midnight + 2]));
    put(&archive, Day::of(midnight), 1, &part_of([7, midnight + 1, midnight + 2]));
    let reader = || archive.readers(&Selection::ALL).unwrap().remove(0);
    assert_eq!(times(reader()), [5, 7, midnight + 1, midnight + 2]);

    put(&archive, Day::of(midnight), 2, &part_of([3]));
    let problems: Vec<_> = reader().filter_map(Result::err).collect();
    assert!(matches!(problems[..], [PartError { fault: Fault::Misplaced, .. }]), "{problems:?}");
}

/// One file at a path that is on no disk.
#[derive(Debug, Clone)]
struct OneFile(PathBuf, Bytes);

impl Storage for OneFile {
    fn list(&self, folder: &Path) -> Result<Vec<ListedFile>, IoError> {
        let below = self.0.ancestors().filter(|path| path.parent() == Some(folder));
        Ok(below.map(|path| ListedFile { path: path.to_owned(), id: 0 }).collect())
    }

    fn stat(&self, path: &Path) -> io::Result<Option<FileStat>> {
        Ok((path == self.0).then(|| OpenFile::stat(self)))
    }

    fn open(&self, _: &Path) -> io::Result<Box<dyn OpenFile>> {
        Ok(Box::new(self.clone()))
    }
}

impl OpenFile for OneFile {
    fn stat(&self) -> FileStat {
        FileStat { bytes: self.1.len() as u64, id: 0, modified: 0 }
    }

    fn read(&mut self, range: std::ops::Range<u64>) -> io::Result<Bytes> {
        Ok(self.1.slice(range.start as usize..self.1.len().min(range.end as usize)))
    }
}

#[test]
fn a_reader_needs_nothing_but_the_storage() {
    let path = "/nowhere/asset001/1970-01-01/ch08/part-0001.parquet";
    let storage = Arc::new(OneFile(path.into(), part_of(0..10).into()));
    let archive = Archive::in_storage(storage, Path::new("/nowhere"), Disk::default());
    assert_eq!(times(archive.readers(&Selection::ALL).unwrap().remove(0)), Vec::from_iter(0..10));
}

#[test]
fn two_recordings_overlap_unless_one_fills_gaps_or_is_a_clock_correction() {
    use super::overlaps::Overlap;
    use crate::model::SECOND;

    let rows = |tenths: std::ops::Range<i64>, shift, value| {
        Samples::from_iter(tenths.map(|tenth| (tenth * SECOND / 10 + shift, value)))
    };
    let seconds = |a: &Samples, b: &Samples| {
        assert_eq!(Overlap::between(a, b), Overlap::between(b, a));
        Overlap::between(a, b).map(|found| (found.span.start / SECOND, found.span.end / SECOND))
    };
    let first = rows(0..100, 0, 1.0);
    assert_eq!(seconds(&first, &rows(50..200, 7, 1.0)), Some((5, 9)));
    assert_eq!(seconds(&first, &rows(50..200, 0, 2.0)), Some((5, 9)));
    assert_eq!(seconds(&first, &rows(85..200, 7, 2.0)), None);
    assert_eq!(seconds(&first, &Samples::default()), None);
    let with_gap = Samples::concat(&[first, rows(200..300, 0, 1.0)]);
    assert_eq!(seconds(&with_gap, &rows(100..200, 7, 2.0)), None);
}
