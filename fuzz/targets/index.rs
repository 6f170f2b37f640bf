//! A damaged index changes no answer, and one that is forged under sound checksums stops nothing.
#![no_main]

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use avdaq::internal::archive::{Effort, Selection};
use avdaq::internal::upkeep::{Recompress, UpkeepOptions, recompress};
use avdaq::{Archive, Grouping};
use avdaq_fuzz::{ANY_AGE, Damage, damaged, small_archive, status_job, tolerate_parquet_panics};

const HEADER_BYTES: usize = 12;

struct Indexed {
    archive: Archive,
    path: PathBuf,
    content: Vec<u8>,
    answers: String,
}

static SOUND: LazyLock<Indexed> = LazyLock::new(|| {
    let archive = small_archive("index");
    // `ls` goes by totals only where there are many folders.
    for channel in 20..55 {
        fs::create_dir(archive.root().join(format!("asset001/1970-01-01/ch{channel}"))).unwrap();
    }
    let answers = answers(&archive);
    let selection = &Selection::ALL;
    let options = UpkeepOptions { selection, dry_run: false, jobs: None, progress: &|_, _| {} };
    recompress(&archive, options, Recompress { all: false, effort: Effort::Standard }).unwrap();
    let path = archive.root().join(".avdaq/index/asset001-ch08/1970-01-01.index");
    Indexed { content: fs::read(&path).unwrap(), archive, path, answers }
});

fn answers(archive: &Archive) -> String {
    let mut said = String::new();
    for grouping in [Grouping::Channel, Grouping::Calibration] {
        for group in archive.select().list(grouping).unwrap().flatten() {
            said += &format!("{:?}", (group.rows, group.times(), group.rate_hz()));
        }
    }
    let report = archive.select().gaps(|_, _| Ok(())).unwrap();
    let status = status_job(archive).run(ANY_AGE);
    let means: Vec<_> = status.channels.iter().map(|channel| channel.mean).collect();
    format!("{said} {report:?} {means:?}")
}

/// Damages the head, the entries and the recent rows.
fn forged(damage: &[Damage; 3]) -> Vec<u8> {
    let (header, mut rest) = SOUND.content.split_at(HEADER_BYTES);
    let mut index = header.to_vec();
    for (number, damage) in damage.iter().enumerate() {
        let length = u32::from_le_bytes(rest[..4].try_into().unwrap()) as usize;
        let sound = &rest[8..8 + length];
        rest = &rest[8 + length..];
        let section = match number {
            1 => zstd::bulk::compress(&damaged(&zstd::decode_all(sound).unwrap(), damage), 1)
                .unwrap(),
            _ => damaged(sound, damage),
        };
        index.extend((section.len() as u32).to_le_bytes());
        index.extend(crc32fast::hash(&section).to_le_bytes());
        index.extend(section);
    }
    [&index, rest].concat()
}

libfuzzer_sys::fuzz_target!(init: tolerate_parquet_panics(), |input: (bool, [Damage; 3])| {
    let (is_forged, damage) = input;
    let content = if is_forged { forged(&damage) } else { damaged(&SOUND.content, &damage[0]) };
    fs::write(&SOUND.path, content).unwrap();
    let said = answers(&SOUND.archive);
    assert!(is_forged || said == SOUND.answers, "{said}");
});
