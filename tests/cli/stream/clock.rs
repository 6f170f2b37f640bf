//! `stream` while the system clock is being set.

use avdaq::internal::model::{SECOND, now};

use super::{assert_one_run, scans_of, stand_in};
use crate::support::Sandbox;

fn set_offset(sandbox: &Sandbox, seconds: i64) {
    sandbox.write("next-offset", seconds.to_string());
    std::fs::rename(sandbox.path("next-offset"), sandbox.path("clock-offset")).unwrap();
}

#[test]
fn a_clock_of_1970_is_followed_as_soon_as_it_is_set_and_a_later_step_is_only_logged() {
    let (sandbox, library) = (Sandbox::new(), stand_in("clock"));
    let (began, day) = (now(), 86_400 * SECOND);
    set_offset(&sandbox, 100 - began / SECOND);
    let running =
        sandbox.spawn(&format!("LD_PRELOAD='{library}' exec avdaq stream --device sim > frames"));
    running.wait_for_stderr("has not been set");
    set_offset(&sandbox, 0);
    running.wait_for_stderr("followed a step");
    set_offset(&sandbox, 2 * 86_400);
    running.wait_for_stderr("saw a step of the system clock by +172");
    let log = running.interrupt();
    assert_eq!((log.matches("saw a step").count(), log.matches("followed").count()), (2, 1));

    let scans = scans_of(&sandbox, 0);
    assert_one_run(&scans);
    assert!(scans[0].first < day);
    assert!((began - SECOND..began + day).contains(&scans.last().unwrap().first));
}
