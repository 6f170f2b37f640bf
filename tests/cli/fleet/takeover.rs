//! A box that avena-rs has set up: its variables, its stream and its consumers.

use avdaq::internal::archive::encode_scan;
use avdaq::internal::model::Scan;
use serde_json::Value;

use super::*;
use crate::stream::messages::stream_info;
use crate::support::nats::NatsServer;

const CONSUMER: &str = "labjacks.archiver-b1-labjack-lj2-0-current";
const ONE_READ: &str = "avdaq stream --nats --device sim --duration 0";

fn create_stream(server: &NatsServer, subjects: &[&str]) -> Value {
    let config = json!({
        "name": "labjacks", "subjects": subjects, "description": "theirs", "deny_purge": true,
        "max_bytes": 50_000_000, "max_age": 86_400e9 as u64, "duplicate_window": 7e9 as u64,
    });
    server.api("STREAM.CREATE.labjacks", config)["config"].take()
}

#[test]
fn the_variables_alone_run_the_box_and_its_stream_and_consumers_stay_as_they_were() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::with_config("jetstream { domain: box }"));
    server.put_config(KEY, &document("theirs"));
    create_stream(&server, &["status.>", "avenars.a7.b1.lj2.live.*"]);
    let durable = json!({
        "durable_name": CONSUMER.split_once('.').unwrap().1, "ack_policy": "explicit",
        "filter_subject": "avenars.a7.b1.lj2.live.ch00",
    });
    let request = json!({"stream_name": "labjacks", "config": durable});
    let consumer = server.api(&format!("CONSUMER.DURABLE.CREATE.{CONSUMER}"), request);
    let stream = stream_info(&server);

    let environment = format!(
        "NATS_SERVERS={} JS_DOMAIN=box NATS_CREDS_FILE= CFG_BUCKET=avenabox CFG_KEY={KEY} \
         STREAM_MAX_BYTES=50000000 ARCHIVER_STATE_DIR=state EXPORT_BOX_ID=other",
        server.url()
    );
    let recording = Recording::start(&sandbox, &environment, "");
    recording.wait_for_a_window();
    assert!(!recording.finish()[0].contains("updated the stream"));
    assert_eq!(sandbox.glob("state/labjacks/avenars.a7.b1.lj2.live.ch0[01].json").len(), 2);

    let stream_now = stream_info(&server);
    assert_eq!(stream_now["config"], stream["config"]);
    assert_eq!(stream_now["state"]["consumer_count"], 1);
    let consumer_now = server.api(&format!("CONSUMER.INFO.{CONSUMER}"), Value::Null);
    for field in ["created", "config", "delivered", "ack_floor"] {
        assert!(consumer[field] == consumer_now[field] && !consumer[field].is_null(), "{field}");
    }
}

#[test]
fn a_stream_gains_a_missing_subject_and_a_stated_limit_and_keeps_the_rest() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::start());
    let mut expected = create_stream(&server, &["status.>"]);
    let record = format!("{ONE_READ} --server {} {NAMES}", server.url());
    sandbox.sh(&record).ok();
    expected["subjects"] = json!(["status.>", "avenars.a7.b1.lj2.live.*"]);
    assert_eq!(stream_info(&server)["config"], expected);

    sandbox.sh(&format!("STREAM_MAX_BYTES=60000000 {record}")).ok();
    expected["max_bytes"] = 60_000_000.into();
    assert_eq!(stream_info(&server)["config"], expected);
}

#[test]
fn the_guides_check_passes_only_beside_a_build_that_can_share_a_server() {
    let guide = include_str!("../../../docs/guide/from-avena-rs.md");
    let check = guide.lines().find(|line| line.contains("timeout 20 avdaq tail")).unwrap();
    let scan = Scan { first: 1, interval: 1, rate_hz: 1e9, sequence: 0, values: vec![1.0; 10] };
    for (subject, document, passes) in [
        ("avenars.a7.b1.lj2.live.ch00", document("theirs"), true),
        ("avenars.v1.b1.lj2.ch00", document("theirs"), false),
        ("lab.001.data.ch00", json!({"nats_subject": "lab"}).to_string(), false),
    ] {
        let (sandbox, server) = (Sandbox::new(), NatsServer::start());
        server.put_config(KEY, &document);
        create_stream(&server, &[subject]);
        let check = if passes { check.into() } else { check.replace("timeout 20", "timeout 2") };
        let variables = format!("export NATS_SERVERS={} CFG_KEY={KEY}", server.url());
        let running = sandbox.spawn(&format!("{variables}; {check}; echo exit $?"));
        wait_until("the check ends", || {
            server.publish(subject, Default::default(), encode_scan(&scan));
            running.stdout().contains("exit")
        });
        assert_eq!(running.stdout().contains("exit 0"), passes, "{subject}");
    }
}

#[test]
fn serve_takes_its_names_from_the_exporters_variables() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::start());
    sandbox.write("data/empty", "");
    let common = "PARQUET_DIR=data NATS_SUBJECT=lab SITE_ID='A 7' BOX_ID=b1 SOURCE_ID=lj2";
    for (variable, name) in [("EXPORT_BOX_ID=", "b1"), ("EXPORT_BOX_ID=b2", "b2")] {
        let serve = sandbox.spawn(&format!("{common} {variable} avdaq serve {}", server.flags()));
        serve.wait_for_stderr(&format!("serving data on lab.a-7.{name}.lj2.export.request"));
    }
}

#[test]
fn the_mirror_takes_its_variables_and_their_fallbacks() {
    let centre = NatsServer::with_config("jetstream { domain: hub }");
    centre.put_config(KEY, &document("same-key"));
    centre.put_config("template", &document("other-key"));
    let url = centre.url();
    for (variables, calibration) in [
        (format!("CFG_NATS_SERVERS={url} CFG_JS_DOMAIN=hub"), "same-key"),
        (
            format!(
                "CFG_NATS_SERVERS=http://unused CFG_JS_DOMAIN=unused CFG_BUCKET=local \
                 CENTRAL_NATS_SERVERS={url} CENTRAL_JS_DOMAIN=hub CENTRAL_CFG_BUCKET=avenabox \
                 CENTRAL_CFG_KEY=template"
            ),
            "other-key",
        ),
    ] {
        let (sandbox, local) = (Sandbox::new(), NatsServer::start());
        let variables = format!("export NATS_SERVERS={} CFG_KEY={KEY} {variables}", local.url());
        let job = format!("{ONE_READ} --wait && avdaq archive --nats --flush && avdaq export");
        let csv = sandbox.sh(&format!("{variables}; {job}")).ok();
        assert!(csv.lines().nth(1).unwrap().ends_with(calibration), "{csv}");
    }
}
