//! Untidy archives, and what the tests ask of them.

mod commands;
mod corrections;
mod evidence;
mod properties;
mod repair;
mod swaps;

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::*;
use crate::archive::part::{self, Description, Effort, Part};
use crate::archive::testing::{CHANNEL, foreign, linear, sealed};
use crate::archive::{Archive, Selection};
use crate::durable::IoError;
use crate::model::{Calibration, Day, Nanos, SECOND, Samples, TimeRange, Window};

/// 2026-09-24T00:00:00Z. Tests count seconds from it.
pub const MIDNIGHT: Nanos = 1_790_208_000 * SECOND;

pub fn at(second: i64) -> Nanos {
    MIDNIGHT + second * SECOND
}

/// One a second, with values that follow from the time, so that overlaps are true copies.
pub fn rows(seconds: std::ops::Range<i64>) -> Vec<(Nanos, f64)> {
    let value =
        |second: i64| if second % 97 == 5 { f64::NAN } else { (second * 7 % 41) as f64 / 8.0 };
    seconds.map(|second| (at(second), value(second))).collect()
}

pub fn samples(rows: &[(Nanos, f64)]) -> Samples {
    rows.iter().copied().collect()
}

/// Uncompressed, in row groups of 50.
pub fn legacy(rows: &[(Nanos, f64)], calibration: &Calibration) -> Vec<u8> {
    foreign(
        rows,
        calibration,
        WriterProperties::builder().set_max_row_group_row_count(Some(50)),
        false,
    )
}

pub fn compressed(rows: &[(Nanos, f64)], calibration: &Calibration) -> Vec<u8> {
    let zstd = WriterProperties::builder().set_compression(Compression::ZSTD(Default::default()));
    foreign(rows, calibration, zstd, false)
}

/// As a crash leaves it: with every page, and nothing after them.
pub fn footerless(mut content: Vec<u8>) -> Vec<u8> {
    let footer = part::footer::Footer::read(&bytes::Bytes::from(content.clone())).unwrap();
    let last = footer.metadata.row_groups().last().unwrap().column(1).byte_range();
    content.truncate((last.0 + last.1) as usize);
    content
}

fn range(seconds: std::ops::Range<i64>) -> Selection {
    Selection {
        range: TimeRange { start: at(seconds.start), end: at(seconds.end) },
        ..Selection::ALL
    }
}

fn options(selection: &Selection) -> UpkeepOptions<'_> {
    UpkeepOptions { selection, dry_run: false, jobs: NonZeroUsize::new(2), progress: &|_, _| {} }
}

fn scratch() -> (tempfile::TempDir, Archive) {
    let folder = tempfile::tempdir().unwrap();
    let archive = Archive::open(folder.path()).unwrap();
    (folder, archive)
}

/// Writes a file into the folder for `second`, or into one beside it if `name` starts with `../`.
fn place(archive: &Archive, second: i64, name: &str, content: &[u8]) -> PathBuf {
    let folder = archive.folder(CHANNEL, Day::of(at(second))).path;
    let path =
        name.strip_prefix("../").map_or(folder.join(name), |name| folder.with_file_name(name));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

fn put(archive: &Archive, number: u64, content: &[u8]) -> PathBuf {
    place(archive, 0, &format!("part-{number:04}.parquet"), content)
}

fn quarantine(archive: &Archive, number: u64, content: &[u8]) -> PathBuf {
    place(archive, 0, &format!("part-{number:04}.parquet.corrupt.quarantined-1-0"), content)
}

type ExportedRow = (Nanos, u64, Arc<Calibration>);

/// What `export` would print, leaving out the files that it would skip.
fn exported(archive: &Archive) -> Vec<ExportedRow> {
    let mut all = Vec::new();
    for batch in archive.readers(&Selection::ALL).unwrap().into_iter().flatten().flatten() {
        all.extend(batch.samples.iter().map(|(t, v)| (t, v.to_bits(), batch.calibration.clone())));
    }
    all
}

fn calibrated(rows: &[(Nanos, f64)], calibration: &Arc<Calibration>) -> Vec<ExportedRow> {
    rows.iter().map(|&(time, value)| (time, value.to_bits(), calibration.clone())).collect()
}

fn parts(archive: &Archive) -> Vec<Part> {
    archive.folders(&Selection::ALL).unwrap().iter().flat_map(|f| f.parts()).flatten().collect()
}

/// Every file but the lock, with its inode, so that even a rewrite with the same bytes shows.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, (u64, Vec<u8>)> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(snapshot(&path));
        } else if !path.ends_with("lock") && path.extension().is_none_or(|it| it != "index") {
            files.insert(path.clone(), (path.metadata().unwrap().ino(), fs::read(path).unwrap()));
        }
    }
    files
}

/// Overlapping parts around midnight, of every format and several calibrations, some with other
/// values at the same times, some unsorted and repeating, some spilling into the next day, and
/// some that have corrected others.
fn fill_untidily(archive: &Archive, rng: &mut fastrand::Rng) {
    let calibrations = [linear(1.0), linear(2.0), Arc::default()];
    let calibrations = &calibrations[..rng.usize(1..=3)];
    for number in 1..rng.u64(3..10) {
        let first = rng.i64(-500..500);
        let end = first + rng.i64(1..500);
        let mut rows = rows(first..if first < 0 && rng.bool() { end.min(0) } else { end });
        if rng.u8(..4) == 0 {
            rows.extend([(rows[0].0, 99.0), rows[rows.len() / 2]]);
        }
        let calibration = &calibrations[rng.usize(..calibrations.len())];
        let content = match rng.u8(..10) {
            0 => legacy(&[], calibration),
            1..4 => legacy(&rows, calibration),
            4..6 => compressed(&rows, calibration),
            _ => {
                let (window, effort) = (Window::from_secs(rng.u32(..3) * 100), Effort::Standard);
                let replaced = [&calibrations[0], &calibrations[calibrations.len() / 2]];
                let replaced = serde_json::to_string(&replaced[..rng.usize(..=2)]).ok();
                let other_metadata = &[(part::REPLACED_KEY.to_owned(), replaced)];
                part::encode(
                    &samples(&rows),
                    Description { calibration, window, other_metadata, effort },
                )
            }
        };
        place(archive, first, &format!("part-{number:04}.parquet"), &content);
    }
}

#[derive(Debug, Clone)]
enum AnyCommand {
    Dedupe(Option<Window>),
    Recompress(bool),
    Recalibrate(Arc<Calibration>),
    Repair,
}

impl AnyCommand {
    fn random(rng: &mut fastrand::Rng) -> (Self, Selection) {
        let command = match rng.u8(..6) {
            0 | 1 => Self::Dedupe(Window::from_secs(rng.u32(..3) * 70)),
            2 => Self::Recompress(rng.bool()),
            3 | 4 => Self::Recalibrate(linear(rng.u8(2..5).into())),
            _ => Self::Repair,
        };
        let start = rng.i64(-500..500);
        (command, if rng.bool() { Selection::ALL } else { range(start..start + rng.i64(1..400)) })
    }

    fn run(&self, archive: &Archive, options: UpkeepOptions<'_>) -> Result<UpkeepReport, IoError> {
        match self {
            Self::Dedupe(window) => dedupe(archive, options, *window),
            Self::Recompress(all) => {
                recompress(archive, options, Recompress { all: *all, effort: Effort::Standard })
            }
            Self::Recalibrate(calibration) => recalibrate(archive, options, calibration),
            Self::Repair => {
                let calibration = Some(Calibration::clone(&linear(9.0)));
                super::repair(archive, options, &Repair { calibration, delete: true })
            }
        }
    }
}
