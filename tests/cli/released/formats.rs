//! Parts, frames and journals as a release wrote them. Each fixture holds `gauges.csv.zst`.

use super::FIXTURES;
use crate::support::Sandbox;

/// `script` turns a copy of the fixture into the archive `root`.
fn gives_every_sample(fixture: &str, script: &str) {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("cp -r '{FIXTURES}/{fixture}/.' . && {script}")).ok();
    let expected = sandbox.sh(&format!("zstd -dc '{FIXTURES}/gauges.csv.zst'")).ok();
    assert_eq!(sandbox.sh("avdaq export root").ok(), expected);
}

#[test]
fn parts_of_version_1() {
    gives_every_sample("part-v1", "avdaq verify root | grep 'format of avdaq 0.1.0'");
}

#[test]
fn parts_of_the_first_release_are_rewritten_once() {
    let written =
        |count| format!("avdaq recompress root --json | grep '\"files_written\":{count}'");
    let nothing_to_note = "test -z \"$(avdaq verify root)\"";
    gives_every_sample("part-v1", &[&written(3), &written(0), nothing_to_note].join(" && "));
}

#[test]
fn frames_of_version_1() {
    gives_every_sample("frames-v1", "avdaq archive root < gauges.frames");
}

#[test]
fn journals_of_version_1() {
    gives_every_sample("journal-v1", "avdaq archive root < /dev/null");
}
