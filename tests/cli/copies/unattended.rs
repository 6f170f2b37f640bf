//! A modem's limits, folders that are refused, and what the office is told.

use std::sync::LazyLock;

use super::*;
use crate::support::{stand_in, unprivileged, wait_until};

static CLOCK: LazyLock<String> = LazyLock::new(|| stand_in("clock"));

/// Runs a command at about noon, so many days from now.
fn on_day(sandbox: &Sandbox, day: i64, command: &str) -> Finished {
    static PAST_NOON: LazyLock<i64> =
        LazyLock::new(|| jiff::Timestamp::now().as_second() % 86_400 - 43_200);
    sandbox.write("clock-offset", (day * 86_460 - *PAST_NOON).to_string());
    sandbox.sh(&format!("LD_PRELOAD='{}' {command}", *CLOCK))
}

/// The line of the box, and its problems that speak of `sync`.
fn sync_status(sandbox: &Sandbox, day: i64, variables: &str) -> (Value, String) {
    let status =
        json_lines(&on_day(sandbox, day, &format!("{variables} avdaq status --json")).stdout);
    let problems = status[0]["problems"].as_array().unwrap().iter().map(Value::to_string);
    let of_sync = problems.filter(|problem| problem.contains("sync ")).collect();
    (status[0].clone(), of_sync)
}

#[test]
fn a_day_s_budget_holds_over_all_runs_and_the_newest_go_first() {
    let sandbox = with_three_days();
    let largest =
        sandbox.glob("parquet/**/*.parquet").iter().map(|it| sandbox.read(it).len()).max();
    let sync = format!("{SYNC} --json --newest-first --max-bytes {}/d", 2 * largest.unwrap() + 10);
    let sent = |day| summary(&on_day(&sandbox, day, &sync).ok())["files_sent"].clone();
    assert_eq!([sent(0), sent(0)], [2, 0]);
    assert_eq!(sandbox.glob("copy/*/2020-01-03/ch0[89]/15780099000*").len(), 2);
    assert_eq!(sync_status(&sandbox, 0, "").1, "");

    record(&sandbox, "2020-01-04");
    assert_eq!([sent(1), sent(1)], [2, 0]);
    record(&sandbox, "2020-01-05");
    assert_eq!(sent(1), 0);
    assert!(sync_status(&sandbox, 1, "").1.contains("backlog of sync grows"));
    on_day(&sandbox, 1, "avdaq sync --to usb").ok();
    assert_eq!(sync_status(&sandbox, 1, "").1, "");
    sandbox.sh(&format!("{SYNC} --max-bytes 5MB/h")).exits(2, &["50MB/d"]);
}

#[test]
fn a_part_that_can_never_fit_is_named_before_the_run_comes_to_it() {
    let sandbox = with_three_days();
    let fast = "avdaq stream --device sim --channels 8 --start 2020-01-04 --duration 1m";
    sandbox.sh(&format!("{fast} | avdaq archive")).ok();
    let said = ["2020-01-04/ch08/part-0001.parquet: it takes", "for later"];
    sandbox.sh(&format!("{SYNC} --max-bytes 10kB")).exits(3, &said);
}

#[test]
fn what_a_restored_copy_has_lost_is_sent_again_within_a_day() {
    let sandbox = with_three_days();
    on_day(&sandbox, 0, SYNC).ok();
    sandbox.sh("rm -r copy/*/2020-01-03 copy/*/2020-01-02/ch08/15779235*").ok();
    on_day(&sandbox, 0, SYNC).exits(0, &["sent 0 parts"]);
    on_day(&sandbox, 1, SYNC).exits(3, &["has lost 1 of the parts", "sent 5 parts"]);
    assert_copy_is_whole(&sandbox);
    assert!(sync_status(&sandbox, 1, "").1.contains("has lost"));
    assert!(!sync_status(&sandbox, 3, "").1.contains("has lost"));
    sandbox.sh("avdaq recompress --all --best copy").ok();
    on_day(&sandbox, 2, SYNC).exits(0, &["sent 0 parts"]);
}

#[test]
fn a_day_with_no_good_sync_is_a_problem_if_one_has_failed_or_is_expected() {
    let sandbox = with_three_days();
    let is_overdue =
        |day, variables| sync_status(&sandbox, day, variables).1.contains("ended well");
    assert!(!is_overdue(0, "") && is_overdue(0, "AVDAQ_COPY=copy"));
    assert_eq!(sync_status(&sandbox, 0, "").0["last_sync_age_s"], Value::Null);
    on_day(&sandbox, 0, SYNC).ok();
    assert!(!is_overdue(1, "") && is_overdue(1, "AVDAQ_COPY=copy"));

    sandbox.sh("mv copy away").ok();
    on_day(&sandbox, 0, SYNC).exits(1, &["mounted"]);
    assert!(!is_overdue(0, "") && is_overdue(1, ""));
    assert!(sync_status(&sandbox, 1, "").0["last_sync_age_s"].as_f64() > Some(86_400.0));
    let patient = on_day(&sandbox, 1, "avdaq status --max-sync-age 2d").stdout;
    assert!(patient.contains("ended well: 24h") && !patient.contains("no sync"), "{patient}");
}

#[test]
fn a_run_that_tries_nothing_ends_no_alarm() {
    let sandbox = with_three_days();
    on_day(&sandbox, 0, SYNC).ok();
    record(&sandbox, "2020-01-04");
    sandbox.sh("touch copy/asset001/2020-01-04").ok();
    let on_budget = format!("{SYNC} --max-bytes 5kB/d");
    on_day(&sandbox, 2, &on_budget).exits(3, &["2020-01-04"]);
    sandbox.sh("cd parquet/.avdaq && mv budget-* $(echo budget-* | sed 's/[0-9]*$/5000/')").ok();
    on_day(&sandbox, 2, &on_budget).ok();
    on_day(&sandbox, 2, &format!("{SYNC} --channels 3")).ok();
    assert!(sync_status(&sandbox, 2, "").1.contains("no sync has ended well"));
}

#[test]
fn a_limited_run_mends_what_a_check_has_found() {
    let sandbox = with_three_days();
    sandbox.sh(SYNC).ok();
    damage(&sandbox, &sandbox.glob("copy/**/*.parquet")[0]);
    sandbox.sh(&format!("{SYNC} --check")).exits(3, &["damaged"]);
    assert_eq!(files_sent(&sandbox, "--max-bytes 1MB"), 1);
}

#[test]
fn a_folder_that_is_refused_holds_up_no_later_day() {
    let (sync, prune) = (SYNC, "avdaq prune --older-than 1d --copy copy");
    for (obstacle, command, code, left) in [
        ("mkdir -p copy/asset001/2020-01-01/ch08; chmod 555 $_", sync, 3, "copy"),
        ("mkdir -p copy/asset001/2020-01-01/ch08; chmod 0 $_", sync, 3, "copy"),
        ("mkdir -p copy/asset001; touch copy/asset001/2020-01-01", sync, 3, "copy"),
        ("chmod 0 parquet/asset001/2020-01-01/ch08", sync, 3, "copy"),
        ("chmod 0 parquet/asset001/2020-01-01", sync, 3, "copy"),
        ("mkdir -p parquet/.avdaq/sync; chmod 555 $_", sync, 0, "copy"),
        ("avdaq sync --to copy; chmod 555 parquet/asset001/2020-01-01/ch09", prune, 3, "parquet"),
        ("avdaq sync --to copy; chmod 0 parquet/asset001/2020-01-01", prune, 3, "parquet"),
        ("avdaq sync --to copy; chmod 0 copy/asset001/2020-01-01/ch08", prune, 3, "parquet"),
    ] {
        let sandbox = with_three_days();
        let finished = sandbox.sh(&format!("{obstacle}; {} {command}", unprivileged()));
        sandbox.sh("chmod -R u+rwX .").ok();
        finished.exits(code, &[if code == 3 { "2020-01-01" } else { "Permission denied" }]);
        let later = sandbox.glob(&format!("{left}/*/2020-01-0[23]/*/*.parquet")).len();
        assert_eq!(later, if command == sync { 8 } else { 0 }, "{obstacle}");
        assert_eq!(sandbox.glob("parquet/*/2020-01-01/*/*.parquet").len(), 4, "{obstacle}");
        assert!(sandbox.glob("parquet/.avdaq/pruned/*/2020-01-01*").is_empty(), "{obstacle}");
    }
}

#[test]
fn a_day_is_freed_while_a_long_sync_goes_on() {
    let sandbox = with_three_days();
    sandbox.sh(&format!("{SYNC} --end 2020-01-01")).ok();
    let _slow = sandbox.spawn(&format!("exec {SYNC} --bwlimit 1B"));
    wait_until("it sends", || !sandbox.glob("copy/*/2020-01-02/*/*.parquet").is_empty());
    sandbox.sh(SYNC).exits(4, &[]);
    let prune = "avdaq prune --older-than 1d --copy copy";
    sandbox.sh(prune).exits(3, &["deleted asset001/2020-01-01", "2020-01-02 stays"]);
    sandbox.sh(&format!("flock parquet/asset001 {prune}")).exits(4, &[]);
}

#[test]
fn proof_from_a_folder_drops_the_page_cache_first() {
    let sandbox = with_three_days();
    let traced = "strace -f -y -e trace=fadvise64 -o calls avdaq prune --older-than 1d --copy copy";
    sandbox.sh(&format!("{SYNC} && {traced}")).ok();
    let calls = String::from_utf8(sandbox.read("calls")).unwrap();
    for part in sandbox.glob("copy/**/*.parquet") {
        assert!(calls.contains(&format!("{part}>, 0, 0, POSIX_FADV_DONTNEED")), "{part}");
    }
}
