//! The crontab's command lines.

use jiff::{SignedDuration, Timestamp};

use super::*;
use crate::support::{Finished, json_lines};

/// Runs each job in the order of the file, as cron would: in sh, with the file's variables.
fn run_jobs(sandbox: &Sandbox) -> Vec<Finished> {
    let crontab = relocated(sandbox, "crontab");
    let lines = crontab.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let (variables, jobs): (Vec<_>, Vec<_>) = lines.partition(|line| !line.contains(' '));
    let variables = variables.join(" ").replace("PATH=", "PATH=$PATH:");
    let run = |job: &&str| {
        let [.., user, command] = job.splitn(7, ' ').collect::<Vec<_>>()[..] else { panic!() };
        assert_eq!(user, if command.contains("avdaq ") { "avdaq" } else { "root" });
        assert!(!command.contains('%'), "cron takes % for a line break");
        sandbox.sh(&format!("{variables} sh -c '{command}'"))
    };
    jobs.iter().map(run).collect()
}

/// Publishes the last two hours, but for the `missing` minutes at their end.
fn record(sandbox: &Sandbox, missing: u32) {
    let start = Timestamp::now() - SignedDuration::from_hours(2);
    let extent = format!("--rate 1 --channels 8 --start {start} --duration {}m", 120 - missing);
    let stream = "avdaq stream --nats $AVDAQ_SOURCE $AVDAQ_STREAM";
    sandbox.sh(&format!("set -a; . {SETTINGS}; {stream} {extent}")).ok();
}

#[test]
fn the_jobs_archive_and_tidy_up_without_a_word() {
    let server = NatsServer::start();
    let sandbox = installed(&server);
    record(&sandbox, 7);
    let assert_silent = || {
        let jobs = run_jobs(&sandbox);
        assert_eq!(jobs.len(), 5);
        for job in jobs {
            assert_eq!((job.stderr.clone(), job.ok()), Default::default());
        }
        let listed = sandbox.sh("avdaq ls var/lib/avdaq/parquet --json").ok();
        assert_eq!(json_lines(&listed)[0]["rows"], 113 * 60);
    };
    assert_silent();

    let part = &sandbox.glob("var/**/*.parquet")[0];
    let quarantined = format!("{part}.inprogress.unfinished.quarantined-1-0");
    sandbox.write(&quarantined, "");
    sandbox.sh(&format!("cp {part} $(dirname {part})/part-0100.parquet")).ok();
    assert_silent();
    assert!(!sandbox.path(quarantined).exists());
}

#[test]
fn only_the_gap_alarm_speaks_when_recording_has_stopped() {
    let server = NatsServer::start();
    let sandbox = installed(&server);
    record(&sandbox, 20);
    let mut loud = run_jobs(&sandbox);
    loud.retain(|job| !(job.stdout.is_empty() && job.stderr.is_empty()));
    assert_eq!(loud.len(), 1);
    assert!(loud.remove(0).exits(3, &["ch08"]).contains("gap"));
}

#[test]
fn the_jobs_send_and_free_old_days_once_a_copy_is_named() {
    let server = NatsServer::start();
    let sandbox = installed(&server);
    record(&sandbox, 7);
    assert_an_old_day_moves_to_the_copy(&sandbox, || {
        for job in run_jobs(&sandbox) {
            assert_eq!((job.stderr.clone(), job.ok()), Default::default());
        }
    });
}
