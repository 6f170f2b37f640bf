//! `avdaq archive` on a pipe.

mod obstacles;

use std::fs::File;
use std::io::Write;
use std::time::{Duration, SystemTime};

use avdaq::internal::archive::FrameReader;
use rustix::process::Signal;

use crate::support::{Running, Sandbox, simulate, wait_until};

const JOURNAL: &str = "out/.avdaq/journal/*.frames";

/// A sandbox with ten seconds of two channels in `a.frames`.
fn with_frames() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("{} > a.frames", simulate("2026-09-23T12:00", "10s"))).ok();
    sandbox
}

fn rows(sandbox: &Sandbox) -> usize {
    sandbox.sh("avdaq export out").ok().lines().count() - 1
}

fn journaled(sandbox: &Sandbox, channel: &str) -> usize {
    let files = sandbox.glob(&format!("out/.avdaq/journal/*{channel}*.frames"));
    let files = files.iter().flat_map(|path| File::open(sandbox.path(path)));
    let frames = files.flat_map(FrameReader::new).flatten();
    frames.flat_map(|frame| frame.scans).map(|scan| scan.values.len()).sum()
}

/// An archiver that has been given `a.frames`, and the input that it still waits on.
fn waiting_archiver(sandbox: &Sandbox) -> (Running, File) {
    sandbox.sh("mkfifo pipe").ok();
    let archiver = sandbox.spawn("exec avdaq archive out < pipe");
    let mut pipe = File::options().write(true).open(sandbox.path("pipe")).unwrap();
    pipe.write_all(&sandbox.read("a.frames")).unwrap();
    wait_until("both channels are journaled", || {
        ["ch08", "ch09"].iter().all(|channel| journaled(sandbox, channel) == 1000)
    });
    wait_until("both are announced", || sandbox.glob("out/*/*/*/*.inprogress").len() == 2);
    // A file that its lock does not name yet could be avena-rs's, so the next run would leave it.
    wait_until("both locks name their files", || {
        let locks = sandbox.glob("out/.avdaq/locks/*-ch0[89]");
        locks.iter().filter(|lock| !sandbox.read(lock).is_empty()).count() == 2
    });
    (archiver, pipe)
}

#[test]
fn parts_follow_windows_and_midnight() {
    let sandbox = Sandbox::new();
    let stream = simulate("2026-09-23T23:54", "7m");
    sandbox.sh(&format!("{stream} | avdaq archive")).exits(0, &["84,000 samples in 6 parts"]);
    let parts = ["23/ch08/part-0001", "23/ch08/part-0002", "24/ch08/part-0001"];
    let parts = parts.map(|part| format!("parquet/asset001/2026-09-{part}.parquet"));
    assert_eq!(sandbox.glob("parquet/asset001/*/ch08/*"), parts);
}

#[test]
fn the_same_input_again_or_joined_stores_each_sample_once() {
    let sandbox = with_frames();
    sandbox.sh("cat a.frames a.frames | avdaq archive out").exits(0, &["stored 2,000 samples"]);
    sandbox.sh("avdaq archive out < a.frames").exits(0, &["stored 0 samples"]);
    let longer = simulate("2026-09-23T12:00", "15s");
    sandbox.sh(&format!("{longer} | avdaq archive out")).exits(0, &["stored 1,000 samples"]);
    assert_eq!(rows(&sandbox), 3000);
}

#[test]
fn an_empty_input_is_valid_and_quiet_is_quiet() {
    let finished = Sandbox::new().sh("avdaq archive out --quiet < /dev/null && test -d out");
    assert_eq!(finished.stderr, "");
    finished.ok();
}

#[test]
fn damage_costs_only_its_own_frame() {
    let sandbox = with_frames();
    let script =
        "{ head -c 500 a.frames; tail -c +601 a.frames | head -c -9; } | avdaq archive out";
    sandbox.sh(script).exits(3, &["stdin", "checksum", "cut off"]);
    assert_eq!(rows(&sandbox), 1800);
    sandbox.sh("echo time,ch08 | avdaq archive out").exits(3, &["avdaq import"]);
}

#[test]
fn a_killed_run_is_recovered_by_the_next_even_with_no_input() {
    let sandbox = with_frames();
    let (archiver, _pipe) = waiting_archiver(&sandbox);
    archiver.signal(Signal::KILL);
    drop(archiver.wait());
    sandbox.sh("avdaq archive out < /dev/null").exits(0, &["recovered 1000 samples"]);
    assert_eq!(rows(&sandbox), 2000);
    assert!(sandbox.glob(JOURNAL).is_empty() && sandbox.glob("out/*/*/*/*.inprogress").is_empty());
}

#[test]
fn a_channel_has_one_archiver_at_a_time() {
    let sandbox = with_frames();
    let (first, pipe) = waiting_archiver(&sandbox);
    // Each is tried alone, since a run that finds several taken may name any of them.
    for channel in ["ch08", "ch09"] {
        let stream = "avdaq stream -q --device sim --start 2026-09-23 --duration 1s";
        sandbox.sh(&format!("{stream} --channels {channel} > b.frames")).ok();
        let lock = format!("asset001-{channel}");
        sandbox.sh("avdaq archive out < b.frames").exits(4, &[&lock, "another avdaq"]);
    }
    let other_asset = simulate("2026-09-23", "1s");
    sandbox.sh(&format!("{other_asset} --asset 2 | avdaq archive out")).ok();
    drop(pipe);
    first.wait().exits(0, &["stored 2,000 samples"]);
    assert!(sandbox.glob("out/*/*/*/*.quarantined-*").is_empty());
}

#[test]
fn the_first_signal_reads_on_and_the_second_stores_what_there_is() {
    let sandbox = with_frames();
    let (archiver, _pipe) = waiting_archiver(&sandbox);
    archiver.signal(Signal::INT);
    archiver.wait_for_stderr("second signal");
    // A signal that follows at once counts as the same request.
    std::thread::sleep(Duration::from_millis(300));
    archiver.signal(Signal::TERM);
    archiver.wait().exits(0, &["stored 2,000 samples"]);
}

#[test]
fn another_programs_file_is_a_leftover_only_after_two_windows() {
    let sandbox = with_frames();
    let folder = "out/asset001/2026-09-23/ch08";
    for (number, age) in [(1, 601), (2, 500)] {
        let path = format!("{folder}/part-000{number}.parquet.inprogress");
        sandbox.write(&path, "");
        let modified = SystemTime::now() - Duration::from_secs(age);
        File::open(sandbox.path(path)).unwrap().set_modified(modified).unwrap();
    }
    sandbox.sh("avdaq archive out < a.frames").ok();
    let [old, young, ours] = &sandbox.glob(&format!("{folder}/*"))[..] else { panic!() };
    assert!(old.contains("0001.parquet.inprogress.unfinished.quarantined-"), "{old}");
    assert!(young.ends_with("0002.parquet.inprogress") && ours.ends_with("0003.parquet"));
}

/// Files stop at 1 KiB, as they would on a full disk, until the limit is raised.
const NO_ROOM: &str = "trap '' XFSZ; ulimit -S -f 1";

#[test]
fn a_one_off_run_fails_on_a_full_disk_and_leaves_no_bad_part() {
    let sandbox = with_frames();
    sandbox.sh(&format!("{NO_ROOM}; avdaq archive out < a.frames")).exits(1, &["cannot write"]);
    assert!(sandbox.glob("out/asset001/*/*/*").is_empty());
}

#[test]
fn a_live_run_that_ends_on_a_full_disk_says_how_much_is_not_stored() {
    let sandbox = Sandbox::new();
    let stream = "avdaq stream --device sim --scans-per-read 2000 --duration 0";
    let finished = sandbox.sh(&format!("{stream} | ({NO_ROOM}; avdaq archive out)"));
    finished.exits(1, &["8000 samples were read and are in no part", "cannot write"]);
}

#[test]
fn a_live_run_waits_for_room_and_loses_nothing() {
    let sandbox = Sandbox::new();
    let running = sandbox.spawn(&format!(
        "avdaq stream --device sim --channels 8 --rotate-secs 1 | tee a.frames |
         ({NO_ROOM}; echo $BASHPID > pid; exec avdaq archive out) & wait"
    ));
    running.wait_for_stderr("trying again");
    sandbox.sh("prlimit --pid $(cat pid) --fsize=unlimited").ok();
    running.wait_for_stderr("takes writes again");
    running.signal_all(Signal::TERM);
    running.wait_for_stderr("stored");
    let stored = rows(&sandbox);
    sandbox.sh("avdaq archive sent < a.frames").exits(0, &[]);
    let sent = sandbox.sh("avdaq export sent").ok();
    assert!(stored >= sent.lines().count() - 1 && stored > 0);
    assert!(sandbox.sh("avdaq export out").ok().starts_with(&sent));
}
