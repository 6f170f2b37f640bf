//! TLS, with a certificate on each side.

use super::*;
use crate::support::nats::NatsServer;

const IDENTITY: &str = "NATS_CERT=box.pem NATS_KEY=box.key";

/// `server` and `box` are signed by `ca`, and `stranger` by itself.
fn make_certificates(sandbox: &Sandbox) {
    let signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE \
                  -addext subjectAltName=IP:127.0.0.1";
    for (name, flags) in [("ca", ""), ("stranger", ""), ("server", signed), ("box", signed)] {
        let key = format!("-newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout {name}.key");
        sandbox
            .sh(&format!("openssl req -x509 {key} -subj /CN={name} -out {name}.pem {flags}"))
            .ok();
    }
}

fn start_server(sandbox: &Sandbox) -> NatsServer {
    make_certificates(sandbox);
    let [certificate, key, ca] = ["server.pem", "server.key", "ca.pem"].map(|it| sandbox.path(it));
    let files = format!("cert_file: {certificate:?}, key_file: {key:?}, ca_file: {ca:?}");
    NatsServer::with_config(&format!("tls {{ {files}, verify: true, timeout: 30 }}"))
}

#[test]
fn a_box_records_through_a_restart_and_serves() {
    let sandbox = Sandbox::new();
    let mut server = start_server(&sandbox);
    let url = format!("NATS_SERVERS=tls://127.0.0.1:{}", server.port);
    let environment = format!("{url} NATS_CA=ca.pem {IDENTITY}");
    let recording = Recording::start(&sandbox, &environment, "");
    recording.wait_for_a_window();
    server.restart();
    recording.wait_for_a_window();
    recording.finish();

    // One file may hold both halves, and the system's authorities are the default.
    sandbox.sh("cat box.pem box.key > both.pem").ok();
    let client = format!("{url} SSL_CERT_FILE=ca.pem NATS_CERT=both.pem");
    assert_serves(&sandbox, &environment, &client);
}

#[test]
fn each_mistake_is_named() {
    let sandbox = Sandbox::new();
    let (server, plain) = (start_server(&sandbox), NatsServer::start());
    let secret = String::from_utf8(sandbox.read("box.key")).unwrap();
    for (server, variables, cause) in [
        (&server, IDENTITY, "--tls-ca"),
        (&server, &format!("NATS_CA=stranger.pem {IDENTITY}"), "--tls-ca"),
        (&server, "NATS_CA=ca.pem", "--tls-cert"),
        (&server, "NATS_CA=ca.pem NATS_CERT=stranger.pem NATS_KEY=stranger.key", "--tls-cert"),
        (&server, "NATS_CA=ca.pem NATS_CERT=box.pem NATS_KEY=ca.key", "--tls-key"),
        (&server, "NATS_CA=ca.pem NATS_CERT=box.pem", "cannot use box.pem"),
        (&server, "NATS_CA=ca.pem NATS_CERT=box.key", "cannot use box.key"),
        (&server, &format!("NATS_CA=box.key {IDENTITY}"), "cannot use box.key"),
        (&server, "NATS_CA=absent.pem", "cannot use absent.pem"),
        (&plain, "NATS_CA=ca.pem", "does not speak TLS"),
    ] {
        let refused = sandbox.sh(&format!("{variables} avdaq archive {}", server.flags()));
        assert!(secret.lines().all(|line| !refused.stderr.contains(line)), "{}", refused.stderr);
        refused.exits(1, &[cause]);
    }
}

#[test]
fn a_box_with_a_plain_server_mirrors_from_a_centre_behind_tls() {
    let sandbox = Sandbox::new();
    let (centre, local) = (start_server(&sandbox), NatsServer::start());
    let files = "CENTRAL_NATS_CA=ca.pem CENTRAL_NATS_CERT=box.pem CENTRAL_NATS_KEY=box.key";
    let variables = format!("CFG_KEY={KEY} CENTRAL_NATS_SERVERS={} {files}", centre.url());
    let stream = format!("{variables} avdaq stream --device sim --wait {}", local.flags());
    // Only a client that was let in can learn this.
    let answer = format!("{}: there is no key-value bucket", centre.url());
    sandbox.spawn(&stream).wait_for_stderr(&answer);
}
