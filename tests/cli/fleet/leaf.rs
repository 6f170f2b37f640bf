//! A box whose server is a leaf node with the domain `box`, under a hub with the domain `hub`.

use super::link::Link;
use super::*;
use crate::stream::messages::{assert_all_arrived, stream_info};
use crate::support::nats::{NatsServer, free_port};

pub struct Fleet {
    pub hub: NatsServer,
    pub link: Link,
    pub leaf: NatsServer,
}

impl Fleet {
    pub fn start() -> Self {
        let port = free_port();
        let link = Link::to(port);
        // Told the hub's own address, the leaf would go round the link.
        let modem = format!("127.0.0.1:{}", link.port);
        let listen = format!("listen: \"127.0.0.1:{port}\", advertise: \"{modem}\"");
        let remotes = format!("remotes: [{{ url: \"nats://{modem}\" }}]");
        let server = |domain, leafnodes| {
            let config = format!("jetstream {{ domain: {domain} }}\nleafnodes {{ {leafnodes} }}");
            NatsServer::with_config(&config)
        };
        Self { hub: server("hub", listen), link, leaf: server("box", remotes) }
    }
}

/// The variables that reach `domain` by way of `server`.
fn through(server: &NatsServer, domain: &str) -> String {
    format!("NATS_SERVERS={} JS_DOMAIN={domain}", server.url())
}

#[test]
fn a_box_records_without_its_hub_and_config_and_exports_cross_a_link_that_is_up() {
    let (sandbox, Fleet { hub, mut link, leaf }) = (Sandbox::new(), Fleet::start());
    hub.put_config(KEY, &document("first"));
    let on_box = format!("{} CFG_KEY={KEY}", through(&leaf, "box"));
    let mirror = format!("CENTRAL_NATS_SERVERS={} CENTRAL_JS_DOMAIN=hub", leaf.url());
    let recording = Recording::start(&sandbox, &format!("{on_box} {mirror}"), "");
    recording.wait_for_a_window();
    let serve = sandbox.spawn(&format!("{on_box} exec avdaq serve --nats"));
    let fetch = format!("avdaq export {} {NAMES}", hub.flags());
    wait_until("the box answers", || sandbox.sh(&fetch).status.success());

    link.cut();
    hub.put_config(KEY, &document("second"));
    recording.wait_for_a_window();
    sandbox.sh(&fetch).exits(1, &["no responder"]);
    assert!(!recording.stream.stderr().contains("calibrations differ"));

    link.mend();
    recording.stream.wait_for_stderr("only calibrations differ");
    recording.wait_for_a_window();
    recording.finish();
    let calibrations = sandbox.sh("avdaq export --channels 0 | cut -d, -f5 | uniq").ok();
    assert_eq!(calibrations, "calibration_id\nfirst\nsecond\n");
    sandbox.sh(&format!("{fetch} | cmp - <(avdaq export)")).ok();
    serve.interrupt();
    assert_eq!(stream_info(&hub)["error"]["code"], 404);
}

#[test]
fn the_hub_keeps_an_archive_of_its_own_and_catches_up_after_an_outage() {
    let (sandbox, Fleet { hub, mut link, leaf }) = (Sandbox::new(), Fleet::start());
    let recording = Recording::start(&sandbox, &through(&leaf, "box"), "");
    let archive = format!("{} exec avdaq archive central --nats", through(&hub, "box"));
    let central = sandbox.spawn(&format!("{archive} --follow"));
    wait_for_a_window(&sandbox, "central");
    link.cut();
    recording.wait_for_a_window();
    link.mend();
    wait_for_a_window(&sandbox, "central");

    let [log, _] = recording.finish();
    central.interrupt();
    sandbox.sh(&format!("{archive} --flush")).ok();
    assert_archive_has_all(&sandbox, "central", &log);
    sandbox.sh("avdaq export central | cmp - <(avdaq export parquet)").ok();
}

#[test]
fn reads_for_a_stream_on_the_hub_wait_in_the_spool_while_the_link_is_down() {
    let (sandbox, Fleet { hub, mut link, leaf }) = (Sandbox::new(), Fleet::start());
    let recording = Recording::start(&sandbox, &through(&leaf, "hub"), "--channels 0,1");
    recording.wait_for_a_window();
    let complaints = || recording.stream.stderr().matches("reads wait in the spool").count();
    let before = complaints();
    link.cut();
    wait_until("it notices", || complaints() > before);
    link.mend();
    recording.wait_for_a_window();
    let [log, _] = recording.finish();
    assert_all_arrived(&hub, 2, &log);
}

#[test]
fn a_mistyped_domain_is_an_error() {
    let fleet = Fleet::start();
    let stream = format!("{} avdaq stream --device sim --nats", through(&fleet.leaf, "typo"));
    Sandbox::new().sh(&stream).exits(1, &["--js-domain"]);
}
