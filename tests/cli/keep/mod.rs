//! The upkeep commands.

mod beside;
mod damage;
mod frozen;
mod interrupted;
mod minutes;
mod other_writer;
mod reports;
mod true_answers;
mod two_recordings;

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;

use crate::support::{Running, Sandbox, wait_until};

const CH08: &str = "parquet/asset001/2026-09-23/ch08";
const NOON: i64 = 1_790_164_800;

/// Each has something to do in [`untidy`], and none changes what is exported.
const REWRITES: [&str; 2] = ["dedupe", "recompress"];
const RECALIBRATE: &str = "recalibrate --channels 8 --start 2026-09-23T12:01 \
                           --calibration '{\"type\":\"linear\",\"a\":9,\"b\":0}'";
/// Each has something to do in [`crashed`].
const WRITERS: [&str; 4] = ["dedupe", "recompress", RECALIBRATE, "quarantine-repair --delete"];

/// An uncompressed part with ten rows for each of these `seconds` after noon.
fn legacy(seconds: Range<i64>, gain: u8) -> Vec<u8> {
    let ticks = 10 * (NOON + seconds.start)..10 * (NOON + seconds.end);
    let times = Int64Array::from_iter_values(ticks.clone().map(|tick| tick * 100_000_000));
    let values =
        Float64Array::from_iter_values(ticks.map(|tick| ((tick % 251).pow(2) % 251) as f64));
    let columns: [(_, ArrayRef); 2] =
        [("timestamp_unix_ns", Arc::new(times)), ("value", Arc::new(values))];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let calibration = format!(r#"{{"type":"linear","a":{gain},"b":0}}"#);
    let properties = WriterProperties::builder()
        .set_max_row_group_row_count(Some(1000))
        .set_key_value_metadata(Some(vec![KeyValue::new("calibration".into(), calibration)]));
    let mut writer =
        ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

fn footerless(mut part: Vec<u8>) -> Vec<u8> {
    let length = u32::from_le_bytes(*part[part.len() - 8..].first_chunk().unwrap());
    part.truncate(part.len() - 8 - length as usize);
    part
}

fn part(number: usize) -> String {
    format!("{CH08}/part-{number:04}.parquet")
}

/// Ten minutes in three parts that overlap. The middle one has another calibration.
fn untidy() -> Sandbox {
    let sandbox = Sandbox::new();
    for (number, seconds, gain) in [(1, 0..250, 2), (2, 200..450, 3), (3, 400..600, 2)] {
        sandbox.write(&part(number), legacy(seconds, gain));
    }
    sandbox
}

/// [`untidy`], and five more minutes in quarantine.
fn crashed() -> Sandbox {
    let sandbox = untidy();
    sandbox.write(&(part(4) + ".corrupt.quarantined-1-0"), legacy(600..900, 2));
    sandbox
}

impl Sandbox {
    fn exported(&self) -> String {
        self.sh("avdaq export").ok()
    }

    /// Differs if any file but a lock has come, gone or been written to.
    fn files(&self) -> String {
        self.sh(
            "find parquet -type f ! -name lock ! -name '*.index' -printf '%p %i %s %T@\\n' | sort",
        )
        .ok()
    }

    /// Starts a command, and holds it before its first swap for as long as the file is open.
    fn held_before_the_swap(&self, command: &str) -> (Running, File) {
        let reader = File::open(self.path(CH08)).unwrap();
        reader.lock_shared().unwrap();
        let run = self.spawn(&format!("exec avdaq {command}"));
        wait_until("a part is written", || !self.glob(&format!("{CH08}/.*.tmp")).is_empty());
        (run, reader)
    }
}
