//! A folder that another program has locked holds up only its own channel.

use avdaq::internal::durable::Lock;
use avdaq::internal::model::Day;
use rustix::process::Signal;

use super::*;

const WAITS: &str = "ch08: another program has locked it";

impl Rig {
    fn lock_channel_8(&self) -> Lock {
        let day = Day::of(self.start);
        let folder = self.sandbox.path(format!("parquet/asset001/{day}/ch08"));
        std::fs::create_dir_all(&folder).unwrap();
        Lock::folder_exclusive(&folder).unwrap()
    }

    fn part_counts(&self) -> [usize; 2] {
        CHANNELS.map(|channel| self.parts(channel).len())
    }
}

#[test]
fn a_one_off_run_stores_the_others_and_leaves_the_channel_to_the_next() {
    for (flags, parts) in [("", 4), ("--flush", 5)] {
        let rig = Rig::new(FUTURE);
        rig.publish(0..11);
        rig.archive("").ok();
        let checkpoint = rig.checkpoint(8);
        let lock = rig.lock_channel_8();
        rig.publish(11..45);
        rig.archive(flags).exits(3, &[WAITS, "still locked"]);
        assert_eq!((rig.part_counts(), rig.checkpoint(8)), ([1, parts], checkpoint));
        drop(lock);
        rig.archive("--flush").ok();
        rig.assert_holds(0..45);
        assert_eq!(rig.part_counts(), [5, 5]);
    }
}

#[test]
fn a_window_that_the_clock_closes_is_left_too() {
    let rig = Rig::new(PAST);
    let lock = rig.lock_channel_8();
    rig.publish(0..3);
    rig.archive("").exits(3, &[WAITS]);
    assert_eq!(rig.part_counts(), [0, 1]);
    drop(lock);
    rig.archive("").ok();
    rig.assert_holds(0..3);
}

#[test]
fn a_follower_goes_on_through_a_restart_of_the_server_and_then_catches_up() {
    let mut rig = Rig::new(FUTURE);
    let lock = rig.lock_channel_8();
    let follower = rig.follow();
    rig.publish(0..15);
    follower.wait_for_stderr(WAITS);
    rig.publish(15..25);
    wait_until("channel 9 has two parts", || rig.part_counts() == [0, 2]);
    rig.server.stop();
    rig.server.resume();
    rig.publish(25..45);
    wait_until("channel 9 has four parts", || rig.part_counts() == [0, 4]);
    drop(lock);
    rig.publish(45..51);
    rig.wait_for_parts(5);
    assert!(follower.interrupt().contains("is free again"));
    rig.assert_holds(0..51);
    assert_eq!(rig.part_counts(), [6, 6]);
}

#[test]
fn a_follower_ends_at_a_signal_and_loses_nothing() {
    let rig = Rig::new(FUTURE);
    let lock = rig.lock_channel_8();
    rig.publish(0..25);
    let follower = rig.follow();
    follower.wait_for_stderr(WAITS);
    follower.signal(Signal::INT);
    follower.wait().exits(3, &["still locked"]);
    assert_eq!(rig.part_counts(), [0, 3]);
    drop(lock);
    rig.archive("--flush").ok();
    rig.assert_holds(0..25);
}

#[test]
fn what_waits_under_former_names_is_fetched_once_its_folder_is_free() {
    let rig = Rig::new(FUTURE);
    let lock = rig.lock_channel_8();
    rig.publish(0..25);
    for source in ["lj", "renamed"] {
        let document =
            json!({"site_id": "a7", "box_id": "b1", "source_id": source, "rotate_secs": 10});
        rig.server.put_config("key", &document.to_string());
    }
    let follow = format!("exec avdaq archive {} --config-key key --follow", rig.server.flags());
    let follower = rig.sandbox.spawn(&follow);
    follower.wait_for_stderr("following avenars.a7.b1.renamed");
    assert_eq!(rig.part_counts(), [0, 3]);
    drop(lock);
    rig.wait_for_parts(3);
    follower.interrupt();
    rig.assert_holds(0..25);
}
