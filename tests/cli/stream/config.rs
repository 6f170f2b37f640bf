//! `stream --config-key`

use rustix::process::Signal;
use serde_json::json;

use super::messages::{count, messages, published, wait_for_more};
use super::runs;
use crate::support::nats::NatsServer;
use crate::support::{Running, Sandbox, wait_until};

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
