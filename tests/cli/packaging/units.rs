//! The systemd units.

use super::*;
use crate::support::{Running, assert_archive_has_all, wait_until};

const UNITS: [&str; 4] = ["stream", "archive", "serve", "pipe"];
const ARCHIVE: &str = "var/lib/avdaq/parquet";

/// Runs a unit's command line in its environment. For the words in ours, bash does as systemd.
fn start(sandbox: &Sandbox, name: &str) -> Running {
    let unit = relocated(sandbox, &format!("systemd/avdaq-{name}.service"));
    assert!(unit.contains("\nKillSignal=SIGINT\n"));
    let steps = unit.lines().filter_map(|line| match line.split_once('=')? {
        ("Environment", assignment) => Some(assignment.to_owned()),
        ("EnvironmentFile", path) => Some(format!(". {path}")),
        ("ExecStart", command) => Some(format!("exec {}", command.replace("$$", "$"))),
        _ => None,
    });
    sandbox.spawn(&format!("set -a; {}", steps.collect::<Vec<_>>().join("; ")))
}

fn wait_for_open_windows(sandbox: &Sandbox) {
    let pattern = format!("{ARCHIVE}/asset1001/*/*/*.inprogress");
    wait_until("every channel is being recorded", || sandbox.glob(&pattern).len() == 4);
}

#[test]
fn systemd_accepts_the_units_and_finds_them_hardened() {
    let sandbox = Sandbox::new();
    let units = UNITS.map(|name| format!("'{PROJECT}/packaging/systemd/avdaq-{name}.service'"));
    // A misspelled setting is only a warning.
    let said = sandbox.sh(&format!("systemd-analyze verify {} 2>&1", units.join(" "))).ok();
    assert!(!said.contains("avdaq"), "{said}");
    let security = "systemd-analyze security --offline=true --threshold=25";
    sandbox.sh(&format!("{security} {} >&2", units.join(" "))).ok();
}

#[test]
fn the_three_services_record_and_serve_though_the_server_comes_up_last() {
    let mut server = NatsServer::stopped("");
    let sandbox = installed(&server);
    let [stream, archive, serve] = ["stream", "archive", "serve"].map(|name| start(&sandbox, name));
    for service in [&stream, &archive, &serve] {
        service.wait_for_stderr("cannot connect");
    }
    server.resume();
    wait_for_open_windows(&sandbox);
    let log = stream.interrupt();
    archive.interrupt();
    assert_eq!(sandbox.glob("var/lib/avdaq/spool/*/lock").len(), 1);

    let source = format!("--config etc/avdaq/config.json {}", server.flags());
    sandbox.sh(&format!("avdaq archive {ARCHIVE} --flush {source}")).ok();
    assert_archive_has_all(&sandbox, ARCHIVE, &log);
    serve.wait_for_stderr("serving");
    sandbox.sh(&format!("avdaq export {source} | cmp - <(avdaq export {ARCHIVE})")).ok();
    serve.interrupt();
}

#[test]
fn stopping_the_pipe_service_stores_every_read() {
    let sandbox = installed(&NatsServer::stopped(""));
    let pipe = start(&sandbox, "pipe");
    wait_for_open_windows(&sandbox);
    assert_archive_has_all(&sandbox, ARCHIVE, &pipe.interrupt());
}

#[test]
fn the_pipe_service_fails_if_its_first_command_does() {
    let sandbox = installed(&NatsServer::stopped(""));
    sandbox.write("etc/avdaq/config.json", "{");
    start(&sandbox, "pipe").wait().exits(1, &["config.json"]);
}
