//! Random kills, power cuts and full disks.

use std::collections::HashSet;

use super::*;
use crate::durable::faulty::{SyncKind, seeds};

/// A box that records through kills and power cuts, which its server shares.
struct CrashTest {
    rng: fastrand::Rng,
    faulty: FaultyDisk,
    server: FakeServer,
    reads: u64,
    /// The reads that were synced.
    promised: Vec<u64>,
    disk_fills: bool,
    /// Whether a message may have been sent twice. It then has the same id both times.
    may_repeat: bool,
    /// Whether a power cut has left a hole in a segment, with frames after it.
    met_hole: bool,
}

impl CrashTest {
    fn record_until_stopped(&mut self) -> Result<(), SpoolError> {
        let (spool, mut writer) = open(self.faulty.disk(), self.faulty.path(), LARGE)?;
        writer.segment_bytes = 8000;
        let (mut resumed, mut unsynced) = (self.resume(&spool), self.reads);
        while !self.faulty.is_stopped() {
            self.met_hole |= spool.report().damaged_segments > 0;
            match self.rng.u32(..20) {
                0..10 => {
                    self.reads += 1;
                    writer.push(&read(self.reads - 1));
                }
                10..13 if writer.flush().is_ok() => {
                    self.promised.extend(std::mem::replace(&mut unsynced, self.reads)..self.reads);
                }
                13..17 => drop(self.server.take(&spool, &resumed, self.rng.usize(1..20), true)),
                17 => {
                    self.server.take(&spool, &resumed, self.rng.usize(1..20), false);
                    self.lose_server_tail();
                    resumed = self.resume(&spool);
                }
                18 => {
                    self.server.synced = self.server.messages.len();
                    spool.current_queue().trim(Instant::now() + KEEP_AFTER_ACK)?;
                }
                _ => spool.current_queue().trim(Instant::now())?,
            }
        }
        Ok(())
    }

    fn resume(&mut self, spool: &Spool) -> Resumed {
        let resumed = self.server.resume(spool);
        self.may_repeat |=
            resumed.newest == StreamEntry::default() && !self.server.messages.is_empty();
        resumed
    }

    fn lose_server_tail(&mut self) {
        let FakeServer { messages, synced } = &mut self.server;
        // A full disk ends the wait for the server's sync.
        if self.rng.bool() && !self.disk_fills {
            messages.truncate(self.rng.usize(*synced..=messages.len()));
        }
    }
}

fn survives(seed: u64, skipped: Option<SyncKind>, disk_fills: bool) -> Result<(), String> {
    let (rng, faulty) = (fastrand::Rng::with_seed(seed), FaultyDisk::new(seed));
    skipped.inspect(|&kind| faulty.skip_syncs(kind));
    let ((server, reads, promised, met_hole), may_repeat) = (Default::default(), disk_fills);
    let mut test =
        CrashTest { rng, faulty, server, reads, promised, disk_fills, may_repeat, met_hole };
    for _ in 0..4 {
        test.faulty.stop_after(test.rng.u64(..120));
        if disk_fills {
            test.faulty.fill_after(test.rng.u64(5..60), test.rng.u64(1..12));
        }
        let ended = test.record_until_stopped();
        assert!(test.faulty.is_stopped(), "seed {seed}: {ended:?}");
        if test.rng.bool() {
            test.faulty.cut_power();
            test.lose_server_tail();
        }
        test.faulty.restart();
    }
    let (spool, _) = open(test.faulty.disk(), test.faulty.path(), LARGE).unwrap();
    test.resume(&spool);
    test.server.take_all(&spool);

    let mut ids = HashSet::new();
    test.server.messages.retain(|(id, _)| ids.insert(id.clone()) || !test.may_repeat);
    let mut values = test.server.values();
    // Reads whose sync failed are written again, so one that fell into a hole comes late.
    if disk_fills && (test.met_hole || spool.report().damaged_segments > 0) {
        values.sort_unstable();
    }
    let arrived: HashSet<_> = values.iter().collect();
    let is_there = |&read: &u64| arrived.contains(&(read * 2)) && arrived.contains(&(read * 2 + 1));
    match test.promised.into_iter().find(|read| !is_there(read)) {
        Some(read) => Err(format!("seed {seed}: read {read} is lost")),
        None if values.is_sorted_by(|a, b| a < b) => Ok(()),
        None => Err(format!("seed {seed}: repeated or out of order: {values:?}")),
    }
}

#[test]
fn every_synced_read_arrives_once_and_in_order_through_any_crash() {
    seeds(200).try_for_each(|seed| survives(seed, None, false)).unwrap();
}

#[test]
fn a_full_disk_before_a_crash_loses_no_synced_read() {
    seeds(100).try_for_each(|seed| survives(seed, None, true)).unwrap();
}

#[test]
fn the_crash_test_fails_when_a_sync_is_taken_out() {
    for kind in [SyncKind::File, SyncKind::Dir] {
        let is_loss = |seed| survives(seed, Some(kind), false).is_err_and(|e| e.contains("lost"));
        assert!((0..100).any(is_loss), "no run missed the {kind:?} syncs");
    }
}
