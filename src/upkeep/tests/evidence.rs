//! Repair labels no sample on a guess, and keeps the original for as long as there is a doubt.

use super::*;
use crate::upkeep::rewrite::INFERRED_KEY;

fn repair_and_delete(archive: &Archive) -> UpkeepReport {
    let delete = Repair { calibration: None, delete: true };
    super::super::repair(archive, options(&Selection::ALL), &delete).unwrap()
}

fn part_of(seconds: std::ops::Range<i64>, gain: f64) -> Vec<u8> {
    sealed(&samples(&rows(seconds)), &linear(gain))
}

/// The day's last 100 seconds, with a bit flipped in the name of the footer's writer.
fn with_damaged_footer(gain: f64) -> Vec<u8> {
    let mut content = part_of(-100..0, gain);
    let writer = memchr::memmem::find(&content, b"avdaq version").unwrap();
    content[writer] ^= 1;
    content
}

fn originals(archive: &Archive) -> usize {
    let is_original = |path: &PathBuf| path.to_string_lossy().contains("part-0002.parquet");
    snapshot(archive.root()).into_keys().filter(is_original).count()
}

#[test]
fn both_sides_must_agree_across_midnight_and_the_file_must_not_say_otherwise() {
    let lost = footerless(part_of(-100..0, 1.0));
    for (before, content, after, is_inferred) in [
        (Some(1.0), &lost, 1.0, true),
        (Some(1.0), &with_damaged_footer(1.0), 1.0, true),
        (Some(1.0), &lost, 2.0, false),
        (Some(1.0), &with_damaged_footer(2.0), 2.0, false),
        (Some(1.0), &with_damaged_footer(2.0), 1.0, false),
        (None, &lost, 1.0, false),
    ] {
        let (_folder, archive) = scratch();
        if let Some(gain) = before {
            place(&archive, -1, "part-0001.parquet", &part_of(-200..-100, gain));
        }
        let original = place(&archive, -1, "part-0002.parquet", content);
        put(&archive, 1, &part_of(0..100, after));

        let report = repair_and_delete(&archive);
        assert_eq!([report.needs_attention(), original.exists()], [!is_inferred; 2]);
        let mut restored = parts(&archive);
        restored.retain(|part| part.overlaps(range(-100..0).range));
        let labels = restored.iter().map(|part| (&part.calibration, part.metadata(INFERRED_KEY)));
        let one = linear(1.0);
        let expected = is_inferred.then_some((&one, Some("part-0002.parquet")));
        assert_eq!(labels.collect::<Vec<_>>(), Vec::from_iter(expected));
    }
}

#[test]
fn with_no_later_part_the_original_stays_until_one_confirms() {
    for (later_gain, is_confirmed) in [(1.0, true), (2.0, false)] {
        let (_folder, archive) = scratch();
        place(&archive, -1, "part-0001.parquet", &part_of(-200..-100, 1.0));
        place(&archive, -1, "part-0002.parquet", &footerless(part_of(-100..0, 1.0)));
        for _ in 0..2 {
            assert!(!repair_and_delete(&archive).needs_attention());
            assert_eq!(exported(&archive), calibrated(&rows(-200..0), &linear(1.0)));
            assert_eq!(originals(&archive), 1);
        }

        put(&archive, 1, &part_of(0..100, later_gain));
        assert_eq!(repair_and_delete(&archive).needs_attention(), !is_confirmed);
        assert_eq!(originals(&archive), usize::from(!is_confirmed));

        recalibrate(&archive, options(&range(-100..0)), &linear(1.0)).unwrap();
        assert!(!repair_and_delete(&archive).needs_attention());
        assert_eq!(originals(&archive), 0);
    }
}

#[test]
fn a_stale_sector_puts_no_row_outside_the_footers_span() {
    let (_folder, archive) = scratch();
    let part_from = |start: i64| {
        let rows = rows(0..3000).into_iter().map(|(time, value)| (time + start * SECOND, value));
        sealed(&rows.collect(), &linear(1.0))
    };
    let (stale, mut content) = (part_from(3600), part_from(7200));
    content[..128].copy_from_slice(&stale[..128]);
    put(&archive, 2, &content);
    assert!(repair_and_delete(&archive).needs_attention());
    assert_eq!((exported(&archive).len(), originals(&archive)), (0, 1));
}

#[test]
fn another_parts_dictionary_gives_no_verified_rows() {
    let part_with = |level: f64| {
        let rows = (0..3000).map(|second| (at(second), level + (second % 2) as f64));
        sealed(&rows.collect(), &linear(1.0))
    };
    let (stale, mut content) = (part_with(8.0), part_with(4.0));
    let pages = footerless(content.clone()).len();
    assert_eq!(footerless(stale.clone()).len(), pages);
    content[..pages].copy_from_slice(&stale[..pages]);
    content[0] = 0;
    let found = salvage(content.into(), TimeRange::ALL);
    assert!(found.unverified && !found.complete);
}
