//! A box that has sent two days and pruned the first, and its copy. It is never regenerated.

use super::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/copy-v1");

#[test]
fn a_copy_and_the_records_of_version_1_are_read() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("cp -r '{FIXTURE}/.' .")).ok();
    let sampled =
        "avdaq stream --device sim --channels 8 --rate 1 --start 2020-01-01T23:58 --duration 4m";
    sandbox.sh(&format!("{sampled} | avdaq archive whole")).ok();
    sandbox.sh("cmp <(avdaq export whole) <(avdaq export copy)").ok();
    sandbox.sh("avdaq export").exits(0, &["2020-01-01 have been pruned; they are in /"]);
    assert!(json_lines(&sandbox.sh("avdaq status --json").stdout)[0]["unsynced_bytes"].is_u64());
    sandbox.sh(&format!("{SYNC} whole --check")).ok();
    assert_eq!(files_sent(&sandbox, ""), 0);
}
