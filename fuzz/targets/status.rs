//! A box answers any question, and any report from a box can be shown and passed on.
#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use avdaq::internal::archive::NamedChannels;
use avdaq::internal::model::TimeRange;
use avdaq::internal::status::{BoxStatus, MaxAges, StatusJob, prometheus};
use avdaq_fuzz::{Damage, damaged, small_archive, status_job};

const REPORT: &str = r#"{"site":"north","box":"b1","source":"lj2","state":"attention",
    "problems":["one"],"disk_free_bytes":1000000,"days_left":12.5,"spool_bytes":0,
    "unsynced_bytes":null,"clock_synced":true,"quarantined_files":2,"channels":[{"asset":1,
    "channel":8,"name":"SG-101","state":"stuck","age_s":1.5,"rate_hz":2000.0,"mean":-1e-3,
    "peak_to_peak":0.25,"unit":"kPa"}]}"#;

static JOB: LazyLock<StatusJob> = LazyLock::new(|| status_job(&small_archive("status")));

libfuzzer_sys::fuzz_target!(|input: (Damage, u64, String, i64, i64)| {
    let (damage, max_age_ms, names, start, before) = input;
    let max_age = Duration::from_millis(max_age_ms);
    assert_eq!(JOB.run(MaxAges { sample: max_age, sync: max_age }).channels.len(), 1);
    let range = TimeRange { start: start.max(0), end: before };
    let _ = NamedChannels::find(&JOB.archive, &names, None, range);

    let json = damaged(REPORT.as_bytes(), &damage);
    let Ok(status) = serde_json::from_slice::<BoxStatus>(&json) else { return };
    serde_json::from_slice::<BoxStatus>(&serde_json::to_vec(&status).unwrap()).unwrap();
    // No name may break out of its label.
    let metrics = prometheus::render(&[status], true, 0);
    assert!(metrics.lines().all(|line| line.starts_with(['#', 'a'])), "{metrics}");
});
