//! Copies of a sample of which one has corrected another.

use super::*;
use crate::archive::part::REPLACED_KEY;

/// A part under the last of `gains`, which has replaced the others. A gain of 0 is the identity.
fn with_history(seconds: std::ops::Range<i64>, gains: &[u8]) -> Vec<u8> {
    let mut replaced: Vec<_> = gains.iter().copied().map(with_gain).collect();
    let calibration = &replaced.pop().unwrap();
    let entry = (REPLACED_KEY.to_owned(), serde_json::to_string(&replaced).ok());
    let other_metadata = &Vec::from_iter((!replaced.is_empty()).then_some(entry));
    let (window, effort) = (None, Effort::Standard);
    let description = Description { calibration, window, other_metadata, effort };
    part::encode(&samples(&rows(seconds)), description)
}

fn with_gain(gain: u8) -> Arc<Calibration> {
    if gain == 0 { Arc::default() } else { linear(gain.into()) }
}

#[test]
fn the_copy_that_corrected_the_other_wins_in_readers_and_rewrites() {
    let cases: [(&[&[u8]], u8); 9] = [
        (&[&[1], &[1, 2]], 2),
        (&[&[1, 2], &[1]], 2),
        (&[&[1], &[1, 0]], 0),
        (&[&[1, 2], &[1, 2, 1]], 1),
        (&[&[3, 4, 1], &[1, 2]], 2),
        (&[&[1], &[2], &[1, 2]], 2),
        (&[&[1], &[2], &[1, 3], &[1, 3, 4]], 4),
        // Neither has corrected the other, or each has as often.
        (&[&[1], &[3, 2]], 1),
        (&[&[2, 1], &[1, 2]], 1),
    ];
    for (histories, gain) in cases {
        let (_folder, archive) = scratch();
        for (number, gains) in (1..).zip(histories) {
            put(&archive, number, &with_history(0..100, gains));
        }
        let expected = calibrated(&rows(0..100), &with_gain(gain));
        assert!(exported(&archive) == expected, "{histories:?}");
        let best = Recompress { all: true, effort: Effort::Best };
        recompress(&archive, options(&Selection::ALL), best).unwrap();
        assert!(exported(&archive) == expected, "recompress of {histories:?}");
        dedupe(&archive, options(&Selection::ALL), None).unwrap();
        assert!(exported(&archive) == expected, "dedupe of {histories:?}");
        assert_eq!(parts(&archive).len(), 1);
    }
}

#[test]
fn a_correction_wins_only_its_own_samples_and_verify_counts_them() {
    let (_folder, archive) = scratch();
    put(&archive, 1, &with_history(0..100, &[1]));
    put(&archive, 9, &with_history(30..50, &[1, 2]));
    let stretches = [(0..30, 1), (30..50, 2), (50..100, 1)];
    let expected = stretches.map(|(span, gain)| calibrated(&rows(span), &with_gain(gain))).concat();
    let differing = || {
        let findings = verify(&archive, options(&Selection::ALL)).unwrap().findings.into_iter();
        Vec::from_iter(findings.filter(|found| found.kind == FindingKind::CalibrationsDiffer))
    };
    assert!(exported(&archive) == expected);
    assert!(differing()[0].detail.contains(&format!("pass over 20 under {},", linear(1.0))));

    dedupe(&archive, options(&Selection::ALL), None).unwrap();
    assert!(exported(&archive) == expected);
    assert!(differing().is_empty());
}

#[test]
fn a_correction_that_turns_up_outside_the_parts_is_put_back() {
    for (name, command) in [
        ("../ch08.dedupe-old/part-0009.parquet", AnyCommand::Dedupe(None)),
        ("part-0009.parquet.corrupt.quarantined-1-0", AnyCommand::Repair),
    ] {
        let (_folder, archive) = scratch();
        put(&archive, 1, &with_history(0..100, &[1]));
        let outside = place(&archive, 0, name, &with_history(0..100, &[1, 2]));
        command.run(&archive, options(&Selection::ALL)).unwrap();
        assert!(exported(&archive) == calibrated(&rows(0..100), &linear(2.0)), "{name}");
        assert!(!outside.exists(), "{name}");
    }
}
