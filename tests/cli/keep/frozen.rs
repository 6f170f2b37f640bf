//! An archive whose `dedupe` the first release left in the middle of a swap. It is never regenerated.

use super::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/swap-v1");
const RECORD: &str = "parquet/.avdaq/upkeep/swap-*.json";

/// The old parts are numbers 1 and 2, and the new ones 4 and 5.
fn interrupted() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("cp -r '{FIXTURE}'/* . && avdaq export | cmp - samples.csv")).ok();
    sandbox
}

/// Runs a command that has no work of its own here, and checks which parts are left.
#[track_caller]
fn assert_settles_on(sandbox: &Sandbox, numbers: [usize; 2]) {
    sandbox.sh("avdaq quarantine-repair && avdaq export | cmp - samples.csv").ok();
    assert_eq!(sandbox.glob(&format!("{CH08}/*")), numbers.map(part));
    assert_eq!(sandbox.glob(RECORD), [""; 0]);
}

#[test]
fn the_frozen_swap_is_finished() {
    let sandbox = interrupted();
    assert!(sandbox.sh("avdaq verify").ok().contains("a swap of parts is unfinished"));
    assert_settles_on(&sandbox, [4, 5]);
}

#[test]
fn the_frozen_swap_is_undone_if_a_new_part_is_missing() {
    let sandbox = interrupted();
    sandbox.sh(&format!("rm {}", part(4))).ok();
    assert_settles_on(&sandbox, [1, 2]);
}

#[test]
fn a_record_of_a_later_version_is_named_and_not_acted_on() {
    let sandbox = interrupted();
    sandbox.sh(&format!(r#"sed -i 's/"version":1/"version":2/' {RECORD}"#)).ok();
    let before = sandbox.files();
    sandbox
        .sh("avdaq quarantine-repair")
        .exits(3, &["from a later avdaq; deleting it loses no data"]);
    assert_eq!(sandbox.files(), before);
}
