//! The box's records in each of their versions. The fixtures are never regenerated.

use super::super::mark::KnownPlace;
use super::super::receipts::{DailyCheck, FolderReceipts};
use super::super::records::Record;
use super::LastRun;

/// What the record has after it was read, as JSON.
fn read<T: Record>(pattern: &str) -> serde_json::Value {
    let path = glob::glob(&format!("tests/fixtures/{pattern}")).unwrap().next().unwrap().unwrap();
    serde_json::to_value(T::read(&path).unwrap()).unwrap()
}

#[test]
fn records_of_version_1_are_read() {
    let receipts = read::<FolderReceipts>("copy-v1/parquet/.avdaq/sync/*/*/2020-01-02.json");
    assert!(receipts["parts"]["part-0001.parquet"]["file"]["bytes"].as_u64() > Some(0));
    assert_eq!(
        read::<LastRun>("copy-v1/parquet/.avdaq/sync/last.json")["copy_id"],
        "4e67ce09ca53c2c8"
    );
    assert!(read::<DailyCheck>("receipts-v2/.avdaq/sync/*/check.json")["began"].as_i64() > Some(0));
}

#[test]
fn records_of_version_2_are_read() {
    let receipts = read::<FolderReceipts>("receipts-v2/.avdaq/sync/*/*ch08/2020-01-01.json");
    assert_eq!(receipts["copied"].as_object().unwrap().len(), 1);
    assert!(receipts["cleared"].is_string());
    let barred = read::<FolderReceipts>("receipts-v2/.avdaq/sync/*/*ch09/2020-01-01.json");
    assert!(barred["overlap"]["copied"].is_string());
    assert!(read::<LastRun>("receipts-v2/.avdaq/sync/last.json")["ended_well"].is_i64());
    assert_eq!(read::<KnownPlace>("receipts-v2/.avdaq/copies/*")["mount_depth"], 1);
}
