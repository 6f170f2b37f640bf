//! The systemd units.

use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use super::*;
use crate::support::{Running, assert_archive_has_all, wait_until};

const ARCHIVE: &str = "var/lib/avdaq/parquet";

/// Runs a unit's command line in its environment. For the words in ours, bash does as systemd.
fn start(sandbox: &Sandbox, name: &str) -> Running {
    let unit = relocated(sandbox, &format!("systemd/avdaq-{name}.service"));
    assert!(unit.contains("\nKillSignal=SIGINT\n") || unit.contains("\nType=oneshot\n"));
    let steps = unit.lines().filter_map(|line| match line.split_once('=')? {
        ("Environment", assignment) => Some(assignment.to_owned()),
        ("EnvironmentFile", path) => Some(format!(". {path}")),
        ("ExecCondition", command) => Some(format!("{} || exit 0", command.replace("$$", "$"))),
        ("ExecStartPre", command) if command.starts_with("-+") => Some(command[2..].to_owned()),
        ("ExecStartPre", command) => Some(format!("{} || exit", command.trim_start_matches('+'))),
        ("ExecStart", command) if command.starts_with('-') => Some(command[1..].to_owned()),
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
    sandbox.sh(&format!("cp -r '{PROJECT}/packaging/systemd' .")).ok();
    // `verify` looks for each program.
    let in_checkout = format!("s|/usr/libexec/avdaq|{PROJECT}/packaging|");
    sandbox.sh(&format!("sed -i '{in_checkout}' systemd/*.service")).ok();
    let said = sandbox.sh("systemd-analyze verify systemd/*.{service,timer} 2>&1").ok();
    assert!(!said.contains("avdaq"), "{said}");
    sandbox.sh("systemd-analyze security --offline=true --threshold=25 systemd/*.service >&2").ok();
}

#[test]
fn whatever_may_write_asks_for_its_disk_and_no_service_gives_up_on_it() {
    let sandbox = Sandbox::new();
    let units = glob::glob(&format!("{PROJECT}/packaging/systemd/*.service")).unwrap().flatten();
    let mut writers = Vec::new();
    for name in units.map(|path| path.file_name().unwrap().display().to_string()) {
        let unit = relocated(&sandbox, &format!("systemd/{name}"));
        let has = |start: &str| unit.lines().any(|line| line.starts_with(start));
        if has("StateDirectory=avdaq/metrics") || !has("StateDirectory=") && !has("ReadWritePaths=")
        {
            continue;
        }
        assert!(unit.contains("/mount-disks ${"), "{name}");
        let gives_up = has("StateDirectory=") || has("RequiresMountsFor=");
        assert!(has("Type=oneshot") || !gives_up, "{name}");
        writers.push(name);
    }
    assert_eq!(writers.len(), 7, "{writers:?}");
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

#[test]
fn the_jobs_of_the_timers_store_tidy_and_report() {
    let server = NatsServer::start();
    let sandbox = installed(&server);
    let begin = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(2);
    let stream =
        format!("avdaq stream --nats $AVDAQ_SOURCE $AVDAQ_STREAM --rate 1 --start {begin}");
    sandbox.sh(&format!("set -a; . {SETTINGS}; {stream} --duration 113m")).ok();
    for job in ["store", "gaps", "upkeep"] {
        let finished = start(&sandbox, job).wait();
        assert_eq!((finished.stderr.clone(), finished.ok()), Default::default(), "{job}");
    }
    sandbox.sh("mkdir var/lib/avdaq/metrics").ok();
    assert!(matches!(start(&sandbox, "status").wait().status.code(), Some(0 | 3)));
    let gauges = String::from_utf8(sandbox.read("var/lib/avdaq/metrics/avdaq.prom")).unwrap();
    assert!(gauges.contains(r#"channel="9",name="SG-1",state="ok"} 1"#), "{gauges}");
}

#[test]
fn the_upkeep_of_a_new_box_has_nothing_to_say() {
    let sandbox = installed(&NatsServer::stopped(""));
    let finished = start(&sandbox, "upkeep").wait();
    assert_eq!((finished.stderr.clone(), finished.ok()), Default::default());
}

#[test]
fn the_sync_job_sends_and_frees_old_days_once_a_copy_is_named() {
    let sandbox = installed(&NatsServer::stopped(""));
    assert_an_old_day_moves_to_the_copy(&sandbox, || {
        let finished = start(&sandbox, "sync").wait();
        assert_eq!((finished.stderr.clone(), finished.ok()), Default::default());
    });
    sandbox.sh("rm -r copy").ok();
    start(&sandbox, "sync").wait().exits(1, &["mounted"]);
}

#[test]
fn each_service_feeds_the_watchdog_while_it_waits_for_its_server() {
    let sandbox = installed(&NatsServer::stopped(""));
    sandbox.sh(&format!("echo NOTIFY_SOCKET=$PWD/notify >> {SETTINGS}")).ok();
    for name in ["stream", "archive", "serve", "pipe"] {
        let systemd = UnixDatagram::bind(sandbox.path("notify")).unwrap();
        systemd.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
        let _service = start(&sandbox, name);
        for _ in 0..3 {
            systemd.recv(&mut [0; 64]).unwrap_or_else(|error| panic!("{name}: {error}"));
        }
        fs::remove_file(sandbox.path("notify")).unwrap();
    }
}
