//! `avdaq serve` and `avdaq export --nats`, with each other.

use rustix::process::Signal;

use crate::support::nats::NatsServer;
use crate::support::{Running, Sandbox, simulate, wait_until};

fn serving(server: &NatsServer) -> (Sandbox, Running) {
    let sandbox = Sandbox::new();
    let calibration = r#"{"id":"a,b","type":"linear","a":3,"b":1,"unit":"kPa"}"#;
    sandbox.write(
        "c.json",
        format!(r#"{{"sensor_settings":{{"calibrations":{{"9":{calibration}}}}}}}"#),
    );
    let (earlier, later) =
        (simulate("2026-09-23T23:50", "12m"), simulate("2026-09-24T00:03", "5m"));
    let streams = format!("{earlier} --asset 7; {later} --asset 7 --config c.json");
    sandbox.sh(&format!("({streams}) | avdaq archive box")).ok();
    let serve = sandbox.spawn(&format!("exec avdaq serve box --source lj2 {}", server.flags()));
    serve.wait_for_stderr("serving");
    (sandbox, serve)
}

fn fetch(server: &NatsServer) -> String {
    format!("avdaq export --source lj2 {}", server.flags())
}

#[test]
fn every_option_gives_the_bytes_of_a_local_export() {
    let server = NatsServer::start();
    let (sandbox, serve) = serving(&server);
    for flags in [
        "",
        "--channels 9 --start 2026-09-24 --time elapsed --format jsonl",
        "--wide --tz Europe/Berlin",
        "--every 250ms --wide --raw",
        "--every 1s --end 2026-09-23 --format parquet",
    ] {
        let (local, remote) = (format!("avdaq export box {flags}"), fetch(&server));
        sandbox.sh(&format!("{local} > local && {remote} {flags} | cmp - local")).ok();
    }
    serve.signal(Signal::INT);
    serve.wait().ok();
}

#[test]
fn what_the_box_lacks_or_skips_needs_attention() {
    let server = NatsServer::start();
    let (sandbox, _serve) = serving(&server);
    let fetch = fetch(&server) + " --every 1m";
    sandbox.sh(&format!("{fetch} --channels 8,3")).exits(3, &["ch03"]);
    sandbox.write("box/asset007/2026-09-23/ch08/part-0009.parquet", "");
    sandbox.sh(&fetch).exits(3, &["skipped asset007/2026-09-23/ch08/part-0009.parquet"]);
}

#[test]
fn a_channel_of_only_nan_is_named_where_it_has_no_buckets() {
    let server = NatsServer::start();
    let (sandbox, _serve) = serving(&server);
    sandbox.write("dead.csv", "time,ch03\n2026-09-24T00:00:00Z,NaN\n2026-09-24T00:00:01Z,NaN\n");
    sandbox.sh("avdaq import dead.csv --asset 7 | avdaq archive box").ok();
    let fetch = fetch(&server);
    for flags in ["--every 1m", "--every 1m --wide", "--every 1m --raw --channels 3"] {
        sandbox.sh(&format!("{fetch} {flags}")).exits(3, &["ch03 has only NaN"]);
    }
    assert!(sandbox.sh(&format!("{fetch} --channels 3")).ok().contains("ch03,NaN"));
}

#[test]
fn an_empty_range_and_a_change_of_unit_are_said_as_they_are_locally() {
    let server = NatsServer::start();
    let (sandbox, _serve) = serving(&server);
    let fetch = fetch(&server) + " --every 1h";
    let empty = format!("{fetch} --start 2026-09-24 --before 2026-09-24");
    sandbox.sh(&empty).exits(3, &["holds no samples"]);
    sandbox.sh(&fetch).exits(0, &["the unit of ch09 changes", "kPa"]);
}

#[test]
fn naming_a_box_without_nats_does_not_export_the_local_archive() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("{} | avdaq archive", simulate("2026-09-23", "1s"))).ok();
    sandbox.sh("avdaq export --site i69").exits(2, &["--site", "--nats"]);
    sandbox.sh("SITE_ID=i69 BOX_ID=mu1 SOURCE_ID=lj2 avdaq export").ok();
}

#[test]
fn a_missing_or_silent_responder_leaves_no_file() {
    let server = NatsServer::start();
    let (sandbox, serve) = serving(&server);
    let fetch = fetch(&server) + " -o x.csv";
    sandbox.sh(&format!("{fetch} --site other")).exits(1, &["no responder", "avenars.other."]);
    serve.signal(Signal::STOP);
    sandbox.sh(&format!("{fetch} --timeout 200ms")).exits(1, &["sent nothing"]);
    assert!(sandbox.glob("*x.csv").is_empty() && sandbox.glob(".avdaq*").is_empty());
}

#[test]
fn serve_outlives_its_server() {
    let mut server = NatsServer::start();
    let (sandbox, _serve) = serving(&server);
    server.restart();
    let fetch = fetch(&server) + " --every 1h";
    wait_until("it answers again", || sandbox.sh(&fetch).status.success());
}

#[test]
fn serve_answers_before_there_is_an_archive_and_does_not_create_it() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::start());
    let serve =
        sandbox.spawn(&format!("exec avdaq serve disk/box --source lj2 {}", server.flags()));
    serve.wait_for_stderr("no archive at disk/box yet");
    serve.wait_for_stderr("serving");
    sandbox.sh(&fetch(&server)).exits(1, &["no archive"]);
    let status = sandbox.sh(&format!("avdaq status --source lj2 {}", server.flags())).exits(3, &[]);
    assert!(status.contains("nothing has been recorded"), "{status}");
    assert!(!sandbox.path("disk").exists());

    sandbox.sh(&format!("{} | avdaq archive disk/box", simulate("2026-09-23", "1s"))).ok();
    assert_eq!(sandbox.sh(&fetch(&server)).ok(), sandbox.sh("avdaq export disk/box").ok());
    serve.interrupt();
}
