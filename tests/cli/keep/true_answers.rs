//! What `gaps`, `verify` and the readers say of archives that went wrong in the field.

use serde_json::Value;

use super::*;
use crate::support::json_lines;

fn simulate(flags: &str) -> String {
    format!("avdaq stream -q --device sim --channels 8 {flags}")
}

/// The kinds of `verify`'s findings.
#[track_caller]
fn verified(sandbox: &Sandbox, exit_code: i32) -> Vec<Value> {
    let lines = json_lines(&sandbox.sh("avdaq verify --json").exits(exit_code, &[]));
    lines.iter().filter_map(|line| line.get("kind")).cloned().collect()
}

#[test]
fn rows_in_the_folder_of_the_day_before_are_found_by_every_reader() {
    let sandbox = Sandbox::new();
    let midnight = 12 * 3600;
    sandbox.write(&part(1), legacy(midnight - 120..midnight + 180, 2));
    sandbox.write(
        "parquet/asset001/2026-09-24/ch08/part-0001.parquet",
        legacy(midnight + 180..midnight + 300, 2),
    );
    let read = |command: &str| {
        sandbox.sh(&format!("avdaq {command} --start 2026-09-24 --before 2026-09-24T00:05")).ok()
    };
    assert_eq!(read("export").lines().count() - 1, 3000);
    assert_eq!(read("export --wide").lines().count() - 1, 3000);
    assert_eq!(read("gaps --max-gap 1s"), "");
    assert_eq!(json_lines(&read("ls --json"))[0]["files"], 2);

    sandbox.sh("rm -r parquet/asset001/2026-09-24").ok();
    assert_eq!(read("export --wide").lines().count() - 1, 1800);
    assert!(read("plot").contains("ch08"));
}

#[test]
fn two_recordings_over_one_stretch_stay_visible() {
    let first = simulate("--rate 100 --start 2026-09-23T12:00 --duration 2m");
    for (rate, start) in [(100, "00.0031"), (100, "00.005"), (100, "00"), (500, "00.0003")] {
        let second = simulate(&format!(
            "--seed 5 --rate {rate} --start 2026-09-23T12:01:{start} --duration 2m"
        ));
        for record in [
            format!("{first} | avdaq archive && {second} | avdaq archive"),
            format!("({first}; {second}) | avdaq archive"),
        ] {
            let sandbox = Sandbox::new();
            sandbox.sh(&record).ok();
            for upkeep in ["true", "avdaq dedupe", "avdaq dedupe --rotate-secs 45", RECALIBRATE] {
                sandbox.sh(&upkeep.replacen("recalibrate", "avdaq recalibrate", 1)).ok();
                let mut found = json_lines(&sandbox.sh("avdaq gaps --json").exits(3, &[]));
                found.retain(|finding| finding["kind"] == "overlap");
                let seconds: f64 = found.iter().flat_map(|one| one["seconds"].as_f64()).sum();
                assert!((50.0..61.0).contains(&seconds), "`{record}; {upkeep}`: {found:?}");
                assert!(verified(&sandbox, 3).contains(&"overlap".into()), "`{record}; {upkeep}`");
            }
        }
    }
}

#[test]
fn a_long_stretch_of_nan_raises_the_alarm() {
    let with_nan = |seconds: Range<u32>| {
        let value = |second| if seconds.contains(&second) { "NaN" } else { "1.5" };
        let rows =
            (0..100).map(|second| format!("{},{}\n", NOON + i64::from(second), value(second)));
        let sandbox = Sandbox::new();
        sandbox.write("in.csv", format!("time,ch08\n{}", rows.collect::<String>()));
        sandbox.sh("avdaq import in.csv | avdaq archive").ok();
        sandbox
    };
    let sandbox = with_nan(20..80);
    sandbox.sh("avdaq gaps --max-gap 60s").ok();
    let listed =
        sandbox.sh("avdaq gaps --quiet --max-gap 59s").exits(3, &["1m with nothing but NaN"]);
    assert!(listed.contains("skipped"), "{listed}");
    // Neither the NaN nor the gap after them is that long on its own.
    with_nan(60..100).sh("avdaq gaps --max-gap 50s --before 2026-09-23T12:02").exits(3, &["NaN"]);
    with_nan(0..100).sh("avdaq gaps").exits(3, &["ch08: 0% covered; it has only skipped samples"]);
}

#[test]
fn days_of_a_wrong_clock_are_noted_and_silence_no_alarm() {
    let sandbox = Sandbox::new();
    let record = |channel: u8, day: &str| {
        let source = format!("--device sim --channels {channel} --start {day} --duration 1s");
        sandbox.sh(&format!("avdaq stream {source} | avdaq archive")).ok();
    };
    record(9, "2026-09-22");
    record(8, "2026-09-23");
    record(8, "1970-01-01");
    (1..=7).for_each(|day| record(8, &format!("2200-01-0{day}")));
    let alarm = "avdaq gaps --start 2026-09-23 --before 2026-09-23T00:00:01";
    sandbox.sh(alarm).exits(3, &["ch09: 0% covered"]);
    assert_eq!(verified(&sandbox, 0), ["wrong_clock"; 8]);
}

#[test]
fn recalibrate_names_what_it_changes() {
    let sandbox = untidy();
    sandbox.sh("cp -r parquet/asset001 parquet/asset002").ok();
    let change = |asset, verb| {
        let (old, new) =
            [3, 9].map(|a| format!(r#"{{"id":null,"type":"linear","a":{a}.0,"b":0.0}}"#)).into();
        format!("asset00{asset}/ch08: {verb} the calibration of 1 part from {old} to {new}")
    };
    let dry_run = sandbox.sh(&format!("avdaq {RECALIBRATE} --dry-run"));
    assert!(!dry_run.stderr.contains("wrote"), "{}", dry_run.stderr);
    dry_run.exits(0, &[&change(1, "would change"), &change(2, "would change")]);
    sandbox
        .sh(&format!("avdaq {RECALIBRATE}"))
        .exits(0, &[&change(1, "changed"), &change(2, "changed")]);
}
