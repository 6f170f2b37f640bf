//! `verify`, and the commands that it names.

use super::*;
use crate::support::json_lines;

#[test]
fn the_commands_that_verify_names_leave_nothing_to_list() {
    let sandbox = crashed();
    let day = CH08.strip_suffix("ch08").unwrap();
    sandbox.write(&part(5), "");
    sandbox.write(&part(6), legacy(0..0, 2));
    sandbox.write(&part(7), legacy(50_000..50_010, 2));
    sandbox.write(&(part(8) + ".recompress-tmp"), "half");
    sandbox.write(&format!("{day}ch08.dedupe-old/part-0001.parquet"), legacy(900..1000, 2));
    sandbox.sh(&format!("avdaq export --format parquet -o {} || [ $? = 3 ]", part(9))).ok();

    let findings = || {
        let mut lines = json_lines(&sandbox.sh("avdaq verify --json || [ $? = 3 ]").ok());
        lines.pop();
        lines
    };
    let found = findings();
    let kinds = found.iter().map(|found| format!("{} {}", found["kind"], found["attention"]));
    let expected = [
        r#""copies" false"#,
        r#""calibrations_differ" false"#,
        r#""old_format" false"#,
        r#""quarantined" true"#,
        r#""damaged" true"#,
        r#""empty" false"#,
        r#""misplaced" true"#,
        r#""leftover" false"#,
        r#""schema" true"#,
        r#""leftover" true"#,
    ];
    assert_eq!(kinds.collect::<Vec<_>>(), expected);

    // A repair keeps its originals, which the second round removes.
    for _ in 0..2 {
        for found in findings().iter().filter(|found| found["kind"] != "calibrations_differ") {
            sandbox.sh(&format!("{} || [ $? = 3 ]", found["fix"].as_str().unwrap())).ok();
        }
    }
    assert_eq!(findings(), [serde_json::Value::Null; 0]);
    assert_eq!(sandbox.exported().lines().count() - 1, 10_100);
}

#[test]
fn a_lost_calibration_is_asked_for_and_then_every_whole_row_group_comes_back() {
    let (sandbox, whole) = (Sandbox::new(), Sandbox::new());
    whole.write(&part(1), legacy(0..400, 2));
    let mut cut_short = legacy(0..500, 2);
    cut_short.truncate(cut_short.len() * 17 / 20);
    sandbox.write(&part(1), &cut_short);

    sandbox.sh("avdaq quarantine-repair").exits(3, &["its calibration is lost", "--calibration"]);
    assert_eq!(sandbox.read(&part(1)), cut_short);
    let repair =
        r#"avdaq quarantine-repair --delete --calibration '{"type":"linear","a":2,"b":0}'"#;
    sandbox.sh(repair).exits(3, &["put back 4,000 rows, unverified", "moved to quarantine"]);
    assert!(sandbox.exported() == whole.exported());
    assert_eq!(sandbox.read(&sandbox.glob(&(part(1) + ".corrupt.quarantined-*"))[0]), cut_short);
    sandbox.sh(&format!("{repair} && avdaq verify")).ok();
}

#[test]
fn a_damaged_page_costs_its_own_rows_and_no_others() {
    let sandbox = Sandbox::new();
    let stream = "avdaq stream --device sim --channels 8 --start 2026-09-23 --duration 100s";
    sandbox.sh(&format!("{stream} | avdaq archive")).ok();
    let (before, mut content) = (sandbox.exported(), sandbox.read(&part(1)));
    let middle = content.len() / 2;
    content[middle] ^= 4;
    sandbox.write(&part(1), content);

    let listed = sandbox.sh("avdaq verify --quiet").exits(3, &["1 problem"]);
    assert!(listed.contains("  fix: avdaq quarantine-repair parquet --asset 1 "), "{listed}");
    sandbox.sh("avdaq quarantine-repair --delete").exits(3, &["any others are lost"]);
    let (after, mut all) = (sandbox.exported(), before.lines());
    assert!(after.lines().all(|row| all.any(|original| original == row)));
    assert!((200_000 - 32_768..200_000).contains(&after.lines().count()));
    assert_eq!(sandbox.glob(&format!("{CH08}/*.quarantined-*")).len(), 1);
}
