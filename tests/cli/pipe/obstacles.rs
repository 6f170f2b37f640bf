//! Locked folders, files of other users and slow rates, none of which may cost a recording.

use avdaq::internal::durable::Lock;
use avdaq::internal::model::{Day, SECOND, now};
use rustix::process::Signal;

use super::{JOURNAL, journaled, rows, with_frames};
use crate::support::{
    Running, Sandbox, assert_archive_has_all, obstruct_housekeeping, unprivileged, wait_until,
};

const LIVE: &str = "avdaq stream --device sim --channels 8,9 --rate 100 --rotate-secs 1";

/// Locks the folders that channel 8 is about to be recorded in.
fn lock_channel_8(sandbox: &Sandbox) -> Vec<Lock> {
    let mut days = vec![Day::of(now() - SECOND), Day::of(now() + 120 * SECOND)];
    days.dedup();
    let lock = |day| {
        let folder = sandbox.path(format!("out/asset001/{day}/ch08"));
        std::fs::create_dir_all(&folder).unwrap();
        Lock::folder_exclusive(&folder).unwrap()
    };
    days.into_iter().map(lock).collect()
}

fn kill(running: Running) {
    running.signal_all(Signal::KILL);
    drop(running.wait());
}

/// Recovers the journals, once the killed archiver has let go of its locks.
fn recover(sandbox: &Sandbox) {
    wait_until("the journals are recovered", || {
        sandbox.sh("avdaq archive out < /dev/null").ok();
        sandbox.glob(JOURNAL).is_empty()
    });
}

#[test]
fn housekeeping_that_fails_is_a_warning() {
    let sandbox = with_frames();
    let obstacles = obstruct_housekeeping(&sandbox, "out");
    let archive = format!("{} avdaq archive out", unprivileged());
    sandbox.sh(&format!("{archive} < /dev/null")).exits(3, &obstacles);
    let finished = sandbox.sh(&format!("{archive} < a.frames"));
    assert_eq!(finished.stderr.matches("warning").count(), 3, "{}", finished.stderr);
    finished.exits(3, &["stored 2,000 samples"]);

    // Once they can be read, the journals are recovered. The unfinished file costs no sample.
    sandbox.sh("chmod 644 out/.avdaq/*/asset002-*").ok();
    sandbox.sh(&format!("{archive} < /dev/null")).exits(0, &["recovered", obstacles[0]]);
    assert!(sandbox.glob(JOURNAL).is_empty());
}

#[test]
fn an_unreadable_journal_of_the_recorded_channel_is_kept() {
    let sandbox = with_frames();
    let journal = "out/.avdaq/journal/asset001-ch08.frames";
    sandbox.write(journal, "from another user");
    let script = format!("chmod 0 {journal} && {} avdaq archive out < a.frames", unprivileged());
    sandbox.sh(&script).exits(3, &[journal, "stored 2,000 samples"]);
    assert_eq!(sandbox.glob(JOURNAL), [journal]);
}

#[test]
fn a_locked_folder_is_logged_and_delays_no_journal_and_no_other_channel() {
    let sandbox = Sandbox::new();
    let locks = lock_channel_8(&sandbox);
    let running = sandbox.spawn(&format!("{LIVE} | avdaq archive out"));
    running.wait_for_stderr("ch08: another program has locked it");
    wait_until("channel 9 has parts", || sandbox.glob("out/*/*/ch09/*.parquet").len() >= 3);
    wait_until("channel 8 is journaled", || journaled(&sandbox, "ch08") >= 400);
    kill(running);
    drop(locks);
    recover(&sandbox);
    let exported = sandbox.sh("avdaq export out --channels 8").ok();
    assert!(exported.lines().count() > 400);
}

#[test]
fn what_has_waited_for_a_lock_is_stored_once_it_is_free() {
    let sandbox = Sandbox::new();
    let locks = lock_channel_8(&sandbox);
    let running = sandbox.spawn(&format!("{LIVE} --duration 2s | avdaq archive out"));
    running.wait_for_stderr("another program has locked it");
    drop(locks);
    let finished = running.wait();
    assert_archive_has_all(&sandbox, "out", &finished.stderr);
    finished.exits(0, &["is free again"]);
    assert!(sandbox.glob(JOURNAL).is_empty());
}

#[test]
fn a_second_signal_ends_the_wait_for_a_lock_and_leaves_the_journal() {
    let sandbox = with_frames();
    let folder = sandbox.path("out/asset001/2026-09-23/ch08");
    std::fs::create_dir_all(&folder).unwrap();
    let lock = Lock::folder_exclusive(&folder).unwrap();
    let archiver = sandbox.spawn("exec avdaq archive out < a.frames");
    archiver.wait_for_stderr("another program has locked it");
    archiver.signal(Signal::INT);
    archiver.wait_for_stderr("second signal");
    // A signal that follows at once counts as the same request.
    std::thread::sleep(std::time::Duration::from_millis(300));
    archiver.signal(Signal::INT);
    archiver.wait().exits(1, &["1000 samples were read and are in no part"]);
    drop(lock);
    recover(&sandbox);
    assert_eq!(rows(&sandbox), 2000);
}

#[test]
fn a_kill_at_a_low_rate_does_not_cost_a_whole_read() {
    let sandbox = Sandbox::new();
    let stream = "avdaq stream --device sim --channels 8 --rate 2 --scans-per-read 1000";
    let running = sandbox.spawn(&format!("{stream} | avdaq archive out"));
    wait_until("some samples are journaled", || journaled(&sandbox, "ch08") >= 4);
    kill(running);
    recover(&sandbox);
    assert!(rows(&sandbox) >= 4);
}
