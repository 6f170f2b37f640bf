//! What holds for any archive, any command, and a crash at any point.

use super::*;
use crate::durable::faulty::{FaultyDisk, SyncKind, seeds};

#[test]
fn no_sequence_of_commands_changes_the_samples() {
    for seed in seeds(60) {
        let ((_folder, archive), mut rng) = (scratch(), fastrand::Rng::with_seed(seed));
        fill_untidily(&archive, &mut rng);
        let mut expected = exported(&archive);
        for _ in 0..4 {
            let (command, selection) = AnyCommand::random(&mut rng);
            let case = format!("seed {seed}, {command:?} of {:?}", selection.range);
            let before = snapshot(archive.root());
            command.run(&archive, UpkeepOptions { dry_run: true, ..options(&selection) }).unwrap();
            assert!(snapshot(archive.root()) == before, "a dry run wrote: {case}");

            let report = command.run(&archive, options(&selection)).unwrap();
            assert!(report.findings.is_empty(), "{case}: {report:?}");
            if let AnyCommand::Recalibrate(new) = &command {
                let inside = expected.iter_mut().filter(|row| selection.range.contains(row.0));
                inside.for_each(|row| row.2 = new.clone());
            }
            assert!(exported(&archive) == expected, "the export changed: {case}");

            let after = snapshot(archive.root());
            command.run(&archive, options(&selection)).unwrap();
            assert!(snapshot(archive.root()) == after, "a second run wrote: {case}");
        }

        let window = Window::from_secs(60).unwrap();
        let report = dedupe(&archive, options(&Selection::ALL), Some(window)).unwrap();
        let parts = parts(&archive);
        let cell =
            |time, calibration: &Calibration| (window.around(time).start, calibration.to_string());
        let cells: std::collections::BTreeSet<_> =
            expected.iter().map(|row| cell(row.0, &row.2)).collect();
        assert_eq!(report.after(), parts.iter().map(PartTotals::of).sum(), "seed {seed}");
        assert_eq!(
            (parts.len(), report.after().rows),
            (cells.len(), expected.len() as u64),
            "seed {seed}"
        );
        assert!(
            !verify(&archive, options(&Selection::ALL)).unwrap().needs_attention(),
            "seed {seed}"
        );
    }
}

/// An untidy archive that also has something for `command` to bring back.
fn prepare(archive: &Archive, seed: u64) -> (AnyCommand, Selection) {
    let mut rng = fastrand::Rng::with_seed(seed);
    fill_untidily(archive, &mut rng);
    let (command, selection) = AnyCommand::random(&mut rng);
    if matches!(command, AnyCommand::Repair) {
        quarantine(archive, 20, &compressed(&rows(900..1300), &linear(5.0)));
        put(archive, 21, &footerless(sealed(&samples(&rows(1400..1700)), &linear(6.0))));
    } else if matches!(command, AnyCommand::Dedupe(_)) && rng.bool() {
        place(
            archive,
            0,
            "../ch08.dedupe-old/part-0001.parquet",
            &legacy(&rows(1000..1400), &linear(5.0)),
        );
        place(
            archive,
            0,
            "../ch08.dedupe-tmp/part-0001.parquet",
            &legacy(&rows(1000..1100), &linear(5.0)),
        );
    }
    (command, selection)
}

/// Whether a command that is stopped at a seeded point, and then run again, does as it should.
fn survives(seed: u64, skipped: Option<SyncKind>) -> Result<(), String> {
    let start = || {
        let faulty = FaultyDisk::new(seed);
        let archive = Archive::open_on(faulty.path(), faulty.disk()).unwrap();
        let job = prepare(&archive, seed);
        faulty.settle();
        (faulty, archive, job)
    };
    let (undisturbed, twin, (command, selection)) = start();
    let options = UpkeepOptions { jobs: NonZeroUsize::new(1), ..options(&selection) };
    let before = exported(&twin);
    command.run(&twin, options).unwrap();
    let after = exported(&twin);
    let check =
        |holds: bool, what| holds.then_some(()).ok_or(format!("seed {seed}, {command:?}: {what}"));

    let ((faulty, archive, _), mut rng) = (start(), fastrand::Rng::with_seed(!seed));
    skipped.into_iter().for_each(|kind| faulty.skip_syncs(kind));
    for _ in 0..2 {
        let point = rng.u64(..=undisturbed.steps());
        if rng.u8(..4) == 0 {
            faulty.fill_after(point, rng.u64(1..50));
        } else {
            faulty.stop_after(point);
        }
        drop(command.run(&archive, options));
        if rng.bool() {
            faulty.cut_power();
        } else {
            faulty.restart();
        }
        let now = exported(&archive);
        let has = |rows: &[ExportedRow], row: &ExportedRow| {
            rows[rows.partition_point(|other| other.0 < row.0)..]
                .iter()
                .take(4)
                .any(|other| other == row)
        };
        let is_kept = |row: &ExportedRow| has(&now, row) || !has(&after, row);
        check(now.len() >= before.len() && before.iter().all(is_kept), "rows are missing")?;
        check(now.iter().all(|row| has(&before, row) || has(&after, row)), "rows are wrong")?;
    }
    let report = command.run(&archive, options).map_err(|error| error.to_string())?;
    check(report.findings.is_empty() && exported(&archive) == after, "the job is unfinished")?;
    let shape = |archive: &Archive| {
        (snapshot(archive.root()).len(), parts(archive).iter().map(|p| p.rows).sum::<usize>())
    };
    // A hidden file in a folder that was written to, but not selected, waits for a wider run.
    check(selection != Selection::ALL || shape(&archive) == shape(&twin), "files are left over")
}

#[test]
fn a_crash_or_a_full_disk_changes_no_export_and_the_next_run_finishes() {
    for seed in seeds(100) {
        survives(seed, None).unwrap();
    }
}

#[test]
fn the_crash_test_notices_missing_syncs() {
    for kind in [SyncKind::File, SyncKind::Dir] {
        assert!((0..300).any(|seed| survives(seed, Some(kind)).is_err()), "{kind:?}");
    }
}
