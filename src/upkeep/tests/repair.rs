//! `quarantine-repair`, case by case.

use super::*;

fn run(archive: &Archive, channels: bool, gain: Option<f64>, delete: bool) -> Report {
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
    assert_eq!(kept(), [false, false, false, true, true]);
    assert!(!verify(&archive, options(&Selection::ALL)).unwrap().needs_attention());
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
