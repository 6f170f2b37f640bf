//! Runs that are killed, meet another, or find the disk full.

use std::time::Duration;

use rustix::process::Signal;

use super::*;

/// What an undisturbed run leaves: the export, and how many files.
fn outcome(sandbox: &Sandbox, command: &str) -> (String, usize) {
    sandbox.sh(&format!("avdaq {command}")).ok();
    (sandbox.exported(), sandbox.files().lines().count())
}

#[test]
fn a_second_run_exits_4_until_the_first_is_killed() {
    for command in WRITERS {
        let sandbox = crashed();
        let before = sandbox.exported();
        let (first, reader) = sandbox.held_before_the_swap(command);
        for second in WRITERS {
            sandbox.sh(&format!("avdaq {second}")).exits(4, &["another avdaq holds it"]);
        }
        sandbox.sh("avdaq dedupe --dry-run").ok();

        first.signal(Signal::KILL);
        assert_eq!(first.wait().status.code(), None);
        drop(reader);
        assert!(sandbox.exported() == before, "{command}");
        assert!(
            sandbox.sh("avdaq verify").exits(3, &[]).contains("an interrupted rewrite left it")
        );
        assert!(outcome(&sandbox, command) == outcome(&crashed(), command), "{command}");
    }
}

#[test]
fn a_run_that_is_killed_during_its_swap_is_finished_by_the_next() {
    let mut rng = fastrand::Rng::with_seed(1);
    for command in WRITERS {
        let expected = outcome(&crashed(), command);
        for _ in 0..6 {
            let sandbox = crashed();
            let before = sandbox.exported();
            let (run, reader) = sandbox.held_before_the_swap(command);
            drop(reader);
            std::thread::sleep(Duration::from_micros(rng.u64(..8000)));
            drop(run);
            assert!(!REWRITES.contains(&command) || sandbox.exported() == before, "{command}");
            assert!(outcome(&sandbox, command) == expected, "{command}");
        }
    }
}

#[test]
fn a_full_disk_changes_nothing_and_the_next_run_does_the_job() {
    for command in WRITERS {
        let sandbox = crashed();
        let before = sandbox.files();
        // Writes past the limit fail as they do on a full disk. Pipes have no limit.
        let script = format!("(trap '' XFSZ; ulimit -f 1; avdaq {command}) 2>&1 | cat >&2");
        sandbox.sh(&script).exits(1, &["cannot write parquet/", "nothing is lost: make room"]);
        assert_eq!(sandbox.files(), before, "{command}");
        assert!(outcome(&sandbox, command) == outcome(&crashed(), command), "{command}");
    }
}
