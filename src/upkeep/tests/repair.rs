//! `quarantine-repair`, case by case.

use std::os::unix::fs::symlink;

use super::*;

fn run(archive: &Archive, channels: bool, gain: Option<f64>, delete: bool) -> UpkeepReport {
    let selection =
        Selection { channels: channels.then(|| [CHANNEL.channel].into()), ..Selection::ALL };
    let calibration = gain.map(|gain| Calibration::clone(&linear(gain)));
    super::super::repair(archive, options(&selection), &Repair { calibration, delete }).unwrap()
}

#[test]
fn a_lost_calibration_comes_from_neighbours_or_the_flag_and_is_never_guessed() {
    for (neighbours, channels, flag, expected) in [
        (&[1.0][..], false, None, Some(1.0)),
        (&[1.0], false, Some(7.0), Some(1.0)),
        (&[1.0], true, Some(7.0), Some(7.0)),
        (&[1.0, 2.0], false, Some(7.0), Some(7.0)),
        (&[1.0, 2.0], true, None, None),
        (&[], false, None, None),
    ] {
        let (_folder, archive) = scratch();
        for (&gain, number) in neighbours.iter().zip(2..) {
            put(&archive, number, &legacy(&[], &linear(gain)));
        }
        let original = put(&archive, 1, &footerless(legacy(&rows(0..100), &linear(5.0))));
        let report = run(&archive, channels, flag, false);
        assert_eq!([report.needs_attention(), original.exists()], [expected.is_none(); 2]);
        let restored = expected.map(|gain| calibrated(&rows(0..100), &linear(gain)));
        assert_eq!(exported(&archive), restored.unwrap_or_default());
    }
}

#[test]
fn only_lacking_rows_at_free_times_are_added() {
    let ((_folder, archive), one) = (scratch(), linear(1.0));
    let mut held = rows(0..50);
    held[7].1 = 99.0;
    put(&archive, 1, &legacy(&held, &one));
    let original = quarantine(&archive, 2, &legacy(&rows(0..100), &one));
    for added in [50, 0] {
        let report = run(&archive, false, None, true);
        assert_eq!((report.salvaged[0].added, report.conflicts), (added, 1));
        assert!(report.needs_attention() && original.exists());
    }
    assert_eq!(exported(&archive), calibrated(&[held, rows(50..100)].concat(), &one));
}

#[test]
fn delete_spares_what_is_not_accounted_for() {
    let ((_folder, archive), one) = (scratch(), linear(1.0));
    let (mut torn, mut damaged) =
        (footerless(legacy(&rows(200..300), &one)), legacy(&rows(300..400), &one));
    torn.pop();
    damaged[4] = 0;
    let files = [
        Vec::new(),
        legacy(&rows(0..100), &one),
        footerless(legacy(&rows(100..200), &one)),
        torn,
        damaged,
    ];
    let paths: Vec<_> =
        files.iter().zip(1..).map(|(file, number)| quarantine(&archive, number, file)).collect();
    let kept = || paths.iter().map(|path| path.exists()).collect::<Vec<_>>();

    let report = run(&archive, false, None, false);
    assert_eq!(report.salvaged.iter().filter(|file| file.unverified).count(), 3);
    assert_eq!(exported(&archive), calibrated(&[rows(0..250), rows(350..400)].concat(), &one));
    assert_eq!(kept(), [true; 5]);
    assert_eq!(run(&archive, false, None, true).change().written.files, 0);
    assert_eq!(kept(), [false, false, true, true, true]);
    assert!(!verify(&archive, options(&Selection::ALL)).unwrap().needs_attention());
}

#[test]
fn an_unverified_original_stays_until_its_rows_have_come_from_elsewhere() {
    let ((_folder, archive), one) = (scratch(), linear(1.0));
    put(&archive, 1, &legacy(&rows(0..50), &one));
    let cut_short = footerless(legacy(&rows(0..100), &one));
    let originals = [2, 3].map(|number| quarantine(&archive, number, &cut_short));
    for _ in 0..2 {
        assert!(!run(&archive, false, None, true).needs_attention());
        assert!(originals.iter().all(|path| path.exists()));
        dedupe(&archive, options(&Selection::ALL), None).unwrap();
    }
    let findings = verify(&archive, options(&Selection::ALL)).unwrap().findings;
    assert!(findings.iter().flat_map(|found| &found.fix).all(|fix| fix.starts_with("rm -i")));

    put(&archive, 9, &compressed(&rows(0..100), &one));
    run(&archive, false, None, true);
    assert!(!originals.iter().any(|path| path.exists()));
}

#[test]
fn a_file_is_no_copy_of_itself_through_a_link() {
    let ((_folder, archive), one) = (scratch(), linear(1.0));
    let original = quarantine(&archive, 1, &legacy(&rows(0..100), &one));
    symlink(&original, original.with_file_name("part-0002.parquet")).unwrap();
    let moved_aside = "../ch08.dedupe-old/part-0001.parquet";
    let old = place(&archive, -1, moved_aside, &legacy(&rows(-100..0), &one));
    let old = old.parent().unwrap();
    symlink(old, old.with_extension("")).unwrap();

    run(&archive, false, None, true);
    assert!(dedupe(&archive, options(&Selection::ALL), None).unwrap().needs_attention());
    assert_eq!(exported(&archive), calibrated(&rows(-100..100), &one));
}

#[test]
fn a_part_that_reaches_across_midnight_holds_its_times() {
    let ((_folder, archive), one) = (scratch(), linear(1.0));
    place(&archive, -1, "part-0001.parquet", &legacy(&rows(-50..50), &one));
    let mut found = rows(0..100);
    found[7].1 = 99.0;
    quarantine(&archive, 1, &legacy(&found, &one));
    let report = run(&archive, false, None, false);
    assert_eq!((report.salvaged[0].added, report.conflicts), (50, 1));
    assert_eq!(exported(&archive), calibrated(&rows(-50..100), &one));
}

#[test]
fn a_damaged_neighbour_can_disagree() {
    let (_folder, archive) = scratch();
    put(&archive, 1, &legacy(&rows(0..100), &linear(1.0)));
    quarantine(&archive, 2, &footerless(sealed(&samples(&rows(100..200)), &linear(2.0))));
    let mut damaged = legacy(&rows(200..300), &linear(2.0));
    damaged[4] = 0;
    quarantine(&archive, 3, &damaged);
    let report = run(&archive, false, None, false);
    assert!(report.needs_attention());
    assert_eq!(report.change().written.rows, 50);
}

#[test]
fn verify_names_no_command_that_would_do_nothing() {
    let ((_folder, archive), one) = (scratch(), linear(1.0));
    put(&archive, 1, &legacy(&[], &one));
    put(&archive, 2, &compressed(&[(at(0), 99.0)], &one));
    quarantine(&archive, 3, &footerless(legacy(&rows(0..1), &one)));
    let findings = verify(&archive, options(&Selection::ALL)).unwrap().findings;
    let listed: Vec<_> = findings.into_iter().map(|found| (found.kind, found.fix)).collect();
    assert_eq!(listed, [(FindingKind::Empty, None), (FindingKind::Quarantined, None)]);
}

#[test]
fn nothing_in_a_footer_that_fails_its_seal_is_used() {
    let (_folder, archive) = scratch();
    let mut content = sealed(&samples(&rows(0..100)), &linear(4.0));
    let gain = memchr::memmem::find(&content, b"4.0").unwrap();
    content[gain] = b'5';
    put(&archive, 1, &content);
    assert!(run(&archive, false, None, false).needs_attention());
    assert!(!run(&archive, false, Some(4.0), false).needs_attention());
    assert_eq!(exported(&archive), calibrated(&rows(0..100), &linear(4.0)));
    let names: Vec<_> = snapshot(archive.root()).into_keys().collect();
    assert!(
        names[0].to_str().unwrap().contains("part-0001.parquet.corrupt.quarantined-"),
        "{names:?}"
    );
}
