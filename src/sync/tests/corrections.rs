//! Whose correction stands, whatever upkeep has made of the parts.

use fastrand::Rng;

use super::*;
use crate::durable::faulty::seeds;

/// One sample, as its user would think of it.
#[derive(Clone, Copy)]
struct Expected {
    own: f64,
    copied: f64,
    is_new_on_box: bool,
    is_new_in_copy: bool,
}

#[test]
fn each_sample_ends_with_the_correction_that_should_stand() {
    for seed in seeds(60) {
        let (site, mut rng) = (synced(0..5), Rng::with_seed(seed));
        let start = Expected { own: 1.0, copied: 1.0, is_new_on_box: false, is_new_in_copy: false };
        let mut expected = [start; 5];
        for gain in (2..14).map(f64::from) {
            let first = rng.usize(..5);
            let end = rng.usize(first + 1..=5);
            let (minutes, selected) = (first as i64..end as i64, &mut expected[first..end]);
            match rng.u8(..8) {
                0..2 => {
                    recalibrate(&site.own, minutes, gain).unwrap();
                    selected.iter_mut().for_each(|it| (it.own, it.is_new_on_box) = (gain, true));
                }
                2 => {
                    recalibrate(&site.copied, minutes, gain).unwrap();
                    selected
                        .iter_mut()
                        .for_each(|it| (it.copied, it.is_new_in_copy) = (gain, true));
                }
                3 => _ = dedupe(&site.own).unwrap(),
                4 => _ = dedupe(&site.copied).unwrap(),
                _ => {
                    for sent in expected.iter_mut().filter(|it| !it.is_new_in_copy) {
                        (sent.copied, sent.is_new_on_box) = (sent.own, false);
                    }
                    let has_conflict = expected.iter().any(|it| it.is_new_on_box);
                    assert_eq!(!site.sync().findings.is_empty(), has_conflict, "seed {seed}");
                    assert_eq!(
                        gain_list(&site.copied),
                        expected.map(|it| it.copied),
                        "seed {seed}"
                    );
                    site.assert_no_copies();
                }
            }
        }
    }
}

#[test]
fn a_correction_that_was_undone_says_nothing_of_the_rows_that_it_is_merged_with() {
    for is_undone_on_box in [true, false] {
        let site = synced(0..5);
        let (undone, corrected) =
            if is_undone_on_box { (&site.own, &site.copied) } else { (&site.copied, &site.own) };
        recalibrate(corrected, 0..2, 2.0).unwrap();
        recalibrate(undone, 2..5, 2.0).unwrap();
        recalibrate(undone, 2..5, 1.0).unwrap();
        dedupe(undone).unwrap();
        assert_eq!(kinds(&site.sync().findings), []);
        assert_eq!(gain_list(&site.copied), [2.0, 2.0, 1.0, 1.0, 1.0]);
    }
}

#[test]
fn a_correction_that_the_copy_has_tried_and_undone_is_a_conflict() {
    let site = synced(0..2);
    recalibrate(&site.copied, 0..2, 2.0).unwrap();
    recalibrate(&site.copied, 0..2, 1.0).unwrap();
    recalibrate(&site.own, 0..2, 2.0).unwrap();
    assert_eq!(kinds(&site.sync().findings), [SyncFindingKind::Conflict]);
}

#[test]
fn rows_that_the_box_has_corrected_a_different_number_of_times_are_no_conflict() {
    let site = synced(0..5);
    recalibrate(&site.own, 2..5, 2.0).unwrap();
    site.sync();
    recalibrate(&site.own, 0..5, 3.0).unwrap();
    dedupe(&site.own).unwrap();
    assert_eq!(kinds(&site.sync().findings), []);
    assert_eq!(gain_list(&site.copied), [3.0; 5]);
}

#[test]
fn either_side_can_end_a_conflict_for_good() {
    for box_gives_way in [true, false] {
        let site = synced(0..2);
        recalibrate(&site.own, 0..2, 2.0).unwrap();
        recalibrate(&site.copied, 0..2, 3.0).unwrap();
        assert_eq!(kinds(&site.sync().findings), [SyncFindingKind::Conflict]);
        let (side, gain) = if box_gives_way { (&site.own, 3.0) } else { (&site.copied, 2.0) };
        recalibrate(side, 0..2, gain).unwrap();
        assert_eq!(kinds(&site.sync().findings), []);
        recalibrate(&site.own, 0..2, 4.0).unwrap();
        assert_eq!(kinds(&site.sync().findings), []);
        assert_eq!(gain_list(&site.copied), [4.0; 2]);
    }
}

#[test]
fn a_correction_that_another_program_made_in_the_copy_stands() {
    let site = synced(0..2);
    let folder = site.copied.folder(CHANNEL, Day::of(at(0)));
    std::fs::write(&folder.list().unwrap().0[0].path, sealed(&rows(0..2), &linear(3.0))).unwrap();
    site.lose_receipts();
    assert_eq!(kinds(&site.sync().findings), []);
    recalibrate(&site.own, 0..2, 2.0).unwrap();
    assert_eq!(kinds(&site.sync().findings), [SyncFindingKind::Conflict]);
    assert_eq!(gain_list(&site.copied), [3.0; 2]);
}
