//! The runs that move samples: one that a user asks for, and one that `sync` brings to a copy.

use std::collections::BTreeSet;

use super::access::WriteAccess;
use super::moves::{self, Carrier, MoveError, Mover};
use super::report::{Finding, FindingKind, Moved, UpkeepReport, for_the_shell};
use super::run::{UpkeepOptions, UpkeepRun};
use super::selected::{name_missed_channels, name_pruned_samples};
use crate::archive::Archive;
use crate::archive::corrections::{Change, CorrectionLog, Entry, Leg, Move, MoveRequest, RowLists};
use crate::durable::{IoError, Lock};
use crate::model::{ChannelId, Nanos, Rfc3339, exactly};

pub struct MoveJob<'a> {
    pub archive: &'a Archive,
    /// Their selection is not used.
    pub options: UpkeepOptions<'a>,
    pub request: MoveRequest,
    /// Whether it is made even if it equals the latest move of its channels.
    pub repeats: bool,
    /// Whether a box sends that channel here that would send its old rows again.
    pub has_outdated_sender: &'a dyn Fn(ChannelId) -> Result<bool, IoError>,
}

impl MoveJob<'_> {
    pub fn run(&self) -> Result<UpkeepReport, MoveError> {
        let run = UpkeepRun::new(self.archive, self.options);
        let _no_sync_or_prune =
            run.changes_local_files().then(|| lock_out_sync_and_prune(self.archive)).transpose()?;
        let _access = WriteAccess::acquire(&run)?;
        let log = run.log();
        log.unreadable().next().map_or(Ok(()), Err)?;
        match self.latest_if_equal(&log) {
            _ if log.unfinished().next().is_some() => {}
            Some(latest)
                if run.report.update(|it| it.moved.iter().any(|it| it.id == latest.id)) => {}
            Some(latest) if !self.repeats => {
                let detail = format!(
                    "nothing was moved, since {} {} has just done the same; --again repeats it",
                    latest.verb(),
                    latest.id
                );
                run.report.add(Finding::risk(FindingKind::Repeated, self.archive.root(), detail));
            }
            _ => self.make(&run, &log)?,
        }
        Ok(run.report.finish())
    }

    fn latest_if_equal<'a>(&self, log: &'a CorrectionLog) -> Option<&'a Move> {
        let equal = log.moves().rfind(|moved| repeats(&self.request, moved))?;
        log.moves().rfind(|moved| moved.shares_a_channel_with(equal)).filter(|it| it.id == equal.id)
    }

    fn make(&self, run: &UpkeepRun<'_>, log: &CorrectionLog) -> Result<(), MoveError> {
        let plan = moves::plan(run, log, &self.request)?;
        let moved = &plan.moved;
        moves::check(self.archive, log, moved, &plan.chosen)?;
        // An undoing puts samples back to where such a box has them.
        for leg in moved.legs.iter().filter(|_| !matches!(self.request, MoveRequest::Undo(_))) {
            if (self.has_outdated_sender)(leg.from)? {
                return Err(MoveError::OutdatedSender(leg.from));
            }
        }
        self.name_what_is_left(run, moved, &plan.found)?;
        if moved.legs.is_empty() {
            return Ok(());
        }
        if self.options.dry_run {
            run.report.update(|report| report.moved.push(Moved::of(self.archive, moved)));
            return Ok(());
        }
        plan.rows.save(log, moved)?;
        Ok(begin(run, moved)?.map_or(Ok(()), |mover| mover.finish())?)
    }

    fn name_what_is_left(
        &self,
        run: &UpkeepRun<'_>,
        moved: &Move,
        found: &BTreeSet<ChannelId>,
    ) -> Result<(), IoError> {
        if let MoveRequest::Select { selection, parts, change } = &self.request
            && parts.is_empty()
        {
            let verb = if matches!(change, Change::Label { .. }) { "relabel" } else { "retime" };
            let arrivals = moved.legs.iter().filter(|_| moved.shift != 0);
            let arrivals = Vec::from_iter(arrivals.map(|leg| (leg.to, moved.target(leg))));
            let flags = flags_of(change, moved.shift);
            let pruned = name_pruned_samples(run, selection, &arrivals, verb, &flags)?;
            name_missed_channels(run, selection, |channel| {
                found.iter().chain(&pruned).any(|it| it.channel == channel)
            });
        }
        if moved.legs.is_empty() && !run.report.update(|report| report.needs_attention()) {
            let cause = if found.is_empty() {
                "the selection holds no samples"
            } else {
                "the samples are as they should be"
            };
            let detail = format!("nothing was moved, since {cause}; see `avdaq ls`");
            run.report.add(Finding::risk(FindingKind::NoData, self.archive.root(), detail));
        }
        Ok(())
    }
}

/// Whether `request` asks for the same change of any channel's samples, however it selects them.
fn repeats(request: &MoveRequest, moved: &Move) -> bool {
    match (request, &moved.request) {
        (
            MoveRequest::Select { selection, parts, change },
            MoveRequest::Select { parts: earlier_parts, change: earlier, .. },
        ) => {
            let is_selected =
                |leg: &Leg| selection.includes(leg.from) && selection.range.covers(leg.span);
            (change, parts) == (earlier, earlier_parts) && moved.legs.iter().any(is_selected)
        }
        (request, earlier) => request == earlier,
    }
}

/// The same change for the samples that are only in a copy.
fn flags_of(change: &Change, shift: Nanos) -> String {
    match change {
        Change::To(time) if shift == 0 => format!("--to {}", Rfc3339(*time)),
        Change::By(_) | Change::To(_) => format!("--by {}", exactly(shift)),
        Change::Label { asset, channel, name } => {
            let flags = [
                asset.map(|asset| format!("--to-asset {}", asset.0)),
                channel.map(|channel| format!("--to-channel {}", channel.0)),
                name.as_ref().map(|name| format!("--name={}", for_the_shell(name))),
            ];
            Vec::from_iter(flags.into_iter().flatten()).join(" ")
        }
    }
}

/// Those two lock the root and the assets' folders. Both rely on the log as it was when they began.
fn lock_out_sync_and_prune(archive: &Archive) -> Result<Vec<Lock>, IoError> {
    let mut locks = vec![Lock::acquire_folder(archive.root())?];
    locks.extend(archive.lock_assets()?);
    Ok(locks)
}

/// `None`, and a finding, if another move of those channels has begun at the same time.
fn begin<'a>(run: &'a UpkeepRun<'a>, moved: &'a Move) -> Result<Option<Mover<'a>>, IoError> {
    if run.change_log(|log| log.begin(moved))? {
        return Ok(Some(Mover::new(run, moved)));
    }
    let detail = "nothing was moved, since another correction of those channels has just begun";
    run.report.add(Finding::risk(FindingKind::Skipped, run.archive.root(), detail));
    Ok(None)
}

/// Finishes what has been interrupted, and does nothing else.
pub fn finish_moves(
    archive: &Archive,
    options: UpkeepOptions<'_>,
) -> Result<UpkeepReport, IoError> {
    let run = UpkeepRun::new(archive, options);
    let _access = WriteAccess::acquire(&run)?;
    Ok(run.report.finish())
}

/// Makes the carrier's move in `copy` too, or goes on with it.
pub fn carry_move(
    copy: &Archive,
    options: UpkeepOptions<'_>,
    moved: &Move,
    carrier: Carrier<'_>,
) -> Result<UpkeepReport, IoError> {
    let run = UpkeepRun::new(copy, options);
    let _access = WriteAccess::leaving_moves(&run)?;
    let log = run.log();
    let mut earlier = log.unfinished().take_while(|it| it.id != moved.id);
    if let Some(other) = earlier.find(|it| it.shares_a_channel_with(moved)) {
        run.report.add(moves::unfinished(copy, other));
        return Ok(run.report.finish());
    }
    let mover = match log.get(moved.id) {
        Some(Entry::Move(_)) => Some(Mover::new(&run, moved)),
        _ => {
            RowLists::read(carrier.log, moved)?.save(&log, moved)?;
            begin(&run, moved)?
        }
    };
    mover.map_or(Ok(()), |mover| mover.carried_by(carrier).finish())?;
    Ok(run.report.finish())
}
