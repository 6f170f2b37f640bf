//! Small archives for unit tests.

use std::sync::Arc;

use parquet::file::properties::WriterProperties;

use super::part::{self, Description, Effort};
use super::{Archive, Selection};
use crate::model::{Calibration, ChannelId, Curve, DAY, Day, MINUTE, Nanos, Samples, Scan};

pub const CHANNEL: ChannelId = ChannelId::new(1, 8);

pub fn linear(gain: f64) -> Arc<Calibration> {
    Arc::new(Calibration { curve: Curve::Linear { a: gain, b: 0.0 }, ..Calibration::default() })
}

/// Values that follow from their times, so that overlapping scans hold true copies.
pub fn scan(first: Nanos, interval: Nanos, count: usize) -> Scan {
    let value = |index| ((first + index as Nanos * interval) % 251) as f64;
    Scan { first, interval, rate_hz: 1.0, sequence: 0, values: (0..count).map(value).collect() }
}

pub fn sealed(samples: &Samples, calibration: &Calibration) -> Vec<u8> {
    let effort = Effort::Standard;
    part::encode(samples, Description { calibration, window: None, other_metadata: &[], effort })
}

/// Puts a file of [`CHANNEL`] in place with `std::fs`.
pub fn put(archive: &Archive, day: Day, number: u64, content: &[u8]) {
    let folder = archive.folder(CHANNEL, day);
    std::fs::create_dir_all(&folder.path).unwrap();
    std::fs::write(folder.part(number), content).unwrap();
}

/// Every row of every part, copies included, sorted. All parts must be sound.
pub fn stored_rows(archive: &Archive) -> Vec<(ChannelId, Nanos, u64)> {
    let mut rows = Vec::new();
    for folder in archive.folders(&Selection::ALL).unwrap() {
        for piece in folder.parts().into_iter().flat_map(|p| Arc::new(p.unwrap()).pieces().unwrap())
        {
            let samples = piece.read().unwrap();
            rows.extend(
                samples.iter().map(|(time, value)| (folder.channel, time, value.to_bits())),
            );
        }
    }
    rows.sort_unstable();
    rows
}

/// A part as the parquet crate writes it, rows in the order given.
pub fn foreign(
    rows: &[(Nanos, f64)],
    calibration: &Calibration,
    properties: parquet::file::properties::WriterPropertiesBuilder,
    nullable: bool,
) -> Vec<u8> {
    use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch};
    use parquet::arrow::arrow_writer::{ArrowWriter, ArrowWriterOptions};

    let times: ArrayRef = Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| row.0)));
    let values: ArrayRef = Arc::new(Float64Array::from_iter_values(rows.iter().map(|row| row.1)));
    let columns = [("timestamp_unix_ns", times, nullable), ("value", values, nullable)];
    let batch = RecordBatch::try_from_iter_with_nullable(columns).unwrap();
    let key = parquet::file::metadata::KeyValue::new("calibration".into(), calibration.to_string());
    let properties = properties.set_key_value_metadata(Some(vec![key])).build();
    let options =
        ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    let mut writer =
        ArrowWriter::try_new_with_options(Vec::new(), batch.schema(), options).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

/// Two archives with the same random parts, which overlap, repeat each other and leave gaps. Those
/// of the first have minute summaries where they can, and those of the second are another writer's.
pub fn with_and_without_summaries(rng: &mut fastrand::Rng) -> [(tempfile::TempDir, Archive); 2] {
    let archives = [(); 2].map(|()| {
        let folder = tempfile::tempdir().unwrap();
        let archive = Archive::create(folder.path()).unwrap();
        (folder, archive)
    });
    let mut start = 20_000 * DAY + rng.i64(0..MINUTE);
    for number in 1..=6 {
        let step = 5_000_000;
        let value = |time: Nanos| match fastrand::Rng::with_seed(time as u64).u32(..20_000) {
            0 => 9.5,
            1..10 => f64::NAN,
            _ if time / MINUTE % 7 == 3 => f64::NAN,
            other => f64::from(other % 40) * 0.01,
        };
        let times = (0..rng.i64(7000..30_000)).map(|index| start + index * step);
        let rows: Vec<_> = times.map(|time| (time, value(time))).collect();
        let calibration = match rng.u8(..6) {
            0 => Calibration::polynomial([1.0, 3.0, -9.0]),
            1 => Calibration::identity(),
            2 => Calibration::linear(-2.5, 0.4875),
            _ => Calibration::linear(70.25, -9.0),
        };
        let samples = Samples::from_iter(rows.iter().copied());
        let other = foreign(&rows, &calibration, WriterProperties::builder(), false);
        put(&archives[0].1, Day::of(start), number, &sealed(&samples, &calibration));
        put(&archives[1].1, Day::of(start), number, &other);
        let pause = rng.choice([0, 0, 0, -3000 * step, -step / 2 * 5, 7 * MINUTE]).unwrap();
        start += rows.len() as Nanos * step + pause;
    }
    archives
}
