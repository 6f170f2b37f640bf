//! What the targets share: sound files to start from, and ways to get past their checksums.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use avdaq::internal::archive::{self, Description, Effort, FrameEncoder};
use avdaq::internal::model::{Label, Samples, Scan, Window};
use avdaq::internal::status::{MaxAges, StatusJob};
use avdaq::{Archive, Calibration, ChannelId};
use parquet::basic::Encoding;
use parquet::data_type::{DoubleType, Int64Type};
use parquet::file::properties::{WriterProperties, WriterVersion};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

/// Bytes to overwrite, and where. A fuzzer finds more by damaging a file than by inventing one.
pub type Damage = Vec<(u16, u8)>;

pub fn damaged(file: &[u8], damage: &Damage) -> Vec<u8> {
    let mut copy = file.to_vec();
    damage.iter().for_each(|&(at, byte)| copy[usize::from(at) % file.len()] = byte);
    copy
}

/// Even and uneven times, repeated values and NaN.
pub static ROWS: LazyLock<Samples> = LazyLock::new(|| {
    let value = |row: i64| if row == 7 { f64::NAN } else { (row * row % 23) as f64 / 8.0 };
    (0..200).map(|row| (1_000_000 + row * 500 + row / 170 * row, value(row))).collect()
});

pub static SEALED: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let (calibration, effort) = (&Calibration::default(), Effort::Standard);
    archive::encode(&ROWS, Description { calibration, window: None, other_metadata: &[], effort })
});

/// [`ROWS`] as other writers store them. Uncompressed, so that damage reaches the decoders.
pub static UNSEALED: LazyLock<[Vec<u8>; 4]> = LazyLock::new(|| {
    let delta = WriterProperties::builder()
        .set_column_dictionary_enabled("timestamp_unix_ns".into(), false)
        .set_column_encoding("timestamp_unix_ns".into(), Encoding::DELTA_BINARY_PACKED);
    let second_version = delta.clone().set_writer_version(WriterVersion::PARQUET_2_0);
    [
        ("required", WriterProperties::builder()),
        ("optional", WriterProperties::builder().set_dictionary_enabled(false)),
        ("required", delta),
        ("optional", second_version),
    ]
    .map(|(repetition, properties)| unsealed(repetition, properties.build()).unwrap())
});

fn unsealed(repetition: &str, properties: WriterProperties) -> parquet::errors::Result<Vec<u8>> {
    let columns = format!("{repetition} INT64 timestamp_unix_ns; {repetition} DOUBLE value;");
    let schema = parse_message_type(&format!("message schema {{ {columns} }}"))?;
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into())?;
    for rows in ROWS.chunks(150) {
        let (times, values): (Vec<_>, Vec<_>) = rows.iter().unzip();
        let (mut group, present) = (file.next_row_group()?, vec![1; rows.len()]);
        let mut column = group.next_column()?.unwrap();
        column.typed::<Int64Type>().write_batch(&times, Some(&present), None)?;
        column.close()?;
        let mut column = group.next_column()?.unwrap();
        column.typed::<DoubleType>().write_batch(&values, Some(&present), None)?;
        column.close()?;
        group.close()?;
    }
    file.into_inner()
}

/// A frame whose payload is damaged, under checksums that match all the same.
pub fn forged_frame(damage: &Damage) -> Vec<u8> {
    let calibration = Arc::new(r#"{"type":"polynomial","coeffs":[1,2]}"#.parse().unwrap());
    let label = Label::new(ChannelId::new(1, 8), Window::DEFAULT, calibration);
    let scan = |first| Scan { first, interval: 5, rate_hz: 2e8, sequence: 0, values: vec![0.5; 3] };
    let mut sound = Vec::new();
    FrameEncoder::default().encode(&label, &[scan(100), scan(115)], &mut sound);

    let (mut frame, payload) = (sound[..12].to_vec(), damaged(&sound[20..], damage));
    frame.extend(crc32fast::hash(&payload).to_le_bytes());
    frame.extend(crc32fast::hash(&frame).to_le_bytes());
    frame.extend(payload);
    frame
}

/// Frames, forged and then damaged as a whole.
pub fn forged_frames((frames, damage): &(Vec<Damage>, Damage)) -> Vec<u8> {
    let frames = frames.iter().chain([&Vec::new()]).flat_map(forged_frame).collect::<Vec<_>>();
    damaged(&frames, damage)
}

/// avdaq catches the parquet crate's panics and reports a damaged file, so only others count.
pub fn tolerate_parquet_panics() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let file = panic.location().map_or("", |location| location.file());
        if !["/parquet-", "/bytes-"].iter().any(|dependency| file.contains(dependency)) {
            abort(panic);
        }
    }));
}

/// Where `wanted` first is in `bytes`.
pub fn find(bytes: &[u8], wanted: &[u8]) -> usize {
    bytes.windows(wanted.len()).position(|window| window == wanted).unwrap()
}

/// A folder that outlives each input, and is emptied by the next run.
pub fn scratch_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/scratch").join(name);
    let _ = std::fs::remove_dir_all(&folder);
    folder
}

/// [`ROWS`] in two parts.
pub fn small_archive(name: &str) -> Archive {
    let archive = Archive::create(scratch_folder(name)).unwrap();
    for rows in ROWS.chunks(150) {
        archive.store(ChannelId::new(1, 8), &Calibration::linear(2.0, 1.0), rows.iter()).unwrap();
    }
    archive
}

pub const ANY_AGE: MaxAges = MaxAges { sample: Duration::MAX, sync: Duration::MAX };

pub fn status_job(archive: &Archive) -> StatusJob {
    let (document, overrides) = Default::default();
    let archive = archive.clone();
    StatusJob { archive, document, key: None, overrides, spool_dir: None, has_copy: true }
}
