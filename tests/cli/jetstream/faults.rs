//! Each sample once, whatever happens to the archiver, its state or the server.

use rustix::process::Signal;

use super::*;

/// Upsets the rig between two one-off runs, and then under a follower with a window open.
fn survives(fault: impl Fn(&mut Rig)) {
    let mut rig = Rig::new(FUTURE);
    rig.publish(0..15);
    rig.archive("--flush").ok();
    fault(&mut rig);
    rig.publish(15..25);
    rig.archive("").ok();
    rig.assert_holds(0..20);

    let follower = rig.follow();
    wait_until("a window is open", || rig.sandbox.glob("parquet/**/*.inprogress").len() == 2);
    fault(&mut rig);
    rig.publish(25..45);
    wait_until("four windows are stored", || rig.values(9).len() >= 160);
    follower.signal(Signal::INT);
    follower.wait().ok();
    rig.archive("--flush").ok();
    rig.assert_holds(0..45);
}

#[test]
fn the_state_is_deleted() {
    survives(|rig| std::fs::remove_dir_all(rig.sandbox.path("parquet/.archiver-state")).unwrap());
}

#[test]
fn the_state_is_damaged() {
    survives(|rig| {
        let mut too_far = rig.checkpoint(9);
        too_far["archived_through_seq"] = 44.into();
        rig.sandbox.write(&Rig::checkpoint_path(9), too_far.to_string());
        rig.sandbox.write(&Rig::checkpoint_path(8), "{\"stream\0\0");
    });
}

#[test]
fn the_server_restarts_without_its_consumers() {
    survives(|rig| {
        rig.server.kill();
        let consumers = rig.server.store().join("jetstream/$G/streams/labjacks/obs");
        std::fs::remove_dir_all(consumers).unwrap();
        rig.server.resume();
    });
}

#[test]
fn the_consumer_is_deleted_while_idle() {
    survives(|rig| {
        for name in rig.consumers() {
            rig.server.api(&format!("CONSUMER.DELETE.labjacks.{name}"), Value::Null);
        }
    });
}

#[test]
fn the_stream_is_updated_between_restarts_which_can_move_its_creation_time() {
    survives(|rig| {
        rig.server.restart();
        rig.server.api("STREAM.UPDATE.labjacks", rig.stream()["config"].take());
        rig.server.restart();
    });
}

#[test]
fn the_stream_is_recreated() {
    survives(|rig| {
        rig.server.api("STREAM.DELETE.labjacks", Value::Null);
        rig.create_stream();
    });
}

#[test]
fn the_server_loses_its_tail_and_reuses_the_numbers() {
    let mut rig = Rig::new(FUTURE);
    rig.publish(0..12);
    let cut_power = rig.snapshot();
    rig.publish(12..18);
    rig.archive("--flush").ok();
    cut_power(&mut rig);
    // Copies of what was lost come late, right where the checkpoint points.
    rig.publish(18..22);
    rig.publish(12..18);
    rig.archive("--flush").exits(0, &["given its sequence to another message"]);
    rig.assert_holds(0..22);
}

#[test]
fn a_follower_keeps_what_the_server_has_lost() {
    let mut rig = Rig::new(FUTURE);
    rig.publish(0..5);
    let cut_power = rig.snapshot();
    rig.publish(5..13);
    let follower = rig.follow();
    wait_until("a window is open", || {
        rig.sandbox.glob("parquet/**/*2.parquet.inprogress").len() == 2
    });
    follower.signal(Signal::STOP);
    cut_power(&mut rig);
    rig.publish(13..31);
    follower.signal(Signal::CONT);
    wait_until("three windows are stored", || rig.values(9).len() >= 120);
    follower.signal(Signal::INT);
    follower.wait().ok();
    rig.assert_holds(0..31);
}

#[test]
fn the_archiver_is_killed_again_and_again() {
    let (rig, mut rng) = (Rig::new(FUTURE + SECOND / 2), fastrand::Rng::with_seed(1));
    for round in 0..15 {
        rig.publish(round * 27..round * 27 + 27);
        let run = rig.sandbox.spawn(&rig.command(["", "--flush", "--follow"][rng.usize(..3)]));
        std::thread::sleep(std::time::Duration::from_millis(rng.u64(..150)));
        drop(run);
    }
    rig.archive("--flush").ok();
    rig.assert_holds(0..405);
}

#[test]
fn messages_that_retention_removed_unread_are_reported_once() {
    let rig = Rig::new(FUTURE);
    let purge = |keep: u64| rig.server.api("STREAM.PURGE.labjacks", json!({"keep": keep}));
    rig.publish(0..5);
    rig.archive("--flush").ok();
    purge(0);
    rig.publish(5..8);
    rig.archive("--flush").ok();

    rig.publish(8..12);
    purge(2);
    rig.archive("--flush").exits(3, &["ch08: 3 messages are lost", "retention"]);
    rig.publish(12..14);
    rig.archive("").ok();
    purge(0);
    rig.archive("").exits(3, &["ch09: retention removed", "26 to 28"]);
    rig.archive("").ok();
    rig.assert_holds((0..8).chain([11]));
}

#[test]
fn it_takes_over_from_avena_rs_and_leaves_its_consumer_alone() {
    let rig = Rig::new(FUTURE);
    let name = "archiver-b1-labjack-lj-8-current";
    let config = json!({"durable_name": name, "ack_policy": "explicit"});
    let theirs = json!({"stream_name": "labjacks", "config": config});
    rig.server.api(&format!("CONSUMER.DURABLE.CREATE.labjacks.{name}"), theirs);
    rig.publish(0..35);
    rig.archive("").ok();
    // Its checkpoints lag behind its parts, and an ack floor may lie on another subject.
    rig.write_bare_checkpoint(8, 40);
    rig.write_bare_checkpoint(9, 40);

    rig.archive("--flush").exits(0, &["stored 40 samples", "had 80"]);
    rig.assert_holds(0..35);
    let theirs = rig.server.api(&format!("CONSUMER.INFO.labjacks.{name}"), Value::Null);
    assert_eq!(theirs["num_pending"], 70);
}

#[test]
fn a_checkpoint_of_another_archive_skips_nothing() {
    let rig = Rig::new(FUTURE);
    rig.publish(0..15);
    rig.archive("other --flush --state-dir state").ok();
    let script = format!("export ARCHIVER_STATE_DIR=state; {}", rig.command("--flush"));
    rig.sandbox.sh(&script).exits(0, &["not in this archive"]);
    rig.assert_holds(0..15);
    assert_eq!(rig.sandbox.glob("*/.archiver-state"), [""; 0]);
}
