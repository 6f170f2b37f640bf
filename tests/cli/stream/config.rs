//! `stream --config-key`

use rustix::process::Signal;
use serde_json::{Value, json};

use super::messages::{count, messages, published, wait_for_more};
use super::runs;
use crate::support::nats::NatsServer;
use crate::support::{Running, Sandbox, json_lines, wait_until};

const KEY: &str = "a7.b1.lj2.config";

fn document(rate: u32, gain: u32, on: bool) -> String {
    let settings = json!({"channels_enabled": [8], "scan_rate_hz": rate, "labjack_on_off": on,
        "calibrations": {"8": {"type": "linear", "a": gain, "b": 0}}});
    json!({"site_id": "a7", "box_id": "b1", "source_id": "lj2", "sensor_settings": settings})
        .to_string()
}

fn record(sandbox: &Sandbox, server: &NatsServer, flags: &str) -> Running {
    sandbox
        .spawn(&format!("CFG_KEY={KEY} exec avdaq stream --device sim {} {flags}", server.flags()))
}

#[test]
fn each_change_does_only_what_it_must() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::start());
    server.put_config(KEY, &document(2000, 1, true));
    let running = record(&sandbox, &server, "");
    wait_for_more(&server, 2);
    for (document, said) in [
        (document(2000, 2, true), "only calibrations differ"),
        ("{\"rotate_secs\": ".into(), "does not parse"),
        (document(900_000, 3, true), "cannot scan at 900000 Hz"),
        (document(4000, 4, true), "sampling restarts"),
    ] {
        server.put_config(KEY, &document);
        running.wait_for_stderr(said);
        wait_for_more(&server, 20);
    }
    server.put_config(KEY, &document(4000, 5, false));
    running.wait_for_stderr("sampling is off");
    running.wait_for_stderr("the device is closed");
    server.put_config(KEY, &document(4000, 6, true).replace("lj2", "lj3"));
    wait_until("lj3 is sampled", || messages(&server).last().unwrap().subject.contains("lj3"));
    running.signal(Signal::TERM);
    running.wait().ok();

    let all = messages(&server);
    let mut states: Vec<_> =
        all.iter().map(|m| (m.scan.rate_hz, m.label.calibration.apply(1.0))).collect();
    states.dedup();
    assert_eq!(states, [(2000.0, 1.0), (2000.0, 2.0), (4000.0, 4.0), (4000.0, 6.0)]);
    assert_eq!(runs(&published(&server, 8)).len(), 3);
}

#[test]
fn at_boot_it_records_under_the_last_good_config_until_the_server_is_up() {
    let (sandbox, mut server) = (Sandbox::new(), NatsServer::start());
    server.put_config(KEY, &document(2000, 1, true));
    record(&sandbox, &server, "--duration 0 --rate 3000").wait().ok();
    server.put_config(KEY, &document(2000, 2, true));
    server.stop();

    record(&sandbox, &server, "").wait().exits(1, &["cannot connect"]);
    let running = record(&sandbox, &server, "--wait");
    let segments = || sandbox.glob(".local/state/avdaq/spool/a7.b1.lj2/*.spool").len();
    wait_until("it records", || segments() == 2);
    server.resume();
    running.wait_for_stderr("only calibrations differ");
    running.signal(Signal::INT);
    running.wait().ok();
    let at_boot = &messages(&server)[1];
    assert_eq!((at_boot.scan.rate_hz, at_boot.label.calibration.apply(1.0)), (2000.0, 1.0));
}

fn with_channels(gain: u32, channels: Value) -> String {
    let mut document: Value = document(2000, gain, true).parse().unwrap();
    document["sensor_settings"]["channels"] = channels;
    document.to_string()
}

fn bridge() -> Value {
    json!({"8": {"name": "SG-1", "range": 1, "differential": true}})
}

/// The gain that each stretch of messages has, and whether its input was the bridge.
fn wirings(server: &NatsServer) -> Vec<(f64, bool)> {
    let labels = messages(server).into_iter().map(|message| message.label);
    let mut all: Vec<_> = labels
        .map(|it| (it.calibration.apply(1.0), it.sensor.differential && it.sensor.range.is_some()))
        .collect();
    all.dedup();
    all
}

#[test]
fn the_wiring_outlasts_documents_that_omit_it_until_one_clears_it() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::start());
    let source = format!("--config-key {KEY} {}", server.flags());
    server.put_config(KEY, &with_channels(1, bridge()));
    let running = record(&sandbox, &server, "");
    wait_for_more(&server, 2);
    server.put_config(KEY, &document(2000, 2, true));
    running.wait_for_stderr("does not mention channels; keeping");
    running.wait_for_stderr("sensor_settings.calibrations.8.a changes from 1.0 to 2.0");
    wait_until("it is in force", || wirings(&server).len() == 2);
    assert!(!running.interrupt().contains("sampling restarts"));

    // From here on only the spool knows the wiring.
    server.api("STREAM.PURGE.KV_avenabox", Value::Null);
    server.put_config(KEY, &document(2000, 3, true));
    let running = record(&sandbox, &server, "");
    running.wait_for_stderr("does not mention channels; keeping");
    wait_until("it records again", || wirings(&server).len() == 3);
    let rows = json_lines(&sandbox.sh(&format!("avdaq config check --json {source}")).ok());
    assert_eq!(rows[0]["negative_channel"], 9);
    sandbox.sh(&format!("avdaq archive --flush {source}")).ok();
    sandbox.sh(r#"grep -r '"differential":true' parquet/asset001"#).ok();
    let serve = sandbox.spawn(&format!("avdaq serve {source}"));
    serve.wait_for_stderr("serving");
    let status = sandbox.sh(&format!("avdaq status {source}")).stdout;
    assert!(status.contains("SG-1") && !status.contains("not in force"), "{status}");

    server.put_config(KEY, &with_channels(4, json!({})));
    running.wait_for_stderr("sensor_settings.channels.8.differential changes from true to null");
    wait_until("it is cleared", || wirings(&server).len() == 4);
    running.interrupt();
    assert_eq!(wirings(&server), [(1.0, true), (2.0, true), (3.0, true), (4.0, false)]);
}

#[test]
fn a_wiring_that_was_refused_is_not_kept_by_documents_that_omit_it() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::start());
    server.put_config(KEY, &with_channels(1, bridge()));
    let running = record(&sandbox, &server, "--model t7");
    wait_for_more(&server, 2);
    server.put_config(KEY, &with_channels(1, json!({"8": {"range": 3}})));
    running.wait_for_stderr("has no range of 3 V");
    server.put_config(KEY, &document(2000, 1, false));
    running.wait_for_stderr("sampling is off");
    server.put_config(KEY, &document(2000, 2, true));
    wait_until("it records again", || wirings(&server).len() == 2);
    running.interrupt();
    assert_eq!(wirings(&server), [(1.0, true), (2.0, true)]);
}

#[test]
fn a_box_that_never_saw_the_wiring_finds_it_in_the_history() {
    for is_mirrored in [false, true] {
        let (sandbox, local, centre) = (Sandbox::new(), NatsServer::start(), NatsServer::start());
        let holder = if is_mirrored { &centre } else { &local };
        holder.put_config(KEY, &with_channels(1, bridge()));
        holder.put_config(KEY, &document(2000, 2, true));
        let mirror = if is_mirrored { centre.url() } else { String::new() };
        let stream = format!("avdaq stream --device sim --duration 0 {}", local.flags());
        let finished = sandbox.sh(&format!("CFG_KEY={KEY} CENTRAL_NATS_SERVERS={mirror} {stream}"));
        finished.exits(0, &["does not mention channels"]);
        assert_eq!(wirings(&local), [(2.0, true)]);
    }
}

#[test]
fn a_missing_key_is_an_error_unless_told_to_wait() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::start());
    server.put_config("another", &document(2000, 1, true));
    record(&sandbox, &server, "").wait().exits(1, &[KEY]);
    let stopped = record(&sandbox, &server, "--wait");
    stopped.wait_for_stderr("still trying");
    stopped.signal(Signal::INT);
    stopped.wait().ok();

    let running = record(&sandbox, &server, "--wait --duration 0");
    running.wait_for_stderr("still trying");
    server.put_config(KEY, &document(2000, 1, true));
    running.wait().ok();
    assert_eq!(count(&server), 1);
}
