//! The LabJack code, against a stand-in for the LJM library.

use std::os::unix::net::UnixDatagram;
use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::Signal;

use super::{runs, scans_of, stand_in};
use crate::support::nats::NatsServer;
use crate::support::{Finished, Sandbox, wait_until};

static LIBRARY: LazyLock<String> = LazyLock::new(|| stand_in("ljm"));

fn stream(sandbox: &Sandbox, variables: &str, flags: &str) -> Finished {
    sandbox.write("calls", "");
    sandbox.sh(&format!("LJM_PATH='{}' {variables} avdaq stream {flags} > frames", *LIBRARY))
}

fn calls(sandbox: &Sandbox) -> String {
    String::from_utf8(sandbox.read("calls")).unwrap().replace("write ", "").replace('\n', " ")
}

#[test]
fn each_model_is_stopped_then_gets_every_register() {
    let sandbox = Sandbox::new();
    let external = "STREAM_TRIGGER_INDEX=0 STREAM_CLOCK_SOURCE=0 STREAM_RESOLUTION_INDEX=0";
    let t4 = "DIO_INHIBIT=0 DIO_ANALOG_ENABLE=175 STREAM_RESOLUTION_INDEX=0 STREAM_SETTLING_US=0 \
              STREAM_BUFFER_SIZE_BYTES=32768";
    let t7 = "STREAM_SETTLING_US=0 AIN_ALL_RANGE=0.1 AIN_ALL_NEGATIVE_CH=199 \
              STREAM_BUFFER_SIZE_BYTES=32768";
    let t8 = "AIN_ALL_RANGE=11 STREAM_BUFFER_SIZE_BYTES=262144";
    for (model, flags, opened, registers) in [
        (4, "--model t4", "T4 ANY", t4.to_owned()),
        (7, "--range 0.1 --address 127.0.0.1", "ANY 127.0.0.1", format!("{external} {t7}")),
        (8, "--serial 470012345", "ANY 470012345", format!("{external} {t8}")),
    ] {
        let flags = format!("{flags} --channels 7,0,5 --duration 0");
        stream(&sandbox, &format!("STAND_IN_MODEL={model} STAND_IN_SERIAL=470012345"), &flags).ok();
        let started = "start [14, 0, 10] 100 2000 read stop close ";
        assert_eq!(calls(&sandbox), format!("open {opened} stop {registers} {started}"));
        assert_eq!(scans_of(&sandbox, 5)[0].values[..2], [1_000_000.05, 1_000_001.05]);
    }
}

#[test]
fn skipped_scans_across_two_reads_are_nan_and_shift_nothing() {
    let sandbox = Sandbox::new();
    let variables = "STAND_IN_SKIP=98-103 STAND_IN_FAULTS=read#4=1263";
    stream(&sandbox, variables, "--rate 2200 --max-failures 1").exits(1, &["1263"]);
    let scans = scans_of(&sandbox, 0);
    assert_eq!((scans.len(), scans[0].interval), (3, 454_500));
    for (scan, value) in scans.iter().flat_map(|scan| &scan.values).enumerate() {
        let is_skipped = (98..=103).contains(&scan);
        assert!(if is_skipped { value.is_nan() } else { *value == 1e6 + scan as f64 }, "{scan}");
    }
}

#[test]
fn after_any_fault_a_new_run_starts_and_leaves_an_honest_gap() {
    let sandbox = Sandbox::new();
    let faults = "read#3=1263 open#2=1227 open#3=1239 read#6=1264 read#9=1301 write#22=2605 \
                  read#12=1320 read#15=2943 start#6=2608 read#18=1239 read#19=1306 open#12=1227 \
                  open#13=1227";
    let variables = format!(
        "STAND_IN_FAULTS='{faults}' STREAMER_LABJACK_RETRY_DELAY_SECS=0 \
         STREAMER_MAX_LABJACK_FAILURES=4"
    );
    let codes = ["1227", "1239", "1263", "1264", "1301", "1320", "2605", "2608", "2943"];
    let finished = stream(&sandbox, &variables, "--channels 0,1");
    assert!(finished.stderr.contains("gave up after 4 device failures"), "{}", finished.stderr);
    finished.exits(1, &codes);

    let scans = scans_of(&sandbox, 0);
    assert_eq!(runs(&scans).len(), 6);
    for (run, number) in runs(&scans).iter().zip(1..) {
        let values: Vec<_> = run.iter().flat_map(|scan| scan.values.clone()).collect();
        let expected = (0..200).map(|scan| f64::from(number * 1_000_000 + scan));
        assert_eq!(values, expected.collect::<Vec<_>>());
    }
    assert!(runs(&scans).windows(2).all(|runs| runs[1][0].first > runs[0][1].last() + 500_000));
    assert_eq!(calls(&sandbox).matches("read stop close open").count(), 7);
}

#[test]
fn a_missing_device_is_an_error_at_start_unless_told_to_wait() {
    let sandbox = Sandbox::new();
    let absent = "LABJACK_IP=127.0.0.1 STAND_IN_FAULTS='open#1=1227 open#2=1227 open#3=1227'";
    stream(&sandbox, absent, "").exits(1, &["127.0.0.1", "1227 (LJME_SCRIPTED)", "cable"]);

    let finished = stream(&sandbox, absent, "--wait --retry-delay 0.01 --duration 0");
    assert_eq!(finished.stderr.matches("1227").count(), 1, "{}", finished.stderr);
    finished.exits(0, &["read 400 samples, with 3 device failures"]);
}

#[test]
fn the_duration_includes_the_wait_for_a_retry() {
    let sandbox = Sandbox::new();
    stream(&sandbox, "STAND_IN_FAULTS=read#2=1263", "--retry-delay 1h --duration 2s").ok();
    assert_eq!(scans_of(&sandbox, 0).len(), 1);
}

#[test]
fn a_slow_scan_is_passed_on_by_itself() {
    let sandbox = Sandbox::new();
    stream(&sandbox, "STAND_IN_FAULTS=read#3=1263", "--rate 0.9 --max-failures 1")
        .exits(1, &["1263"]);
    let values: Vec<_> = scans_of(&sandbox, 0).into_iter().map(|scan| scan.values).collect();
    assert_eq!(values, [[1_000_000.0], [1_000_001.0]]);
}

#[test]
fn the_duration_and_a_signal_do_not_wait_for_a_slow_scan() {
    let sandbox = Sandbox::new();
    stream(&sandbox, "", "--rate 0.001 --duration 0.3s").exits(0, &["read 0 samples"]);
    assert!(calls(&sandbox).ends_with("1 0.001 read stop "), "{}", calls(&sandbox));

    sandbox.write("calls", "");
    let running =
        sandbox.spawn(&format!("LJM_PATH='{}' exec avdaq stream --rate 0.001 > frames", *LIBRARY));
    wait_until("it reads", || calls(&sandbox).ends_with("read "));
    running.signal(Signal::TERM);
    running.wait().exits(0, &["read 0 samples"]);
}

#[test]
fn the_wrong_device_is_left_as_it_was() {
    let sandbox = Sandbox::new();
    for (variables, flags, cause) in [
        ("", "--model t8", "is a T7, not a T8"),
        ("STAND_IN_SERIAL=470012345 LABJACK_SERIAL=470000001", "", "470012345, not 470000001"),
        ("STAND_IN_MODEL=200", "", "not a T4, T7 or T8"),
    ] {
        stream(&sandbox, variables, &format!("--address 127.0.0.1 {flags}")).exits(1, &[cause]);
        assert_eq!(calls(&sandbox), "open ANY 127.0.0.1 close ");
    }
}

#[test]
fn what_can_never_work_is_not_waited_for() {
    let sandbox = Sandbox::new();
    stream(&sandbox, "", "--wait --rate 30000").exits(1, &["T7", "--rate to 25000"]);
    stream(&sandbox, "", "--wait --range 5").exits(1, &["10, 1, 0.1 or 0.01"]);
    let missing = "--wait --ljm-path /no/libLabJackM.so";
    stream(&sandbox, "", missing).exits(1, &["/no/libLabJackM.so", "$LJM_PATH", "--device sim"]);
}

#[test]
fn an_input_gets_its_own_range_and_pair_after_the_settings_for_all() {
    let sandbox = Sandbox::new();
    let channels = r#"{"2": {"range": 0.1, "differential": true}, "48": {"differential": true}}"#;
    let settings = r#""channels_enabled": [2, 48], "resolution_index": 2, "settling_us": 40"#;
    sandbox.write(
        "c.json",
        format!(r#"{{"sensor_settings": {{{settings}, "channels": {channels}}}}}"#),
    );
    stream(&sandbox, "", "--config c.json --range 1 --duration 0").exits(0, &["at most 400 Hz"]);
    let expected = "INDEX=2 STREAM_SETTLING_US=40 AIN_ALL_RANGE=1 AIN_ALL_NEGATIVE_CH=199 \
        STREAM_BUFFER_SIZE_BYTES=32768 AIN2_RANGE=0.1 AIN2_NEGATIVE_CH=3 AIN48_NEGATIVE_CH=56 start";
    assert!(calls(&sandbox).contains(expected), "{}", calls(&sandbox));

    let ways =
        ["2942", "scan_rate_hz (--rate) to 400", "resolution_index from 2", "range of 0.1 V"];
    stream(&sandbox, "STAND_IN_FAULTS=start#1=2942", "--config c.json").exits(1, &ways);
}

#[test]
fn a_warning_is_explained_once_and_sampling_goes_on() {
    let sandbox = Sandbox::new();
    let warnings = "STAND_IN_FAULTS='open#1=203 write#1=203 start#1=203 read#1=201'";
    let finished = stream(&sandbox, warnings, "--duration 0");
    assert_eq!(finished.stderr.matches("203").count(), 1, "{}", finished.stderr);
    finished.exits(0, &["less accurate", "warning 201", "read 400 samples"]);
    assert!(calls(&sandbox).ends_with("read stop close "));
}

#[test]
fn a_second_stream_leaves_the_device_of_the_first_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("calls", "");
    let command = format!("LJM_PATH='{}' exec avdaq stream > /dev/null", *LIBRARY);
    let first = sandbox.spawn(&command);
    wait_until("it reads", || calls(&sandbox).contains("read"));
    sandbox.sh(&command).exits(4, &["another avdaq holds LabJack"]);
    assert_eq!(calls(&sandbox).matches("stop").count(), 1);

    let waiting = sandbox.spawn(&format!("{command} --wait --retry-delay 0.05 --duration 0"));
    waiting.wait_for_stderr("another avdaq");
    first.interrupt();
    waiting.wait().exits(0, &["read 400 samples"]);
}

#[test]
fn a_pushed_config_that_the_device_refuses_gives_way_after_a_restart_too() {
    let (sandbox, server, key) = (Sandbox::new(), NatsServer::start(), "a.b.c.config");
    let put = |rate| {
        server.put_config(key, &format!(r#"{{"sensor_settings": {{"scan_rate_hz": {rate}}}}}"#));
    };
    let last_start = || calls(&sandbox).rsplit("start").next().unwrap().to_owned();
    let wait_for_1000_hz =
        || wait_until("it reads", || last_start().contains(" 1000 read read read"));
    let variables = format!("LJM_PATH='{}' STAND_IN_TOP_RATE=1500 CFG_KEY={key}", *LIBRARY);
    let command = format!("{variables} exec avdaq stream {}", server.flags());
    sandbox.write("calls", "");
    put(1000);
    let mut running = sandbox.spawn(&command);
    wait_for_1000_hz();
    put(2000);
    for _ in 0..2 {
        running.wait_for_stderr("going back to the last config that worked");
        wait_for_1000_hz();
        running.interrupt();
        running = sandbox.spawn(&command);
    }
}

#[test]
fn the_watchdog_is_fed_until_a_read_hangs() {
    let sandbox = Sandbox::new();
    sandbox.write("calls", "");
    let systemd = UnixDatagram::bind(sandbox.path("notify")).unwrap();
    let variables = format!("LJM_PATH='{}' STAND_IN_FAULTS=read#20=hang", *LIBRARY);
    let _running =
        sandbox.spawn(&format!("{variables} NOTIFY_SOCKET=$PWD/notify avdaq stream > frames"));
    wait_until("it hangs", || calls(&sandbox).matches("read").count() == 20);

    let mut message = [0; 64];
    systemd.set_nonblocking(true).unwrap();
    let feeds = std::iter::from_fn(|| systemd.recv(&mut message).ok()).count();
    assert!(feeds > 1 && message.starts_with(b"WATCHDOG=1"), "{feeds}");
    systemd.set_nonblocking(false).unwrap();
    systemd.set_read_timeout(Some(Duration::from_secs(1))).unwrap();
    assert!(systemd.recv(&mut message).is_err());
}
