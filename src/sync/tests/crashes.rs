//! Recording, upkeep, `sync` and `prune` in any order, each killed or cut off at any step.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::durable::faulty::{SyncKind, seeds};

/// Returns the first promise that was broken.
fn run(seed: u64, skipped: Option<SyncKind>) -> Result<(), String> {
    let (site, mut rng) = (Site::new(seed), Rng::with_seed(seed));
    skipped.into_iter().for_each(|kind| site.copy_disk.skip_syncs(kind));
    let has_upkeep_in_copy = rng.bool();
    let (mut stored, mut delivered) = (BTreeSet::new(), BTreeSet::new());
    for step in 0..12 {
        if rng.bool() {
            let disk = if rng.bool() { &site.own_disk } else { &site.copy_disk };
            disk.stop_after(rng.u64(..40));
        }
        let start = rng.i64(-6..6);
        let minutes = start..start + rng.i64(1..6);
        let upkept = if has_upkeep_in_copy && rng.bool() { &site.copied } else { &site.own };
        // Any of these may fail, since its disk may stop.
        match rng.u8(..10) {
            0..3 if site.record(minutes.clone()).is_ok() => stored.extend(minutes),
            0..3 => {}
            3 => _ = dedupe(upkept),
            4 => _ = recalibrate(upkept, minutes, f64::from(step + 2)),
            5 => _ = site.try_sync(Some(rng.u64(..3000))),
            6..8 if site.try_sync(None).is_ok() => delivered.extend(stored.iter().copied()),
            6..8 => {}
            _ => _ = site.prune(),
        }
        for disk in [&site.own_disk, &site.copy_disk] {
            if rng.u8(..3) == 0 { disk.cut_power() } else { disk.restart() }
        }
        let (own, copied) = (readable_minutes(&site.own)?, readable_minutes(&site.copied)?);
        if let Some(lost) = stored.iter().find(|it| !own.contains(it) && !copied.contains(it)) {
            return Err(format!("minute {lost} is in neither place after step {step}"));
        }
        if !copied.is_empty() && !has_claim(&site) {
            return Err(format!("the copy has parts without a claim after step {step}"));
        }
        if let Some(lost) = delivered.difference(&copied).next() {
            return Err(format!("the copy has lost minute {lost} in step {step}"));
        }
    }

    let report = site.try_sync(None).map_err(|error| error.to_string())?;
    let (own, copied) = (gains(&site.own), gains(&site.copied));
    let may_differ =
        has_upkeep_in_copy || !site.own.pruned_days(&Selection::ALL).unwrap().is_empty();
    // A power cut can hide a correction that was sent, until upkeep finishes its swap.
    let recovered = gains_after_recovery(&site.own);
    for (minute, gain) in &own {
        let is_current = |copied: &f64| copied == gain || *copied == recovered[minute];
        if !copied.get(minute).is_some_and(|copied| may_differ || is_current(copied)) {
            return Err(format!("minute {minute} has not arrived as it is: {report:?}"));
        }
    }
    let copies = stored_rows(&site.copied).len() - copied.len();
    if copies > 0 && !may_differ { Err(format!("{copies} rows are there twice")) } else { Ok(()) }
}

fn gains_after_recovery(archive: &Archive) -> BTreeMap<i64, f64> {
    let minutes_without_samples = 100..101;
    recalibrate(archive, minutes_without_samples, 1.0).unwrap();
    gains(archive)
}

fn has_claim(site: &Site) -> bool {
    site.copied.state_path("claims/asset001/ch08.json").exists()
}

fn readable_minutes(archive: &Archive) -> Result<BTreeSet<i64>, String> {
    let mut minutes = BTreeSet::new();
    for batch in archive.readers(&Selection::ALL).unwrap().into_iter().flatten() {
        let batch = batch.map_err(|error| error.to_string())?;
        minutes.extend(batch.samples.iter().map(|(_, minute)| minute as i64));
    }
    Ok(minutes)
}

#[test]
fn no_sample_is_ever_in_neither_place() {
    for seed in seeds(100) {
        assert_eq!(run(seed, None), Ok(()), "seed {seed}");
    }
}

#[test]
fn a_mark_or_claim_that_a_killed_run_left_outlives_a_later_power_cut() {
    for (seed, steps) in (0..4).flat_map(|seed| (0..30).map(move |steps| (seed, steps))) {
        let site = Site::new(seed);
        site.copy_disk.stop_after(steps);
        _ = site.try_sync(None);
        site.copy_disk.restart();
        site.sync();
        site.copy_disk.cut_power();
        site.sync();

        site.record(0..2).unwrap();
        site.copy_disk.stop_after(steps);
        _ = site.try_sync(None);
        site.copy_disk.restart();
        site.sync();
        site.copy_disk.cut_power();
        assert!(has_claim(&site), "seed {seed}, killed after {steps} steps");
    }
}

#[test]
fn a_missing_sync_in_the_copy_would_be_noticed() {
    for kind in [SyncKind::File, SyncKind::Dir] {
        assert!((0..100).any(|seed| run(seed, Some(kind)).is_err()), "{kind:?}");
    }
}
