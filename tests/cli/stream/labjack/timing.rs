//! When a LabJack's samples are stamped, and how long a device or a signal is waited for.

use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use rustix::process::Signal;

use super::{calls, spawn, stream};
use crate::stream::{runs, scans_of};
use crate::support::{Sandbox, wait_until};

/// A busy machine can only make a read late, so the best of some tries shows what avdaq adds.
#[test]
fn a_read_of_several_packets_is_stamped_on_time_and_keeps_its_length() {
    let sandbox = Sandbox::new();
    for (variables, flags, length) in [
        ("", "--rate 100 --channels 0-5", 100),
        ("", "--rate 400 --channels 0-13 --scans-per-read 97", 97),
        ("STAND_IN_PACKET_BYTES=64", "--rate 50 --channels 0 --scans-per-read 25", 25),
    ] {
        let lateness = |_| {
            stream(&sandbox, variables, &format!("{flags} --duration 0")).ok();
            let scan = scans_of(&sandbox, 0).remove(0);
            assert!(scan.values.iter().copied().eq((0..length).map(|n| 1e6 + f64::from(n))));
            let truth = String::from_utf8(sandbox.read("first_scan")).unwrap();
            scan.first - truth.parse::<i64>().unwrap()
        };
        assert!((0..10).map(lateness).any(|late| late.abs() < 20_000_000), "{flags}");
    }
}

#[test]
fn the_scans_before_a_failure_are_passed_on_as_a_short_read() {
    let sandbox = Sandbox::new();
    let flags = "--channels 0-5 --max-failures 1";
    stream(&sandbox, "STAND_IN_FAULTS=read#4=1263", flags).exits(1, &["1263"]);
    let lengths = scans_of(&sandbox, 5).into_iter().map(|scan| scan.values.len());
    assert_eq!(lengths.collect::<Vec<_>>(), [100, 50]);
}

#[test]
fn a_silent_device_is_given_up_and_started_again() {
    let sandbox = Sandbox::new();
    let running = spawn(&sandbox, "STAND_IN_SILENT=170", "--channels 0-5 --retry-delay 0");
    running.wait_for_stderr("sampling again");
    assert!(running.interrupt().contains("it stopped answering"));
    let scans = scans_of(&sandbox, 0);
    let runs = runs(&scans);
    assert!(runs[0].iter().map(|scan| scan.values.len()).eq([100, 50]));
    assert_eq!(runs[1][0].values[0], 2e6);
    assert_eq!(calls(&sandbox).matches("read stop close").count(), 2);
}

#[test]
fn a_signal_does_not_wait_for_a_call_that_hangs_after_ctrl_z_either() {
    let sandbox = Sandbox::new();
    for call in ["open", "start", "read"] {
        let running = spawn(&sandbox, &format!("echo $$ > pid; STAND_IN_FAULTS={call}#1=hang"), "");
        wait_until("it hangs", || calls(&sandbox).contains(call));
        running.signal(Signal::TSTP);
        let state = || sandbox.sh("cut -d ' ' -f 3 /proc/$(cat pid)/stat").ok();
        wait_until("it is suspended", || state() == "T\n");
        running.signal(Signal::CONT);
        running.signal(Signal::TERM);
        running.wait().exits(0, &["read 0 samples"]);
    }
}

#[test]
fn a_second_signal_does_not_wait_for_the_stop() {
    let sandbox = Sandbox::new();
    let running = spawn(&sandbox, "STAND_IN_FAULTS=stop#2=hang", "");
    wait_until("it reads", || calls(&sandbox).contains("read"));
    running.signal(Signal::INT);
    wait_until("it stops", || calls(&sandbox).ends_with("read stop "));
    std::thread::sleep(Duration::from_millis(250));
    running.signal(Signal::INT);
    running.wait().exits(3, &["second signal"]);
}

#[test]
fn the_duration_and_a_signal_do_not_wait_for_a_slow_scan() {
    let sandbox = Sandbox::new();
    stream(&sandbox, "", "--rate 0.001 --duration 0.3s").exits(0, &["read 0 samples"]);
    assert!(calls(&sandbox).ends_with("1 0.001 stop close "), "{}", calls(&sandbox));

    let running = spawn(&sandbox, "", "--rate 0.001");
    wait_until("it starts", || calls(&sandbox).contains("start"));
    running.signal(Signal::TERM);
    running.wait().exits(0, &["read 0 samples"]);
}

#[test]
fn the_watchdog_goes_unfed_while_a_call_hangs() {
    let sandbox = Sandbox::new();
    let systemd = UnixDatagram::bind(sandbox.path("notify")).unwrap();
    let variables = "STAND_IN_FAULTS=read#20=hang NOTIFY_SOCKET=$PWD/notify";
    let running = spawn(&sandbox, variables, "--retry-delay 0");

    let mut message = [0; 64];
    systemd.set_read_timeout(Some(Duration::from_secs(2))).unwrap();
    wait_until("it is fed", || systemd.recv(&mut message).is_ok());
    assert!(message.starts_with(b"WATCHDOG=1"));
    let is_given_up = || running.stderr().contains("it stopped answering");
    wait_until("the feeds end", || is_given_up() & systemd.recv(&mut message).is_err());
}
