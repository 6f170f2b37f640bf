//! `sync` to a folder. The tests with S3 are in `tests/interop`.

mod frozen;
mod prune;
mod relays;
mod unattended;

use serde_json::{Value, json};

use crate::support::{Finished, Sandbox, json_lines};

const STREAM: &str = "avdaq stream --device sim --channels 8,9 --rate 10";
const SYNC: &str = "avdaq sync --to copy";

/// Ten minutes, which is two parts of each channel.
fn record(sandbox: &Sandbox, start: &str) {
    sandbox.sh(&format!("{STREAM} --start {start} --duration 10m | avdaq archive")).ok();
}

fn with_three_days() -> Sandbox {
    let sandbox = Sandbox::new();
    ["2020-01-01", "2020-01-02", "2020-01-03"].iter().for_each(|day| record(&sandbox, day));
    sandbox
}

fn summary(json: &str) -> Value {
    json_lines(json).pop().unwrap()
}

fn files_sent(sandbox: &Sandbox, flags: &str) -> Value {
    summary(&sandbox.sh(&format!("{SYNC} --json {flags}")).ok())["files_sent"].clone()
}

fn assert_copy_is_whole(sandbox: &Sandbox) {
    sandbox.sh("cmp <(avdaq export) <(avdaq export copy) && avdaq verify copy").ok();
}

fn damage(sandbox: &Sandbox, path: &str) {
    let mut content = sandbox.read(path);
    content[100] ^= 1;
    sandbox.write(path, content);
}

#[test]
fn the_copy_exports_the_same_and_nothing_is_sent_twice() {
    let sandbox = with_three_days();
    assert_eq!(files_sent(&sandbox, "--channels 8 --start 2020-01-03"), 2);
    assert_eq!(files_sent(&sandbox, ""), 10);
    assert_eq!(files_sent(&sandbox, ""), 0);
    sandbox.sh("rm -r parquet/.avdaq").ok();
    assert_eq!(files_sent(&sandbox, ""), 0);
    assert_copy_is_whole(&sandbox);
    assert_eq!(sandbox.sh("AVDAQ_COPY=copy avdaq sync --check --quiet 2>&1").ok(), "");
}

#[test]
fn a_limit_sends_the_oldest_and_status_counts_the_rest() {
    let sandbox = with_three_days();
    let unsent =
        || json_lines(&sandbox.sh("avdaq status --json").stdout)[0]["unsynced_bytes"].clone();
    let bytes =
        |pattern| sandbox.glob(pattern).iter().map(|it| sandbox.read(it).len()).sum::<usize>();
    assert_eq!(unsent(), Value::Null);
    sandbox.sh(&format!("{SYNC} --max-bytes 100")).exits(3, &["more than a run may send"]);

    let first_windows = bytes("parquet/*/2020-01-01/*/part-0001.parquet");
    assert_eq!(files_sent(&sandbox, &format!("--max-bytes {}", first_windows + 100)), 2);
    assert_eq!(sandbox.glob("copy/*/2020-01-01/ch0[89]/15778368000*").len(), 2);
    assert!(unsent().as_u64() >= Some((bytes("parquet/**/*.parquet") - first_windows) as u64));
    assert_eq!(files_sent(&sandbox, "--bwlimit 10MB"), 10);
    assert_eq!(unsent(), 0);
}

#[test]
fn a_damaged_part_is_named_and_never_sent() {
    let sandbox = with_three_days();
    damage(&sandbox, "parquet/asset001/2020-01-01/ch08/part-0001.parquet");
    sandbox.write("parquet/asset001/2020-01-02/ch08/part-0009.parquet", "PAR1");
    for _ in 0..2 {
        sandbox.sh(SYNC).exits(3, &["part-0001.parquet: it is damaged", "part-0009.parquet"]);
    }
    assert_eq!(sandbox.glob("copy/**/*.parquet").len(), 11);
    sandbox.sh("avdaq verify copy").ok();
}

#[test]
fn check_names_what_is_wrong_in_the_copy_and_the_next_sync_mends_it() {
    let sandbox = with_three_days();
    sandbox.sh(SYNC).ok();
    let copied = sandbox.glob("copy/**/*.parquet");
    damage(&sandbox, &copied[0]);
    sandbox.sh(&format!("rm {}", copied[5])).ok();
    let found = json_lines(&sandbox.sh(&format!("{SYNC} --check --json")).exits(3, &[]));
    let kinds: Value = found.iter().map(|line| line["kind"].clone()).collect();
    assert_eq!(kinds, json!(["damaged", "missing", "missing", null]));
    assert_eq!(files_sent(&sandbox, ""), 2);
    assert_copy_is_whole(&sandbox);
}

#[test]
fn a_disk_that_is_not_mounted_gets_nothing() {
    let sandbox = with_three_days();
    sandbox.sh("avdaq prune --older-than 1d --copy copy").exits(1, &["no mark"]);
    sandbox.sh(&format!("{SYNC} && mv copy unmounted && mkdir copy")).ok();
    record(&sandbox, "2020-01-04");
    sandbox.sh("rm -r parquet/.avdaq/sync").ok();
    sandbox.sh("avdaq sync --to ./copy/").exits(1, &["its disk is mounted"]);
    assert_eq!(sandbox.sh("ls -A copy").ok(), "");
}

#[test]
fn the_archive_is_no_copy_of_itself_by_any_path() {
    let sandbox = with_three_days();
    sandbox.sh("ln -s parquet link; ln -s parquet/asset001 inner").ok();
    for place in ["parquet", ".", "link", "link/new", "inner/..", "new/../parquet", "/"] {
        for command in ["sync --to", "prune --older-than 1d --copy"] {
            sandbox.sh(&format!("avdaq {command} {place}")).exits(2, &["the archive itself"]);
        }
    }
    sandbox.sh(&format!("{SYNC} && rm -r copy/asset001 && ln -s ../parquet/asset001 copy")).ok();
    sandbox.sh("avdaq prune --older-than 1d --copy copy").exits(1, &["the archive itself"]);
    assert_eq!(sandbox.glob("parquet/**/*.parquet").len(), 12);
}

#[test]
fn boxes_share_a_copy_but_not_a_channel() {
    let sandbox = with_three_days();
    let other = "--start 2020-01-01 --duration 1m --seed 7";
    sandbox.sh(&format!("{STREAM} {other} --asset 2 | avdaq archive second")).ok();
    sandbox.sh(&format!("{SYNC} & {SYNC} second && wait $!")).ok();
    sandbox.sh(&format!("{STREAM} {other} | avdaq archive second")).ok();
    sandbox.sh(&format!("{SYNC} second")).exits(3, &["another box", "asset001/ch08"]);
    sandbox.sh("cmp <(avdaq export) <(avdaq export copy --asset 1)").ok();

    record(&sandbox, "2020-01-04");
    sandbox.sh(&format!("mv parquet moved && {SYNC} moved")).ok();
}

#[test]
fn a_box_whose_clone_was_quicker_sends_no_more_of_the_same_day() {
    let sandbox = with_three_days();
    sandbox.sh(&format!("{SYNC} && cp -r parquet clone")).ok();
    let later = "--start 2020-01-03T01:00 --duration 1m";
    sandbox.sh(&format!("{STREAM} {later} --seed 7 | avdaq archive clone && {SYNC} clone")).ok();
    sandbox.sh(&format!("{STREAM} {later} | avdaq archive")).ok();
    sandbox.sh(SYNC).exits(3, &["another box"]);
    sandbox.sh("cmp <(avdaq export clone) <(avdaq export copy)").ok();
}

#[test]
fn links_to_the_box_s_parts_are_no_copy() {
    let sandbox = with_three_days();
    sandbox.sh("mkdir copy && cp -rs $PWD/parquet/asset001 copy").ok();
    for command in [SYNC, "avdaq prune --older-than 1d --copy copy"] {
        sandbox.sh(command).exits(1, &["the archive itself"]);
    }
    assert_eq!(sandbox.glob("parquet/**/*.parquet").len(), 12);
}

#[test]
fn another_machine_is_not_taken_for_a_folder() {
    let sandbox = with_three_days();
    for place in ["me@uni.example:/data", "uni:data", "s3:/lab/roads"] {
        sandbox.sh(&format!("avdaq sync --to {place}")).exits(2, &["HOST:PATH"]);
    }
    sandbox.sh("avdaq sync --to ./uni:data").exits(0, &["began a new copy"]);
}

#[test]
fn a_part_above_the_limit_holds_up_no_other() {
    let sandbox = with_three_days();
    let fast = "avdaq stream --device sim --channels 8 --start 2019-12-31 --duration 1m";
    sandbox.sh(&format!("{fast} | avdaq archive")).ok();
    let finished = sandbox.sh(&format!("{SYNC} --channels 8 --max-bytes 50kB"));
    finished.exits(3, &["more than a run may send", "sent 6 parts"]);
}

#[test]
fn a_correction_that_is_lost_with_a_damaged_part_is_named() {
    let sandbox = with_three_days();
    let calibration = r#"'{"type":"linear","a":2.5,"b":0}'"#;
    let correct = format!("avdaq recalibrate copy --channels 8 --calibration {calibration}");
    sandbox.sh(&format!("{SYNC} && {correct}")).ok();
    damage(&sandbox, &sandbox.glob("copy/**/*.parquet")[0]);
    sandbox.sh(&format!("{SYNC} --check")).exits(3, &["damaged"]);
    sandbox.sh(SYNC).exits(3, &["correct it to", "2.5"]);
}
