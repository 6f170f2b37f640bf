//! Minute summaries under upkeep.

use crate::support::{Sandbox, json_lines};

const PART: &str = "root/asset001/2026-09-23/ch08/part-0001.parquet";

fn copy_of(archive: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/minutes-v1");
    sandbox.sh(&format!("cp -r '{fixtures}/{archive}' root")).ok();
    sandbox
}

fn files_written(sandbox: &Sandbox, command: &str) -> serde_json::Value {
    let report = json_lines(&sandbox.sh(&format!("avdaq {command} root --json")).ok());
    report.last().unwrap()["files_written"].clone()
}

#[test]
fn recompress_replaces_stale_summaries_once() {
    let sandbox = copy_of("merged-by-0.2.0");
    assert_eq!(sandbox.sh("avdaq verify root").ok(), "");
    assert_eq!(files_written(&sandbox, "dedupe"), 0);
    assert_eq!(files_written(&sandbox, "recompress"), 1);
    assert_eq!(files_written(&sandbox, "recompress"), 0);
    assert_eq!(sandbox.sh(&format!("grep -ao avdaq.minutes {PART}")).ok(), "avdaq.minutes\n");
}

#[test]
fn verify_finds_a_wrong_summary_under_a_sound_seal() {
    let sandbox = copy_of("root");
    let mut content = sandbox.read(PART);
    let maximum = memchr::memmem::rfind(&content, b"0.2753776").unwrap();
    content[maximum + 2] = b'9';
    let seal = memchr::memmem::rfind(&content, b"AVDQSEAL").unwrap() - 12;
    let crc = crc32fast::hash(&content[seal + 4..]);
    content[seal..seal + 4].copy_from_slice(&crc.to_le_bytes());
    sandbox.write(PART, content);

    let said = sandbox.sh("avdaq verify root").exits(3, &[]);
    assert!(said.contains("minute summaries") && said.contains("recompress --best"), "{said}");
    // Among overlapping parts too.
    sandbox.sh(&format!("cp {PART} {}", PART.replace("0001", "0002"))).ok();
    assert_eq!(
        sandbox.sh("avdaq verify root").exits(3, &[]).matches("minute summaries").count(),
        2
    );
    assert_eq!(files_written(&sandbox, "recompress --best"), 2);
    sandbox.sh("avdaq verify root").ok();
}
