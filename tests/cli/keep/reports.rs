//! What the commands print, and how they end.

use serde_json::{Value, json};

use super::*;
use crate::support::json_lines;

fn summary(sandbox: &Sandbox, command: &str) -> Value {
    json_lines(&sandbox.sh(&format!("avdaq {command} --json")).ok()).pop().unwrap()
}

#[test]
fn a_dry_run_changes_nothing_and_foretells_the_real_one() {
    for command in WRITERS {
        let sandbox = crashed();
        let before = sandbox.files();
        let mut foretold = summary(&sandbox, &format!("{command} --dry-run"));
        assert_eq!(sandbox.files(), before, "{command}");
        assert!(!sandbox.path("parquet/.avdaq").exists(), "{command}");
        assert_ne!(foretold["files_written"], 0, "{command}");
        assert_eq!(std::mem::replace(&mut foretold["dry_run"], json!(false)), true);
        assert_eq!(summary(&sandbox, command), foretold, "{command}");
    }
}

#[test]
fn a_quiet_run_prints_nothing_and_a_second_run_changes_nothing() {
    for command in WRITERS.into_iter().chain(["verify"]) {
        let sandbox = if command == "verify" { untidy() } else { crashed() };
        assert_eq!(sandbox.sh(&format!("avdaq {command} --quiet 2>&1")).ok(), "");
        let after = sandbox.files();
        sandbox.sh(&format!("avdaq {command}")).ok();
        assert_eq!(sandbox.files(), after, "{command}");
    }
}

#[test]
fn the_json_has_a_line_for_each_folder_file_and_finding_and_a_summary() {
    let sandbox = crashed();
    sandbox.write(&part(5), "junk");
    let bytes = |numbers: &[usize]| numbers.iter().map(|&n| sandbox.read(&part(n)).len()).sum();
    let before: usize = bytes(&[1, 2, 3]);
    let lines = json_lines(&sandbox.sh("avdaq quarantine-repair --json").exits(3, &[]));
    let written: usize = bytes(&[7]);
    let quarantined = part(4) + ".corrupt.quarantined-1-0";
    let detail = "no rows can be read from it; remove it once no one needs it";
    let expected = [
        json!({"type": "folder", "path": CH08, "files_removed": 0, "files_written": 1,
               "rows_removed": 0, "rows_written": 3000,
               "bytes_removed": 0, "bytes_written": written}),
        json!({"type": "salvage", "path": quarantined, "rows": 3000, "added": 3000,
               "conflicts": 0, "unverified": false, "inferred": false, "complete": true,
               "quarantined": false, "deleted": false}),
        json!({"type": "salvage", "path": part(5), "rows": 0, "added": 0,
               "conflicts": 0, "unverified": false, "inferred": false, "complete": false,
               "quarantined": true, "deleted": false}),
        json!({"type": "finding", "kind": "damaged", "path": part(5), "detail": detail,
               "fix": null, "attention": true}),
        json!({"type": "summary", "files_before": 3, "files_after": 4,
               "rows_before": 7000, "rows_after": 10_000,
               "bytes_before": before, "bytes_after": before + written,
               "files_removed": 0, "files_written": 1,
               "conflicts": 0, "leftovers": 0, "attention": true, "dry_run": false}),
    ];
    assert_eq!(lines, expected);
}

#[test]
fn the_summary_gives_files_rows_and_bytes_on_stderr() {
    let said = ["before: 3 files, 7,000 rows, ", "after: 4 files, 6,000 rows, ", " kB"];
    assert_eq!(untidy().sh("avdaq dedupe").exits(0, &said), "");
}

#[test]
fn a_bad_file_is_named_and_left_and_the_rest_is_done() {
    for command in ["dedupe", "recompress", RECALIBRATE] {
        let sandbox = untidy();
        let torn = footerless(legacy(600..700, 2));
        sandbox.write(&part(0), &torn);
        let said = ["part-0000.parquet: it has no footer", "avdaq quarantine-repair parquet"];
        sandbox.sh(&format!("avdaq {command} --quiet")).exits(3, &said);
        assert_eq!(sandbox.read(&part(0)), torn);
        assert!(!sandbox.sh("avdaq verify --json").exits(3, &[]).contains("old_format"));
    }
}

#[test]
fn only_the_selection_is_touched() {
    for command in WRITERS {
        let sandbox = crashed();
        let before = sandbox.files();
        let command = command.replace("--start 2026-09-23T12:01", "");
        for elsewhere in ["--asset 2", "--before 2026-09-23T12:00", "--start 2026-09-23T13:00"] {
            let run = sandbox.sh(&format!("avdaq {command} {elsewhere}"));
            if command.starts_with("recalibrate") {
                run.exits(3, &["no rows of ch08"]);
            } else {
                run.ok();
            }
            assert_eq!(sandbox.files(), before, "{command} {elsewhere}");
        }
    }
}

#[test]
fn mistakes_are_named() {
    let sandbox = untidy();
    for (arguments, code, cause) in [
        (r#"recalibrate --calibration '{"type":"identity"}'"#, 2, "--channels"),
        (r#"recalibrate --channels 8 --calibration '{"type":"linear"}'"#, 2, "`a`"),
        (r#"quarantine-repair --calibration '{"type":"identity","units":"V"}'"#, 2, "units"),
        ("quarantine-repair --calibration 2x", 2, "--calibration"),
        ("dedupe --rotate-secs 0", 2, "--rotate-secs"),
        ("recompress --jobs 0", 2, "--jobs"),
        ("verify --dry-run", 2, "--dry-run"),
        ("dedupe nowhere", 1, "cannot open the archive nowhere"),
    ] {
        sandbox.sh(&format!("avdaq {arguments}")).exits(code, &[cause]);
    }
    assert_eq!(sandbox.glob("*/.avdaq"), [""; 0]);
}
