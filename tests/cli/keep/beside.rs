//! Upkeep beside readers and archivers.

use std::io::Write;

use super::*;
use crate::support::simulate;

#[test]
fn an_export_gives_the_same_bytes_before_during_and_after() {
    let sandbox = untidy();
    let before = sandbox.exported();
    let script = "avdaq recompress && for s in 7 100 31 300 13; do \
                  avdaq dedupe --rotate-secs $s || exit; done; touch done";
    let upkeep = sandbox.spawn(script);
    wait_until("upkeep is done", || {
        let done = sandbox.path("done").exists();
        assert!(sandbox.exported() == before);
        done
    });
    upkeep.wait().ok();
}

#[test]
fn our_archiver_loses_nothing_to_upkeep_in_its_folder() {
    let (sandbox, undisturbed) = (untidy(), untidy());
    let stream = simulate("2026-09-23T12:10", "12m");
    undisturbed.sh(&format!("{stream} | tee frames | avdaq archive")).ok();
    let frames = undisturbed.read("frames");
    let mut pieces = frames.chunks(frames.len().div_ceil(6));

    sandbox.sh("mkfifo pipe").ok();
    let archiver = sandbox.spawn("exec avdaq archive < pipe");
    let mut pipe = File::options().write(true).open(sandbox.path("pipe")).unwrap();
    pipe.write_all(pieces.next().unwrap()).unwrap();
    wait_until("a part is begun", || !sandbox.glob(&format!("{CH08}/*.inprogress")).is_empty());
    let commands =
        ["recompress", "dedupe", "quarantine-repair", "verify", "dedupe --rotate-secs 9"];
    for (piece, command) in pieces.zip(commands) {
        let upkeep = sandbox.spawn(&format!("avdaq {command}"));
        pipe.write_all(piece).unwrap();
        upkeep.wait().ok();
    }
    drop(pipe);
    archiver.wait().ok();
    assert!(sandbox.exported() == undisturbed.exported());
    sandbox.sh("avdaq verify").exits(0, &["0 problems and 0 notes"]);
}

#[test]
fn an_archiver_that_takes_no_lock_can_begin_a_part_during_a_swap() {
    let undisturbed = untidy();
    undisturbed.write(&part(4), legacy(600..700, 2));
    for number in 4..8 {
        let (sandbox, in_progress) = (untidy(), part(number) + ".inprogress");
        let (run, reader) = sandbox.held_before_the_swap("dedupe");
        sandbox.write(&in_progress, legacy(600..700, 2));
        drop(reader);
        run.wait().ok();
        std::fs::rename(sandbox.path(in_progress), sandbox.path(part(number))).unwrap();
        assert!(sandbox.exported() == undisturbed.exported(), "part {number}");
    }
}
