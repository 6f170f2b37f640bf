//! Upkeep beside a program that is recording today, and takes no lock.

use jiff::Timestamp;

use super::*;
use crate::support::json_lines;

/// Two copies of `seconds` from midnight on, and the writer's open part, still empty. Returns
/// the folder too.
fn recording_today(seconds: i64) -> (Sandbox, String) {
    let (sandbox, now) = (Sandbox::new(), Timestamp::now());
    let folder = format!("parquet/asset001/{}/ch08", now.strftime("%F"));
    let midnight = now.as_second() / 86_400 * 86_400 - NOON;
    for number in [1, 2] {
        let path = format!("{folder}/part-000{number}.parquet");
        sandbox.write(&path, legacy(midnight..midnight + seconds, 2));
    }
    sandbox.write(&format!("{folder}/part-0003.parquet"), "");
    (sandbox, folder)
}

fn last_written(sandbox: &Sandbox, folder: &str, minutes_ago: u32) {
    sandbox.sh(&format!("touch -d '{minutes_ago} minutes ago' {folder}/*")).ok();
}

#[test]
fn nothing_changes_while_it_is_writing() {
    let (sandbox, folder) = recording_today(10);
    last_written(&sandbox, &folder, 9);
    let before = sandbox.files();
    let why = ["another program is writing here"];
    for command in ["dedupe --rotate-secs 1", "recompress", "quarantine-repair --delete"] {
        sandbox.sh(&format!("avdaq {command}")).exits(0, &why);
        assert_eq!(sandbox.sh(&format!("avdaq {command} --quiet")).stderr, "");
    }
    sandbox.sh(RECALIBRATE.replace("recalibrate", "avdaq recalibrate").as_str()).exits(3, &why);
    assert_eq!(sandbox.files(), before);
    assert!(sandbox.sh("avdaq verify").ok().contains("another program seems to be writing it"));
}

#[test]
fn it_is_gone_after_two_of_its_windows_and_ten_minutes_at_least() {
    for (window, minutes_ago, is_gone) in [(10, 11, true), (900, 29, false), (900, 31, true)] {
        let (sandbox, folder) = recording_today(window);
        last_written(&sandbox, &folder, minutes_ago);
        let report = json_lines(&sandbox.sh("avdaq quarantine-repair --delete --json").ok());
        assert_eq!(report.iter().all(|line| line["kind"] != "busy"), is_gone);
        assert_eq!(!sandbox.path(format!("{folder}/part-0003.parquet")).exists(), is_gone);
    }
}

#[test]
fn its_in_progress_file_counts_and_our_own_does_not() {
    let sandbox = Sandbox::new();
    let recorder = sandbox.spawn("avdaq stream --device sim --channels 8 | avdaq archive");
    wait_until("a part is begun", || !sandbox.glob("parquet/*/*/*/*.inprogress").is_empty());
    let is_busy = || sandbox.sh("avdaq dedupe --json").ok().contains("busy");
    wait_until("dedupe goes ahead", || !is_busy());
    let ours = sandbox.glob("parquet/*/*/*/*.inprogress").remove(0);
    sandbox.write(&ours.replace("part-0", "part-9"), "");
    assert!(is_busy());
    recorder.interrupt();
}
