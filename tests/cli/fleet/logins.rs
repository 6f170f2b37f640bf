//! Credentials files, passwords and tokens.

use super::operator::Operator;
use super::*;
use crate::support::nats::NatsServer;

#[track_caller]
fn assert_keeps_secrets(log: &str, credentials: &str) {
    for secret in credentials.lines().filter(|line| !line.starts_with("-----")) {
        assert!(!log.contains(secret), "{log}");
    }
}

/// A server that wants credentials, and the variables to reach it with those in `box.creds`.
fn guarded(operator: &Operator) -> (NatsServer, String) {
    let server = NatsServer::with_config(&operator.server_config());
    let environment = format!("NATS_SERVERS={} NATS_CREDS_FILE=box.creds", server.url());
    (server, environment)
}

#[test]
fn a_box_with_credentials_records_through_a_restart_and_serves() {
    let (sandbox, operator) = (Sandbox::new(), Operator::new());
    let ((mut server, environment), credentials) = (guarded(&operator), operator.credentials());
    sandbox.write("box.creds", &credentials);
    let recording = Recording::start(&sandbox, &environment, "");
    recording.wait_for_a_window();
    server.restart();
    recording.wait_for_a_window();
    assert_keeps_secrets(&recording.finish().concat(), &credentials);
    assert_serves(&sandbox, &environment, &environment);
}

#[test]
fn a_file_with_only_a_seed_logs_in_by_nkey() {
    let (sandbox, user) = (Sandbox::new(), nkeys::KeyPair::new_user());
    let users = format!("authorization {{ users: [{{ nkey: {} }}] }}", user.public_key());
    let server = NatsServer::with_config(&users);
    sandbox.write("box.nk", user.seed().unwrap());
    let stream = format!("avdaq stream --device sim --duration 0 {}", server.flags());
    sandbox.sh(&stream).exits(1, &["refused the login"]);
    sandbox.sh(&format!("{stream} --creds box.nk")).exits(0, &["created the stream"]);
}

#[test]
fn every_command_says_plainly_that_its_login_was_refused() {
    let (sandbox, (server, with_file)) = (Sandbox::new(), guarded(&Operator::new()));
    let secrets = Operator::new().credentials() + "s3cret";
    sandbox.write("box.creds", &secrets);
    sandbox.write("parquet/empty", "");
    let in_url = |login| format!("NATS_SERVERS=nats://{login}127.0.0.1:{}", server.port);
    for environment in [with_file, in_url("box:s3cret@"), in_url("s3cret@"), in_url("")] {
        for command in ["stream --device sim", "archive", "tail", "export", "checkpoint inspect"] {
            let refused = sandbox.sh(&format!("{environment} avdaq {command} --nats"));
            assert_keeps_secrets(&refused.stderr, &secrets);
            refused.exits(1, &[&server.url(), "refused the login"]);
        }
        let serve = sandbox.spawn(&format!("{environment} exec avdaq serve --nats"));
        serve.wait_for_stderr("refused the login");
        assert_keeps_secrets(&serve.interrupt(), &secrets);
        assert_keeps_secrets(&sandbox.sh(&format!("{environment} avdaq serve -h")).ok(), &secrets);
    }
}

#[test]
fn services_take_up_credentials_that_are_replaced_while_they_run() {
    let (sandbox, first, second) = (Sandbox::new(), Operator::new(), Operator::new());
    let (mut server, environment) = guarded(&first);
    sandbox.write("box.creds", Operator::new().credentials());
    let recording = Recording::start(&sandbox, &environment, "");
    let wait_for_refusals = |count| {
        for service in [&recording.stream, &recording.archive] {
            let refusals = || service.stderr().matches("refused the login").count();
            wait_until("it is refused", || refusals() >= count);
        }
    };
    let renew = |operator: &Operator| {
        sandbox.write("new.creds", operator.credentials());
        sandbox.sh("mv new.creds box.creds").ok();
        recording.wait_for_a_window();
    };
    wait_for_refusals(1);
    renew(&first);

    server.kill();
    server.reconfigure(&second.server_config());
    server.resume();
    wait_for_refusals(2);
    renew(&second);
    recording.finish();
}

#[test]
fn a_subject_that_the_user_may_not_publish_on_is_named() {
    let (sandbox, operator) = (Sandbox::new(), Operator::new());
    let (_server, environment) = guarded(&operator);
    sandbox.write("box.creds", operator.credentials());
    let stream = sandbox
        .spawn(&format!("{environment} avdaq stream --device sim --nats --subject-root lab"));
    stream.wait_for_stderr("lab.001.data.ch00");
    assert!(stream.stderr().to_lowercase().contains("permissions violation"));
}

#[test]
fn a_centre_that_comes_up_and_refuses_the_mirror_is_named_and_recording_goes_on() {
    let (sandbox, local) = (Sandbox::new(), NatsServer::start());
    let mut centre = NatsServer::stopped("authorization { token: right }");
    local.put_config(KEY, &document("local"));
    let mirror = format!("CENTRAL_NATS_SERVERS=s3cret@127.0.0.1:{}", centre.port);
    let environment = format!("NATS_SERVERS={} CFG_KEY={KEY} {mirror}", local.url());
    let recording = Recording::start(&sandbox, &environment, "");
    recording.stream.wait_for_stderr("cannot mirror");
    centre.resume();
    recording.stream.wait_for_stderr(&format!("{}: the server refused the login", centre.url()));
    recording.wait_for_a_window();
    assert_keeps_secrets(&recording.finish().concat(), "s3cret");
}
