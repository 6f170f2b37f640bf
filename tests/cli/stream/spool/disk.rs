//! The spool's disk fails, and the server is there.

use super::*;

/// A `stream` whose writes to files can be made to fail. Its log passes through a pipe.
fn record_with_limits(sandbox: &Sandbox, server: &NatsServer) -> Running {
    let stream = format!("trap '' XFSZ; echo $BASHPID > pid; exec {STREAM} {}", server.flags());
    let running = sandbox.spawn(&format!("({stream}) 2>&1 | cat >&2"));
    wait_for_more(server, 10);
    running
}

fn limit_files(sandbox: &Sandbox, bytes: &str) {
    sandbox.sh(&format!("prlimit --pid $(cat pid) --fsize={bytes}:")).ok();
}

fn stop(sandbox: &Sandbox, running: Running) -> Finished {
    sandbox.sh("kill -INT $(cat pid)").ok();
    running.wait()
}

#[test]
fn reads_are_published_while_no_file_can_be_written() {
    for (final_limit, code, said) in
        [("0", 3, "still cannot be written"), ("unlimited", 0, "can be written again")]
    {
        let (sandbox, mut server) = (Sandbox::new(), NatsServer::start());
        create_forgetful_stream(&server);
        let running = record_with_limits(&sandbox, &server);
        limit_files(&sandbox, "0");
        running.wait_for_stderr("sent from memory");
        wait_for_more(&server, 20);
        server.restart();
        wait_for_more(&server, 60);
        limit_files(&sandbox, final_limit);

        let finished = stop(&sandbox, running);
        assert_all_arrived(&server, 2, &finished.stderr);
        finished.exits(code, &[said]);
    }
}

#[test]
fn reads_are_published_after_the_spool_has_vanished() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::start());
    let running = record(&sandbox, &server, "");
    wait_for_more(&server, 10);
    sandbox.sh("mv spool unmounted").ok();
    running.wait_for_stderr("sent from memory");
    wait_for_more(&server, 60);
    running.signal(Signal::INT);
    running.wait().exits(3, &["still cannot be written"]);
}

#[test]
fn reads_that_neither_the_disk_nor_the_server_takes_are_an_error() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::stopped(""));
    let stream = format!("{STREAM} {} --wait --start 2026-09-23", server.flags());
    let script = format!("(trap '' XFSZ; ulimit -f 0; exec {stream}) 2>&1 | cat >&2");
    sandbox.sh(&script).exits(1, &["File too large"]);
}
