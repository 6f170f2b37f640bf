//! A box, its clone, a USB disk and the office, with overlaps, refused folders and crashes.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::durable::faulty::seeds;

/// Each value is its minute plus one of these, which tells whose it is.
const OF_BOX: f64 = 0.0;
const OF_BOX_AFTER_REBOOT: f64 = 0.25;
const OF_CLONE: f64 = 0.5;

/// The time and the bits of the value.
type Row = (Nanos, u64);

struct Place {
    disk: FaultyDisk,
    archive: Archive,
}

impl Place {
    fn new(seed: u64) -> Self {
        let disk = FaultyDisk::new(seed);
        Self { archive: Archive::open_on(disk.path(), disk.disk()).unwrap(), disk }
    }

    /// Every sender is the same, as among clones.
    fn copy_in(&self, other: &Self) -> ArchiveCopy {
        let copy = ArchiveCopy::in_folder(&self.archive, other.disk.path(), other.disk.disk());
        ArchiveCopy { sender: crate::model::Digest::of_bytes(b"one card"), ..copy.unwrap() }
    }

    fn sync_to(&self, other: &Self) -> Result<SyncReport, SyncError> {
        sync(&self.archive, &self.copy_in(other), SyncOptions::default())
    }

    fn record(&self, minutes: Range<i64>, whose: f64) -> Option<Vec<Row>> {
        let rows = minutes.map(|minute| (at(minute), minute as f64 + whose));
        self.archive.store(CHANNEL, &linear(1.0), rows.clone()).ok()?;
        Some(rows.map(|(time, value)| (time, value.to_bits())).collect())
    }

    fn rows(&self) -> BTreeSet<Row> {
        stored_rows(&self.archive).into_iter().map(|(_, time, bits)| (time, bits)).collect()
    }

    /// A time for which it has samples of both boxes.
    fn mixed_time(&self) -> Option<Nanos> {
        let is_of_clone = |&&(_, bits): &&Row| f64::from_bits(bits).rem_euclid(1.0) == OF_CLONE;
        let rows = self.rows();
        let (of_clone, of_box): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(is_of_clone);
        of_clone.iter().map(|row| row.0).find(|&time| of_box.iter().any(|row| row.0 == time))
    }
}

/// Returns how many runs named another box's samples, or else the first promise that was broken.
fn run(seed: u64) -> Result<usize, String> {
    let mut rng = Rng::with_seed(seed);
    let places = [(); 4].map(|()| Place::new(rng.u64(..)));
    let [own, clone, usb, office] = &places;
    let routes = [(own, usb), (own, office), (usb, office), (clone, office)];
    let (has_clone, mut stored, mut refusals) = (rng.bool(), BTreeSet::new(), 0);
    for step in 0..16 {
        let (from, to) = routes[rng.usize(..routes.len())];
        let start = rng.i64(-6..6);
        let minutes = start..start + rng.i64(1..6);
        let faulty = if rng.bool() { from } else { to };
        match rng.u8(..6) {
            0 | 1 => faulty.disk.stop_after(rng.u64(..50)),
            2 => faulty.disk.refuse(&faulty.archive.folder(CHANNEL, Day::of(at(start))).path),
            _ => {}
        }
        // Any of these may fail, since its disk may stop or refuse.
        match rng.u8(..14) {
            0..3 => stored.extend(own.record(minutes, OF_BOX).unwrap_or_default()),
            3 => stored.extend(own.record(minutes, OF_BOX_AFTER_REBOOT).unwrap_or_default()),
            4 if has_clone => stored.extend(clone.record(minutes, OF_CLONE).unwrap_or_default()),
            4 | 5 => _ = dedupe(&faulty.archive),
            6..11 => {
                let most = MaxBytes { bytes: rng.u64(..6000), is_daily: rng.bool() };
                let limits =
                    Limits { max_bytes: (rng.u8(..4) == 0).then_some(most), ..Limits::default() };
                let options =
                    SyncOptions { limits, newest_first: rng.bool(), ..SyncOptions::default() };
                let report = sync(&from.archive, &from.copy_in(to), options);
                let findings = report.map(|report| kinds(&report.findings)).unwrap_or_default();
                let is_refused = findings.contains(&SyncFindingKind::Overlap);
                if is_refused && !has_clone && std::ptr::eq(from, own) {
                    return Err(format!("the box was taken for another in step {step}"));
                }
                refusals += usize::from(is_refused);
            }
            _ => _ = prune(&from.archive, &from.copy_in(to)),
        }
        for Place { disk, .. } in [from, to, own, clone] {
            if rng.u8(..6) == 0 { disk.cut_power() } else { disk.restart() }
        }
        let kept: BTreeSet<_> = places.iter().flat_map(Place::rows).collect();
        if let Some((time, _)) = stored.difference(&kept).next() {
            return Err(format!("a sample of {time} is nowhere after step {step}"));
        }
        if let Some(time) = office.mixed_time() {
            return Err(format!("the office has both boxes at {time} after step {step}"));
        }
    }
    if !has_clone {
        own.sync_to(office).map_err(|error| error.to_string())?;
        // Only the disk may be refused, and only if it carries one of two recordings.
        let has_overlap = stored.iter().zip(stored.iter().skip(1)).any(|(a, b)| a.0 == b.0);
        let is_same_box = has_overlap && super::super::mark::is_a_copy(&usb.archive);
        let options = SyncOptions { is_same_box, ..SyncOptions::default() };
        sync(&usb.archive, &usb.copy_in(office), options).map_err(|error| error.to_string())?;
        if !stored.is_subset(&office.rows()) {
            return Err("not all has arrived".into());
        }
    }
    Ok(refusals)
}

#[test]
fn in_a_fleet_that_crashes_no_sample_is_lost_or_mixed_with_another_box_s() {
    let refusals =
        seeds(100).map(|seed| run(seed).unwrap_or_else(|it| panic!("seed {seed}: {it}")));
    assert!(refusals.sum::<usize>() > 0);
}

#[test]
fn a_box_s_own_overlap_is_copied_also_after_the_first_recording_was_pruned() {
    let [own, office] = &[0, 1].map(Place::new);
    let mut stored = BTreeSet::new();
    for whose in [OF_BOX, OF_BOX_AFTER_REBOOT] {
        stored.extend(own.record(0..5, whose).unwrap());
        assert_eq!(kinds(&own.sync_to(office).unwrap().findings), []);
        assert!(prune(&own.archive, &own.copy_in(office)).unwrap().days[0].deleted);
    }
    assert_eq!(office.rows(), stored);
}

#[test]
fn two_clones_that_take_turns_are_named_though_they_never_overlap() {
    const DAY: i64 = 1440;
    for step in [10, DAY] {
        let [own, clone, office] = &[0, 1, 2].map(Place::new);
        let turns = [(own, OF_BOX), (clone, OF_CLONE), (own, OF_BOX), (clone, OF_CLONE)];
        let named = (0..).zip(turns).map(|(turn, (sender, whose))| {
            sender.record(turn * step..turn * step + 5, whose).unwrap();
            kinds(&sender.sync_to(office).unwrap().findings) == [SyncFindingKind::Shared]
        });
        assert_eq!(named.collect::<Vec<_>>(), [false, false, true, true], "{step}");
    }
}
