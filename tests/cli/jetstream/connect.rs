//! Servers that are absent, mistaken or guarded.

use rustix::process::Signal;

use super::*;

#[test]
fn a_one_off_run_fails_where_a_follower_waits() {
    let mut rig = Rig { server: NatsServer::stopped(""), sandbox: Sandbox::new(), start: FUTURE };
    rig.archive("").exits(1, &[&rig.server.url(), "cannot connect"]);
    let impatient = rig.follow();
    impatient.wait_for_stderr("cannot connect");
    impatient.signal(Signal::INT);
    impatient.wait().ok();

    let follower = rig.follow();
    follower.wait_for_stderr("cannot connect");
    rig.server.resume();
    follower.wait_for_stderr("no stream labjacks");
    rig.archive("other").exits(1, &["no stream labjacks"]);
    rig.create_stream();
    rig.publish(0..11);
    rig.wait_for_parts(1);
    assert_eq!(follower.stderr().matches("cannot connect").count(), 1);
}

#[test]
fn a_mistyped_name_or_domain_is_an_error() {
    let (server, sandbox) = (NatsServer::with_config("jetstream { domain: edge }"), Sandbox::new());
    server.api(
        "STREAM.CREATE.labjacks",
        json!({"name": "labjacks", "subjects": [format!("{LIVE}.*")]}),
    );
    let archive = |flags: &str| sandbox.sh(&format!("avdaq archive {} {flags}", server.flags()));
    archive("--site a8").exits(1, &[LIVE, "avenars.a8.unknown-box.asset001.live.*", "--site"]);
    archive(&format!("{NAMES} --js-domain hub")).exits(1, &["--js-domain"]);
    archive(&format!("{NAMES} --js-domain edge")).ok();
}

#[test]
fn a_refused_login_is_said_plainly_and_no_secret_is() {
    let server = NatsServer::with_config("authorization { user: box, password: \"s3cret,/\" }");
    let (sandbox, port) = (Sandbox::new(), server.port);
    sandbox.write("bad.creds", "s3cret");
    for (flags, code, cause) in [
        (format!("--server nats://box:s3cret%2C%2F@127.0.0.1:{port}"), 1, "no stream labjacks"),
        (format!("--server nats://box:s3cret@127.0.0.1:{port}"), 1, "refused the login"),
        (format!("--server s3cret@127.0.0.1:{port}"), 1, "refused the login"),
        (format!("--server http://box:s3cret@127.0.0.1:{port}"), 2, "--server"),
        (format!("--server 127.0.0.1:{port} --creds bad.creds --follow"), 1, "bad.creds"),
    ] {
        let run = sandbox.sh(&format!("avdaq archive --nats {flags}"));
        assert!(!run.stderr.contains("s3cret"), "{}", run.stderr);
        run.exits(code, &[cause]);
    }
}

/// Logs a client without a login in to an account that may ask the server about JetStream.
const IMPORTS_THE_REPORT: &str = r#"
    system_account: SYS
    no_auth_user: box
    accounts {
        SYS { exports: [{service: "$SYS.REQ.SERVER.PING.JSZ"}] }
        BOX {
            jetstream: enabled
            users: [{user: box, password: box}]
            imports: [{service: {account: SYS, subject: "$SYS.REQ.SERVER.PING.JSZ"}}]
        }
    }"#;

#[test]
fn a_stream_in_a_temporary_folder_is_warned_of() {
    let (sandbox, mut server) =
        (Sandbox::new(), NatsServer::stopped_in("/tmp", IMPORTS_THE_REPORT));
    server.resume();
    for command in ["stream --device sim", "archive --follow"] {
        let running = sandbox.spawn(&format!("exec avdaq {command} {}", server.flags()));
        running.wait_for_stderr(&format!("in the temporary folder {}", server.store().display()));
    }
}

#[test]
fn a_server_that_does_not_tell_its_folder_is_used_without_a_word() {
    let forbids = r#"no_auth_user: box
        authorization { users: [{user: box, password: box, permissions: {publish: {deny: "$SYS.>"}}}] }"#;
    for config in ["", forbids] {
        let (sandbox, server) = (Sandbox::new(), NatsServer::with_config(config));
        for command in ["stream --device sim --start 2026-09-23 --duration 1s", "archive"] {
            let finished = sandbox.sh(&format!("avdaq {command} {}", server.flags()));
            assert!(!finished.stderr.contains("warning"), "{}", finished.stderr);
            finished.ok();
        }
    }
}
