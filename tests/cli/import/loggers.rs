//! Files in the layouts of real loggers, and configs as people type them.

use super::archived;
use crate::support::{Sandbox, json_lines};

const INPUTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/inputs");
const NOON: &str = "--start 2026-09-23T12:00:00Z";

fn import(file_and_flags: &str) -> String {
    format!("avdaq import '{INPUTS}'/{} | avdaq archive", file_and_flags.replace("$S", NOON))
}

/// 0.125 and 0.25 on the first channel, 1.5 and -1.25 on a second, at noon and at second `later`.
fn usual(channels: &[u8], later: &str) -> Vec<String> {
    let values = channels.iter().zip([["0.125", "0.25"], ["1.5", "-1.25"]]);
    let rows = values.flat_map(|(channel, values)| {
        let row = move |(second, value)| {
            format!("asset001/ch{channel:02} 2026-09-23T12:00:{second}Z {value}")
        };
        ["00", later].into_iter().zip(values).map(row)
    });
    rows.collect()
}

#[test]
fn each_layout_gives_its_samples() {
    for (arguments, channels, later) in [
        ("zone-utc-minus-7.csv --tz UTC-7", &[0][..], "00.5"),
        ("subscriber.csv --channels 8", &[8], "00.5"),
        ("ljlog-no-header-2026.dat --channels 0,1 --time-unit s1904", &[0, 1], "00.5"),
        ("toa5-mixed-units.dat --column Gauge=0", &[0], "00.5"),
        ("toa5-header-repeated.dat --channels 0", &[0], "00.5"),
        ("lvm-no-x-column.lvm $S --rate 2 --column North=0 --column South=1", &[0, 1], "00.5"),
        ("scope-sequence.csv $S --rate 2 --column CH1=1 --column CH2=2", &[1, 2], "00.5"),
        ("spaces.txt $S --channels 0,1", &[0, 1], "00.5"),
        ("elapsed-hh-mm-ss.csv $S --channels 0", &[0], "01"),
        ("two-digit-year.csv --channels 0 --date-order mdy", &[0], "01"),
        ("javascript-date.csv", &[0, 1], "01"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.sh(&import(arguments)).ok();
        assert_eq!(archived(&sandbox), usual(channels, later), "{arguments}");
    }
}

#[test]
fn settings_can_stand_beside_the_data() {
    let sandbox = Sandbox::new();
    sandbox.sh(&import("scope-settings-beside.csv $S --time-column 4 --column 5=1")).ok();
    let third = "asset001/ch01 2026-09-23T12:00:01Z 0.375".to_owned();
    assert_eq!(archived(&sandbox), [usual(&[1], "00.5"), vec![third]].concat());
}

#[test]
fn what_used_to_be_misread_is_refused_or_named() {
    for (arguments, code, causes, stored) in [
        ("last-line-cut.csv -q", 0, &["line 4", "no line end"][..], 3),
        ("clock-set-midway.csv $S", 3, &["line 4", "skipped"], 2),
        ("unit-after-comma.csv --channels 0,1", 1, &["not in volts", "--unit"], 0),
        ("ljlog-no-header-2013.dat --channels 0,1", 1, &["--time-unit s1904"], 0),
        ("no-time-column.csv $S --channels 0", 1, &["--rate", "--time-column"], 0),
    ] {
        let sandbox = Sandbox::new();
        sandbox.sh(&import(arguments)).exits(code, causes);
        assert_eq!(archived(&sandbox).len(), stored, "{arguments}");
    }
}

#[test]
fn a_stated_unit_is_stored_with_unchanged_values() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.csv",
        "Time (-),DMS (um\\m)\n2026-09-23 12:00:00,0.125\n2026-09-23 12:00:00.5,0.25\n",
    );
    let imported = sandbox.sh("avdaq import -q a.csv --channels 0 --unit µm/m | avdaq archive -q");
    assert_eq!((imported.stderr.clone(), imported.ok()), Default::default());
    assert_eq!(archived(&sandbox), usual(&[0], "00.5"));
    assert_eq!(json_lines(&sandbox.sh("avdaq ls --json").ok())[0]["unit"], "µm/m");
}

#[test]
fn typos_in_a_config_are_named_and_a_profile_is_refused() {
    let stream = |file| {
        let source = format!("--device sim --config '{INPUTS}/{file}'");
        Sandbox::new().sh(&format!("avdaq stream -q {source} {NOON} --duration 1s > frames"))
    };
    stream("box-profile.json").exits(1, &["box profile, not a config document"]);
    let typos = stream("config-typos.json");
    assert_eq!(typos.stderr.lines().count(), 4, "{}", typos.stderr);
    typos.exits(
        0,
        &[
            "sensor_settings.sample_rate is an unknown key",
            "nearest known key is calibrations",
            "sensor_settings.calibrations.9.units is an unknown key",
            "channel 9, which is not enabled",
        ],
    );
}

#[test]
fn a_selection_takes_its_zone_from_the_environment_and_a_duration() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("export AVDAQ_TZ=UTC-7; {}", import("zone-utc-minus-7.csv"))).ok();
    for zone in ["AVDAQ_TZ=GMT+2", "TZ=Europe/Berlin AVDAQ_TZ=local"] {
        let export =
            format!("{zone} avdaq export --wide --start '2026-09-23 14:00' --duration 500ms");
        assert_eq!(sandbox.sh(&export).ok(), "timestamp,ch00\n2026-09-23T14:00:00+02:00,0.125\n");
    }
    sandbox.sh("avdaq export --duration 1s").exits(2, &["--start"]);
}
