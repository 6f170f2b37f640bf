//! `status`

mod fleet;

use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::nats::NatsServer;
use crate::support::{Finished, Sandbox, json_lines, stand_in, wait_until};

/// The start of a command line under which the clock counts as synchronised.
static SYNCED: LazyLock<String> =
    LazyLock::new(|| format!("LD_PRELOAD='{}'", stand_in("time_service")));

fn status(sandbox: &Sandbox, flags: &str) -> Finished {
    sandbox.sh(&format!("{} avdaq status {flags}", *SYNCED))
}

/// Stores twenty samples of `channel`, which end about `age` seconds ago.
fn store(sandbox: &Sandbox, channel: u8, age: i64, volts: [&str; 2]) {
    let start = Timestamp::now() - SignedDuration::from_secs(age + 20);
    sandbox.write("volts.csv", format!("volts\n{}", format!("{}\n", volts.join("\n")).repeat(10)));
    let flags = format!("--rate 1 --start {start} --channels {channel}");
    sandbox.sh(&format!("avdaq import volts.csv {flags} | avdaq archive")).ok();
}

fn states(json: &str) -> Value {
    json_lines(json).iter().map(|line| line["state"].clone()).collect()
}

#[test]
fn each_fault_of_a_channel_is_named() {
    let sandbox = Sandbox::new();
    store(&sandbox, 0, 0, ["1", "2"]);
    let lines = json_lines(&status(&sandbox, "--json").ok());
    let figures = ["type", "rate_hz", "mean", "peak_to_peak", "unit"].map(|key| &lines[1][key]);
    assert_eq!(json!(figures), json!(["channel", 1.0, 1.5, 1.0, "V"]));
    assert!(lines[0]["days_left"].as_f64() > Some(7.0) && lines[0]["clock_synced"] == true);
    assert_eq!(status(&sandbox, "--quiet").ok(), "");

    store(&sandbox, 1, 1000, ["3.7", "3.7"]);
    store(&sandbox, 2, 0, ["NaN", "NaN"]);
    store(&sandbox, 3, 0, ["3.7", "3.7"]);
    store(&sandbox, 4, 0, ["9", "10.109"]);
    // A wrong clock has stored samples in the future too.
    store(&sandbox, 1, -200_000, ["1", "2"]);
    let expected = json!(["attention", "ok", "stale", "skipped", "stuck", "clipping"]);
    assert_eq!(states(&status(&sandbox, "--json").exits(3, &[])), expected);
    assert_eq!(states(&status(&sandbox, "--json --max-age 1h").exits(3, &[]))[2], "stuck");
}

#[test]
fn the_config_says_which_channels_must_be_recording() {
    let sandbox = Sandbox::new();
    store(&sandbox, 8, 0, ["1", "2"]);
    store(&sandbox, 9, 86_400, ["1", "2"]);
    for (enabled, expected) in [
        ("[8]", json!(["ok", "ok"])),
        ("[8, 10]", json!(["attention", "ok", "stale"])),
        ("[0, 1, 2, 3]", json!(["attention", "stale", "stale", "stale", "stale", "ok"])),
    ] {
        sandbox.write(
            "c.json",
            format!(r#"{{"sensor_settings": {{"channels_enabled": {enabled}}}}}"#),
        );
        assert_eq!(states(&status(&sandbox, "--json --config c.json").stdout), expected);
    }
}

#[test]
fn the_problems_of_a_box_are_named_and_no_lock_holds_it_up() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir parquet").ok();
    assert!(status(&sandbox, "").exits(3, &[]).contains("nothing has been recorded"));

    store(&sandbox, 8, 0, ["1", "2"]);
    let folder = sandbox.glob("parquet/*/*/ch08").pop().unwrap();
    let lock = std::fs::File::open(sandbox.path(&folder)).unwrap();
    lock.lock().unwrap();
    sandbox.write(&format!("{folder}/part-0007.parquet.corrupt.quarantined-1-0"), "PAR1");
    sandbox.write(&format!("{folder}/part-0008.parquet"), "PAR1");
    sandbox.write("clock-adrift", "");
    let shown = status(&sandbox, "").exits(3, &[]);
    for problem in
        ["quarantined files: 1;", "part-0008.parquet cannot be read", "not synchronised;"]
    {
        assert!(shown.contains(problem), "{shown}");
    }
}

#[test]
fn it_shows_the_spool_and_the_stream() {
    let (sandbox, mut server) = (Sandbox::new(), NatsServer::start());
    let nats = server.flags();
    let _stream =
        sandbox.spawn(&format!("avdaq stream --device sim --stream-max-bytes 1GB {nats}"));
    let _archive = sandbox.spawn(&format!("avdaq archive --follow {nats}"));
    let figure = |key: &str| json_lines(&status(&sandbox, "--json").stdout).first()?[key].as_u64();
    wait_until("the stream is known", || figure("stream_max_bytes") == Some(1_000_000_000));
    wait_until("the spool is delivered", || {
        figure("spool_bytes").is_some_and(|bytes| bytes < 50_000)
    });
    server.stop();
    wait_until("the spool fills", || figure("spool_bytes") > Some(100_000));
}

#[test]
fn watch_shows_a_named_differential_gauge_again_and_again() {
    let sandbox = Sandbox::new();
    let gauge = json!({"8": {"name": "SG-101", "range": 0.1, "differential": true}});
    let config = json!({"sensor_settings": {"channels_enabled": [8], "channels": gauge}});
    sandbox.write("c.json", config.to_string());
    sandbox.sh("mkdir parquet; avdaq config check --config c.json --model t7").ok();
    let device = format!("LJM_PATH='{}' STAND_IN_VOLTS=0.02", stand_in("ljm"));
    let _recording =
        sandbox.spawn(&format!("{device} avdaq stream --config c.json | avdaq archive"));
    let watch = sandbox.spawn(&format!("{} exec avdaq status --watch", *SYNCED));
    wait_until("it is shown twice", || watch.stdout().matches("SG-101  ok").count() >= 2);
    watch.interrupt();
}

#[test]
fn a_device_that_fails_again_and_again_is_a_problem() {
    let sandbox = Sandbox::new();
    let device = format!("LJM_PATH='{}' STAND_IN_VOLTS=1 STAND_IN_TOP_RATE=1000", stand_in("ljm"));
    let stream = "avdaq stream --channels 8 --retry-delay 0.1 --duration 2s";
    sandbox.sh(&format!("{device} {stream} | avdaq archive")).ok();
    let shown = status(&sandbox, "").exits(3, &[]);
    assert!(shown.contains("ch08 is interrupted again and again"), "{shown}");
}

#[test]
fn from_cron_a_stale_channel_says_that_its_samples_wait() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::start());
    let nats = server.flags();
    sandbox.sh(&format!("avdaq stream --device sim --duration 1s {nats}")).ok();
    sandbox.sh(&format!("avdaq archive {nats}")).ok();
    let shown = status(&sandbox, "").exits(3, &[]);
    assert!(shown.contains("newer samples wait on the server until"), "{shown}");
}
