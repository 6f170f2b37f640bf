use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};

use super::footer::Footer;
use super::*;
use crate::archive::testing::{foreign, linear, sealed};
use crate::model::Nanos;
use crate::model::sample_tests::{bits, random_rows};
use crate::model::{Calibration, Samples, TimeRange};

/// A resting gauge with pulses, uneven steps and long gaps, over `spread` distinct values.
fn signal(rng: &mut fastrand::Rng, count: usize, spread: u32) -> Vec<(Nanos, f64)> {
    let mut time = 1_790_000_000_000_000_000;
    let row = |index| {
        time += if rng.u32(..500) == 0 { 1 << rng.u32(..50) } else { 500_000 };
        let spread = if index % 5000 < 60 || spread > 1000 { spread } else { spread.min(40) };
        (time, f64::from(rng.u32(..spread)) * 3.158e-4)
    };
    (0..count).map(row).collect()
}

/// What each path reads; the direct one may decline.
fn by_both_paths(content: Vec<u8>) -> (Samples, Option<Samples>) {
    let file = Arc::new(Bytes::from(content));
    let footer = Footer::read(&*file).unwrap();
    let general = decode::general(&file, &footer, 0..footer.rows).unwrap();
    (general, decode::direct(&file, &footer).unwrap())
}

#[test]
fn our_parts_read_back_through_the_parquet_crate_and_directly() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let shapes = [
        (1, 1),
        (9, 1),
        (129, 3),
        (40_000, 900),
        (9000, 5000),
        (150_000, 100_000),
        (150_000, 1 << 30),
    ];
    let mut cases = Vec::from(shapes.map(|(count, spread)| signal(rng, count, spread)));
    cases.extend((0..200).map(|_| random_rows(rng)).filter(|rows| !rows.is_empty()));
    for rows in cases {
        let samples = Samples::from_iter(rows);
        let (general, direct) = by_both_paths(sealed(&samples, &Calibration::default()));
        assert_eq!(bits(general.iter()), bits(samples.iter()));
        assert_eq!(direct, Some(general));
    }
}

#[test]
fn the_direct_path_agrees_with_the_general_one_on_other_writers_parts() {
    for seed in 0..300 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let rows = if seed % 10 == 0 { signal(rng, 6000, 900) } else { random_rows(rng) };
        let split = seed % 7 == 0;
        let (time_encoding, value_encoding) = (
            [Encoding::PLAIN, Encoding::DELTA_BINARY_PACKED][rng.usize(..2)],
            if split { Encoding::BYTE_STREAM_SPLIT } else { Encoding::PLAIN },
        );
        let properties = WriterProperties::builder()
            .set_writer_version(
                [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0][rng.usize(..2)],
            )
            .set_compression([Compression::UNCOMPRESSED, Compression::SNAPPY][rng.usize(..2)])
            .set_max_row_group_row_count(Some(rng.usize(50..2000)))
            .set_write_batch_size(30)
            .set_data_page_row_count_limit(rng.usize(30..500))
            .set_dictionary_page_size_limit(rng.usize(16..4000))
            .set_dictionary_enabled(rng.bool())
            .set_column_encoding("timestamp_unix_ns".into(), time_encoding)
            .set_column_encoding("value".into(), value_encoding);
        let (general, direct) = by_both_paths(foreign(&rows, &linear(1.0), properties, rng.bool()));
        assert_eq!(general, Samples::from_iter(rows), "seed {seed}");
        assert!(direct.map_or(split, |direct| direct == general), "seed {seed}");
    }
}

#[test]
fn every_flipped_bit_and_every_cut_is_noticed() {
    let samples = Samples::from_iter(signal(&mut fastrand::Rng::with_seed(2), 300, 900));
    let content = sealed(&samples, &linear(2.0));
    for bit in 0..content.len() * 8 {
        let mut flipped = content.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert!(decode(flipped.into()).is_err(), "bit {bit} of {} bytes", content.len());
    }
    for length in 0..content.len() {
        assert!(decode(Bytes::copy_from_slice(&content[..length])).is_err(), "cut at {length}");
    }
}

#[test]
fn the_best_effort_is_no_larger_and_is_recorded() {
    let samples = Samples::from_iter(signal(&mut fastrand::Rng::with_seed(3), 20_000, 900));
    let other_metadata = [("owner".to_owned(), Some("lab".to_owned()))];
    let (calibration, window) = (linear(2.0), Some(crate::model::Window::DEFAULT));
    let best = Description {
        calibration: &calibration,
        window,
        other_metadata: &other_metadata,
        effort: Effort::Best,
    };
    let content = encode(&samples, best);
    assert!(
        content.len() <= encode(&samples, Description { effort: Effort::Standard, ..best }).len()
    );

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let part = Part::open(file.path()).unwrap();
    let summary = part.summary().unwrap();
    assert_eq!(
        (summary.effort, summary.window, summary.median_step_ns),
        (Effort::Best, window, 500_000)
    );
    assert_eq!((part.span, &part.calibration), (samples.span(), &calibration));
    assert_eq!(part.other_metadata, other_metadata);
}

#[test]
fn an_oversized_part_without_statistics_is_read_in_pieces() {
    let rows: Vec<_> = (0..MAX_ROWS as Nanos + 5).map(|time| (time, 1.0)).collect();
    let properties = WriterProperties::builder().set_statistics_enabled(EnabledStatistics::None);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, foreign(&rows, &linear(1.0), properties, false)).unwrap();
    let part = Arc::new(Part::open(file.path()).unwrap());
    assert_eq!(part.span, Some(TimeRange { start: 0, end: rows.len() as Nanos }));
    let pieces: Vec<_> = part.pieces().unwrap().iter().map(|piece| piece.read().unwrap()).collect();
    assert_eq!(pieces.len(), 3);
    assert!(pieces.iter().flat_map(Samples::iter).eq(rows));
}
