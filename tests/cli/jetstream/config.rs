//! Where a message's asset, window and calibration come from.

use rustix::process::Signal;

use super::*;

fn document(source: &str, calibration: &str) -> String {
    let calibrations = json!({"8": {"id": calibration, "type": "linear", "a": 2, "b": 0}});
    let document = json!({
        "asset_number": 7, "site_id": "a7", "box_id": "b1", "source_id": source, "rotate_secs": 10,
        "sensor_settings": {"channels_enabled": [8], "calibrations": calibrations},
    });
    document.to_string()
}

impl Rig {
    /// The name and the rows of each of channel 8's parts.
    fn calibrations(&self) -> Vec<(String, usize)> {
        let parts =
            self.parts(8).into_iter().map(|path| Part::open(&self.sandbox.path(path)).unwrap());
        parts.map(|part| (part.calibration.name().to_owned(), part.rows)).collect()
    }

    fn by_key(&self, flags: &str) -> String {
        format!("CFG_KEY=k NATS_SERVERS={} exec avdaq archive --nats {flags}", self.server.url())
    }
}

#[test]
fn a_header_beats_the_flags_which_beat_the_environment_and_the_document() {
    let rig = Rig::new(PAST);
    rig.sandbox.write("box.json", document("other", "file"));
    rig.publish(0..2);
    let calibration = r#"{"id":"header","type":"identity"}"#;
    for (number, version) in [(2, 1), (3, 99)] {
        let label =
            format!(r#"{{"v":{version},"asset":9,"rotate_secs":5,"calibration":{calibration}}}"#);
        let mut headers = HeaderMap::new();
        headers.insert("Avdaq-Label", label.parse::<async_nats::HeaderValue>().unwrap());
        rig.server.publish(&format!("{LIVE}.ch08"), headers, encode_scan(&rig.scan(number)));
    }
    let flags = format!("{} --config box.json --asset 8 --box b1", rig.server.flags());
    let script = format!("SOURCE_ID=lj BOX_ID=b2 SITE_ID=' ' avdaq archive {flags}");
    rig.sandbox.sh(&script).exits(3, &["version 99"]);

    let expected = [("file".into(), 8), ("file".into(), 4), ("header".into(), 4)];
    assert_eq!(rig.calibrations(), expected);
    assert_eq!(rig.parts(8)[2], "parquet/asset009/2020-01-01/ch08/part-0001.parquet");
    // The document's channels do not narrow what is taken.
    assert_eq!(rig.parts(9), ["parquet/asset008/2020-01-01/ch09/part-0001.parquet"]);
}

#[test]
fn a_backlog_gets_the_revision_that_it_was_stored_under() {
    let rig = Rig::new(PAST);
    rig.publish(0..1);
    rig.server.put_config("k", &document("lj", "old"));
    rig.publish(1..3);
    rig.server.put_config("k", &document("lj", "new"));
    rig.publish(3..4);
    rig.server.put_config("k", "{ broken");
    rig.publish(4..5);

    rig.sandbox.sh(&rig.by_key("")).exits(0, &["no longer tells", "does not parse"]);
    assert_eq!(rig.calibrations(), [("old".into(), 12), ("new".into(), 8)]);
}

#[test]
fn a_follower_follows_a_new_calibration_and_a_new_name() {
    let rig = Rig::new(FUTURE);
    let follower = rig.sandbox.spawn(&rig.by_key("--follow"));
    follower.wait_for_stderr("no key-value bucket");
    rig.server.put_config("k", &document("lj", "one"));
    follower.wait_for_stderr("following avenars.a7.b1.lj.live.*");
    rig.publish(0..2);
    rig.server.put_config("k", &document("lj", "two"));
    rig.publish(2..3);
    rig.server.put_config("k", &document("moved", "three"));
    let scan = encode_scan(&Scan { sequence: 0, ..rig.scan(3) });
    rig.server.publish("avenars.a7.b1.moved.live.ch08", HeaderMap::new(), scan);

    follower.wait_for_stderr("following avenars.a7.b1.moved.live.*");
    wait_until("it has the message", || !rig.sandbox.glob("parquet/**/*.inprogress").is_empty());
    follower.signal(Signal::INT);
    follower.wait().ok();
    assert_eq!(rig.calibrations(), [("one".into(), 8), ("two".into(), 4), ("three".into(), 4)]);
}

#[test]
fn what_waits_under_a_former_name_is_archived() {
    let rig = Rig::new(PAST);
    rig.server.put_config("k", &document("lj", "one"));
    rig.publish(0..2);
    rig.server.put_config("k", &document("moved", "two"));
    rig.sandbox.sh(&rig.by_key("")).ok();
    rig.assert_holds(0..2);
}

#[test]
fn a_key_that_has_expired_counts_as_deleted() {
    let rig = Rig::new(PAST);
    rig.server.put_config("k", &document("lj", "one"));
    rig.publish(0..2);
    // From version 2.11, the server leaves this marker.
    let mut marker = HeaderMap::new();
    marker.insert("Nats-Marker-Reason", "MaxAge");
    for key in ["k", "gone"] {
        rig.server.publish(&format!("$KV.avenabox.{key}"), marker.clone(), Vec::new());
    }
    rig.sandbox.sh(&rig.by_key("--config-key gone")).exits(1, &["no config under the key gone"]);
    let finished = rig.sandbox.sh(&rig.by_key(""));
    assert!(!finished.stderr.contains("does not parse"), "{}", finished.stderr);
    finished.ok();
    assert_eq!(rig.calibrations(), [("one".into(), 8)]);
}

#[test]
fn a_config_that_cannot_be_had_is_an_error() {
    let rig = Rig::new(PAST);
    rig.sandbox.sh(&rig.by_key("")).exits(1, &["no key-value bucket avenabox"]);
    rig.server.put_config("k", r#"{"rotate_secs": 0}"#);
    rig.sandbox.sh(&rig.by_key("")).exits(1, &["key k", "rotate_secs"]);
    rig.sandbox.sh(&rig.by_key("--config-key typo")).exits(1, &["no config under the key typo"]);
    rig.sandbox.sh(&rig.by_key("--config-key 'a.*'")).exits(2, &["--config-key"]);
    rig.archive("--config absent.json").exits(1, &["absent.json", "No such file"]);
}
