//! Runs from cron, `--flush`, `--follow`, `--since`, and bad messages.

use rustix::process::Signal;

use super::*;
use crate::support::{obstruct_housekeeping, unprivileged};

#[test]
fn runs_from_cron_give_one_part_a_window_and_leave_nothing_behind() {
    let rig = Rig::new(FUTURE + SECOND / 2);
    for run in 0..8 {
        rig.publish(run * 3..run * 3 + 3);
        rig.archive("").ok();
        assert_eq!(rig.sandbox.glob("parquet/**/*.inprogress"), [""; 0]);
    }
    assert_eq!((rig.parts(8).len(), rig.values(8).len()), (2, 78));
    // Read 19 lies across the start of the open window, so read 18 is the last that is all stored.
    assert_eq!(rig.checkpoint(8)["archived_through_seq"], 37);

    rig.archive("--flush").ok();
    rig.assert_holds(0..24);
    assert_eq!((rig.parts(8).len(), rig.consumers()), (3, vec![]));
    assert_eq!(rig.checkpoint(9)["archived_through_seq"], 48);
    let idle = rig.archive("--quiet");
    assert_eq!((idle.stderr.clone(), idle.ok()), Default::default());
}

#[test]
fn a_window_whose_end_is_well_past_is_closed() {
    let rig = Rig::new(PAST);
    rig.publish(0..13);
    rig.archive("").ok();
    rig.assert_holds(0..13);

    let follower = rig.follow();
    rig.publish(13..15);
    rig.wait_for_parts(3);
    follower.signal(Signal::TERM);
    follower.wait().ok();
    rig.assert_holds(0..15);
}

#[test]
fn a_follower_shows_the_open_window_and_stores_it_on_a_signal() {
    let rig = Rig::new(FUTURE);
    let follower = rig.follow();
    rig.publish(0..15);
    rig.wait_for_parts(1);
    wait_until("both are in progress", || rig.sandbox.glob("parquet/**/*.inprogress").len() == 2);
    rig.archive("").exits(4, &["another avdaq"]);
    rig.archive("--channels 8").exits(4, &["another avdaq"]);

    follower.signal(Signal::INT);
    follower.wait().exits(0, &["120 samples"]);
    rig.assert_holds(0..15);
    assert_eq!(rig.sandbox.glob("parquet/**/*.inprogress"), [""; 0]);
    assert_eq!(rig.consumers(), [""; 0]);
}

#[test]
fn archivers_on_different_channels_share_a_root() {
    let rig = Rig::new(FUTURE);
    let follower = rig.sandbox.spawn(&rig.command("--follow --channels 8"));
    rig.publish(0..12);
    wait_until("channel 8 has a part", || rig.parts(8).len() == 1);
    assert_eq!(rig.parts(9), [""; 0]);
    rig.archive("--flush --channels 9-11").ok();
    follower.signal(Signal::INT);
    follower.wait().ok();
    rig.assert_holds(0..12);
}

#[test]
fn since_brings_back_a_deleted_part_and_never_skips() {
    let rig = Rig::new(FUTURE);
    rig.publish(0..30);
    rig.archive("--flush").ok();
    std::fs::remove_file(rig.sandbox.path(&rig.parts(8)[1])).unwrap();
    rig.publish(30..35);

    rig.archive("--flush --since 2101-01-01").exits(0, &["stored 40 samples"]);
    rig.archive("--flush --since 2100-01-01T00:00:10Z").exits(0, &["stored 40 samples", "had 160"]);
    rig.assert_holds(0..35);
}

#[test]
fn bad_messages_are_named_once_and_the_rest_is_kept() {
    let rig = Rig::new(FUTURE);
    rig.publish(0..3);
    rig.send(8, encode_scan(&Scan { interval: 0, ..rig.scan(3) }));
    rig.send(8, encode_scan(&Scan { first: i64::MAX - 1, ..rig.scan(3) }));
    rig.publish(3..5);
    rig.server.publish(&format!("{LIVE}.status"), HeaderMap::new(), b"up".to_vec());
    rig.send(9, b"not a scan at all".to_vec());

    let causes = ["live.ch08: skipped message 7", "zero", "overflow", "not a Scan", "live.status"];
    rig.archive("--flush").exits(3, &causes);
    rig.assert_holds(0..5);
    rig.archive("--flush").ok();
}

#[test]
fn a_gap_in_sequence_is_reported_but_not_a_repeat_or_a_restart() {
    let rig = Rig::new(FUTURE);
    rig.publish(0..5);
    rig.publish(2..6);
    rig.archive("--flush").ok();
    rig.publish(8..9);
    rig.archive("--flush").exits(3, &["ch08: 2 messages are lost", "ch09: 2 messages are lost"]);
    for channel in CHANNELS {
        rig.send(channel, encode_scan(&Scan { sequence: 0, ..rig.scan(20) }));
    }
    rig.archive("--flush").ok();
    rig.assert_holds((0..6).chain([8, 20]));
}

#[test]
fn the_largest_messages_get_through() {
    let rig = Rig::new(PAST);
    for sequence in 0..5 {
        let values = vec![1.0; 130_000];
        rig.send(8, encode_scan(&Scan { interval: 1000, values, ..rig.scan(sequence) }));
    }
    rig.archive("").exits(0, &["650,000 samples"]);
}

#[test]
fn a_disk_that_takes_nothing_moves_no_checkpoint() {
    let rig = Rig::new(PAST);
    rig.publish(0..5);
    // Output goes through a pipe, which the limit on the size of files does not touch.
    let script = format!("(trap '' XFSZ; ulimit -f 0; {}) 2>&1 | cat >&2", rig.command(""));
    rig.sandbox.sh(&script).exits(1, &["cannot write", "part-0001"]);
    assert_eq!(rig.sandbox.glob("parquet/**/*.json"), [""; 0]);
    rig.archive("").ok();
    rig.assert_holds(0..5);
}

#[test]
fn housekeeping_that_fails_stops_no_mode() {
    let rig = Rig::new(PAST);
    let obstacles = obstruct_housekeeping(&rig.sandbox, "parquet");
    let command =
        |flags| rig.command(flags).replacen("exec", &format!("exec {}", unprivileged()), 1);
    for (reads, flags) in [(0..3, ""), (3..6, "--flush")] {
        rig.publish(reads.clone());
        rig.sandbox.sh(&command(flags)).exits(3, &obstacles);
        rig.assert_holds(0..reads.end);
    }
    rig.publish(6..12);
    let follower = rig.sandbox.spawn(&command("--follow"));
    rig.wait_for_parts(3);
    follower.signal(Signal::INT);
    follower.wait().exits(3, &obstacles);
    rig.assert_holds(0..12);
}

#[test]
fn flags_that_need_nats_are_refused_on_a_pipe() {
    for flag in ["--flush", "--follow", "--server nats://127.0.0.1:1", "--asset 7", "--channels 8"]
    {
        Sandbox::new().sh(&format!("avdaq archive {flag}")).exits(2, &["--nats"]);
    }
}
