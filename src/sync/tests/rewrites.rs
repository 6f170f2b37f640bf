//! Upkeep on either side, between runs that are not cut off.

use super::*;

#[test]
fn the_box_s_new_parts_replace_its_old_ones() {
    let site = synced(0..2);
    site.record(2..4).unwrap();
    site.sync();
    dedupe(&site.own).unwrap();
    let report = site.sync();
    assert_eq!((report.files_sent, report.files_replaced), (1, 2));

    recalibrate(&site.own, 1..3, 2.0).unwrap();
    let report = site.sync();
    assert_eq!((report.files_sent, report.files_replaced), (3, 1));
    assert_eq!(gain_list(&site.copied), [1.0, 2.0, 2.0, 1.0]);
    site.assert_no_copies();
}

#[test]
fn nothing_is_sent_again_after_upkeep_in_the_copy_even_without_receipts() {
    let site = synced(0..2);
    site.record(2..12).unwrap();
    site.sync();
    dedupe(&site.copied).unwrap();
    recalibrate(&site.copied, 3..7, 3.0).unwrap();
    let corrected = gains(&site.copied);
    site.lose_receipts();
    let report = site.sync();
    assert_eq!((report.files_sent, kinds(&report.findings)), (0, vec![]));
    assert!(site.prune().unwrap().days[0].deleted);
    assert_eq!((gains(&site.copied), gains(&site.own).len()), (corrected, 0));
}

#[test]
fn corrections_of_different_samples_of_one_part_both_stand() {
    let site = synced(0..5);
    recalibrate(&site.copied, 0..2, 3.0).unwrap();
    recalibrate(&site.own, 3..5, 2.0).unwrap();
    assert_eq!(kinds(&site.prune().unwrap().days[0].findings), [SyncFindingKind::Different]);
    assert_eq!(kinds(&site.sync().findings), []);
    assert_eq!(gain_list(&site.copied), [3.0, 3.0, 1.0, 2.0, 2.0]);
    site.assert_no_copies();
    assert!(site.prune().unwrap().days[0].deleted);
}

#[test]
fn where_both_have_corrected_a_sample_the_copy_s_stands_until_they_agree() {
    let site = synced(0..5);
    recalibrate(&site.copied, 0..2, 3.0).unwrap();
    recalibrate(&site.own, 0..5, 2.0).unwrap();
    for _ in 0..2 {
        assert_eq!(kinds(&site.sync().findings), [SyncFindingKind::Conflict]);
        assert_eq!(gain_list(&site.copied), [3.0, 3.0, 2.0, 2.0, 2.0]);
        assert!(!site.prune().unwrap().days[0].deleted);
    }
    recalibrate(&site.own, 0..2, 3.0).unwrap();
    assert_eq!(kinds(&site.sync().findings), []);
    assert!(site.prune().unwrap().days[0].deleted);
}

#[test]
fn a_correction_of_samples_that_came_back_leaves_their_pruned_neighbours() {
    let site = synced(0..5);
    site.prune().unwrap();
    site.record(3..7).unwrap();
    recalibrate(&site.own, 0..7, 2.0).unwrap();
    site.sync();
    assert_eq!(gain_list(&site.copied), [1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 2.0]);
    site.assert_no_copies();
}

#[test]
fn overlapping_parts_and_one_past_midnight_arrive_as_readers_see_them() {
    let site = Site::new(0);
    site.add_foreign(-3..2, 2.0);
    site.add_foreign(-5..-1, 3.0);
    site.sync();
    assert_eq!(gains(&site.copied), gains(&site.own));
    assert!(!site.prune().unwrap().days[0].deleted);
    dedupe(&site.own).unwrap();
    recalibrate(&site.own, 1..2, 4.0).unwrap();
    site.sync();
    assert_eq!(gain_list(&site.copied), [3.0, 3.0, 2.0, 2.0, 2.0, 2.0, 4.0]);
    site.assert_no_copies();
}

#[test]
fn a_full_disk_is_sent_and_freed() {
    let site = Site::new(0);
    site.record(0..12).unwrap();
    site.own_disk.fill_after(0, u64::MAX);
    assert_eq!(site.sync().files_sent, 3);
    assert!(site.prune().unwrap().days[0].deleted);
    assert_eq!((gains(&site.copied).len(), gains(&site.own).len()), (12, 0));
}

#[test]
fn large_parts_that_the_copy_has_cut_anew_are_proven_only_while_it_has_every_current_row() {
    let mut rng = fastrand::Rng::with_seed(0);
    let rows: Vec<_> = (0..300_000).map(|row| (at(0) + row * 1_000_000, rng.f64())).collect();
    for change in ["none", "in the copy", "on the box"] {
        let site = Site::new(0);
        site.own.store(CHANNEL, &linear(1.0), rows.iter().copied()).unwrap();
        site.sync();
        recalibrate(&site.copied, 1..2, 3.0).unwrap();
        match change {
            "in the copy" => {
                let listing = site.copied.folder(CHANNEL, Day::of(at(0))).list().unwrap();
                std::fs::remove_file(&listing.0[1].path).unwrap();
            }
            "on the box" => _ = recalibrate(&site.own, 0..5, 2.0).unwrap(),
            _ => {}
        }
        assert_eq!(site.prune().unwrap().days[0].deleted, change == "none", "{change}");
    }
}
