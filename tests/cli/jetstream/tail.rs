//! `tail`

use rustix::process::Signal;

use super::*;

const HEADER: &str = "timestamp,channel,raw_value,calibrated_value,calibration_id\n";

#[test]
fn it_prints_live_messages_as_they_come_and_leaves_no_consumer() {
    let rig = Rig::new(PAST);
    let calibration = r#"{"9": {"type": "linear", "a": 2, "b": 1}}"#;
    rig.sandbox
        .write("box.json", format!(r#"{{"sensor_settings": {{"calibrations": {calibration}}}}}"#));
    rig.publish(0..1);
    let tail = |flags| {
        let script =
            format!("exec avdaq tail {} {NAMES} --config box.json {flags}", rig.server.flags());
        let tail = rig.sandbox.spawn(&script);
        wait_until("it listens", || tail.stdout() == HEADER);
        tail
    };
    let (counting, endless) = (tail("--channels 9 --count 2"), tail(""));
    wait_until("the server has both subscriptions", || {
        rig.send(9, b"rubbish".to_vec());
        [&counting, &endless].iter().all(|tail| tail.stderr().contains("not a Scan"))
    });
    rig.publish(1..2);

    let rows = "2020-01-01T00:00:01+00:00,ch09,4,9,linear\n\
                2020-01-01T00:00:01.250+00:00,ch09,5,11,linear\n";
    assert_eq!(counting.wait().exits(3, &[]), format!("{HEADER}{rows}"));
    wait_until("it has printed both reads", || endless.stdout().lines().count() == 9);
    assert_eq!(rig.consumers(), [""; 0]);
    endless.signal(Signal::INT);
    endless.wait().exits(3, &["ch09", "not a Scan"]);
    tail("--count 0").wait().ok();
}

#[test]
fn from_a_pipe_it_prints_what_export_would() {
    let sandbox = Sandbox::new();
    sandbox.sh("avdaq stream --device sim --start 2026-01-01 --duration 1s > frames").ok();
    let exported = sandbox.sh("avdaq archive < frames && avdaq export --channels 2").ok();
    assert_eq!(sandbox.sh("avdaq tail --channels 2 < frames").ok(), exported);
    assert_eq!(sandbox.sh("avdaq tail --count 0 < frames").ok(), HEADER);
    assert_eq!(sandbox.sh("avdaq tail --count 150 < frames").ok().lines().count(), 151);
    assert_eq!(sandbox.sh("avdaq tail < frames | head -1").ok(), HEADER);
    let damaged = sandbox.sh("(echo rubbish; cat frames) | avdaq tail --channels 2");
    assert_eq!(damaged.exits(3, &["stdin"]), exported);
}
