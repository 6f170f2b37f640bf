//! What the footers of sound parts give away.

use std::path::PathBuf;

use crate::archive::layout::Folder;
use crate::archive::part::{Format, Part};
use crate::model::{Calibration, ChannelId, Day, now};
use crate::upkeep::casualty;
use crate::upkeep::member::Member;
use crate::upkeep::report::{Finding, Kind};
use crate::upkeep::rewrite::{INFERRED_KEY, UNVERIFIED_KEY};
use crate::upkeep::run::Run;

/// `members` are the folder's sound, selected parts.
pub(super) fn check(run: &Run<'_>, folder: &Folder, members: &[Member]) {
    let of_parts = members.iter().flat_map(|member| remarks(run, folder, member));
    let of_folder = [old_formats(run, folder, members), wrong_clock(folder, members)];
    of_parts.chain(of_folder.into_iter().flatten()).for_each(|finding| run.find(finding));
}

fn remarks(run: &Run<'_>, folder: &Folder, member: &Member) -> Vec<Finding> {
    let (part, mut found) = (&member.part, Vec::new());
    if member.is_misplaced() {
        let (first, last) = (Day::of(member.span().start), Day::of(member.span().end - 1));
        let detail =
            format!("its rows run from {first} to {last}, and some are in the wrong folder");
        found.push(
            Finding::risk(Kind::Misplaced, &part.path, detail)
                .fixed_by(run.command("dedupe", folder)),
        );
    }
    if part.rows == 0 {
        found.push(if folder.list().is_ok_and(|all| casualty::may_need_a_calibration(run, &all)) {
            let detail = "it has zero rows, and stays while a file beside it has no calibration";
            Finding::note(Kind::Empty, &part.path, detail)
        } else {
            Finding::note(Kind::Empty, &part.path, "it has zero rows")
                .fixed_by(run.command("dedupe", folder))
        });
    }
    if let Some(source) = part.metadata(UNVERIFIED_KEY) {
        let detail = format!("it has rows that were salvaged, with no checksum, from {source}");
        found.push(Finding::note(Kind::Unverified, &part.path, detail));
    }
    if let Some(source) = part.metadata(INFERRED_KEY) {
        let detail = format!("it has rows from {source}, with the calibration of their neighbours");
        found.push(Finding::note(Kind::Inferred, &part.path, detail));
    }
    found
}

/// One finding for the folder, as an old archive has such parts by the hundred thousand.
fn old_formats(run: &Run<'_>, folder: &Folder, members: &[Member]) -> Option<Finding> {
    let those_that = |is_old: fn(&Part) -> bool, what: &str| {
        let parts = members.iter().map(|member| &member.part);
        let mut old = parts.filter(|part| part.rows > 0 && is_old(part));
        let name = old.next()?.path.file_name()?.display();
        Some(match old.count() {
            0 => format!("{name} is {what}"),
            more => format!("{name} and {more} more are {what}"),
        })
    };
    let details = [
        those_that(|part| part.format == Format::Legacy, "in the old, uncompressed format"),
        those_that(
            |part| part.has_total_order,
            "in the format of avdaq 0.1.0, which avena-rs and Polars 1 cannot open",
        ),
    ];
    let detail = details.into_iter().flatten().reduce(|a, b| format!("{a}; {b}"))?;
    let finding = Finding::note(Kind::OldFormat, &folder.path, detail);
    Some(finding.fixed_by(run.command("recompress", folder)))
}

fn wrong_clock(folder: &Folder, members: &[Member]) -> Option<Finding> {
    let when = match folder.day {
        _ if members.is_empty() => return None,
        day if day.0.year() < 2000 => "before the year 2000",
        day if day > Day::of(now()) => "in the future",
        _ => return None,
    };
    let detail = format!("its day lies {when}, so the clock was probably wrong");
    Some(Finding::note(Kind::WrongClock, &folder.path, detail))
}

/// Finds parts with no calibration between parts that have one, as a rewrite by pandas leaves them.
#[derive(Default)]
pub(super) struct CalibrationHistory {
    /// The channel of the latest part that had a calibration.
    calibrated: Option<ChannelId>,
    /// For each folder since then, its first part without one, and how many more it has.
    since: Vec<(Day, PathBuf, usize)>,
}

impl CalibrationHistory {
    /// Is given each channel's folders in order, with their parts.
    pub fn add(&mut self, run: &Run<'_>, folder: &Folder, mut members: Vec<Member>) {
        if self.calibrated != Some(folder.channel) {
            *self = Self::default();
        }
        members.retain(|member| member.part.rows > 0);
        members.sort_by_key(|member| member.span().start);
        for member in members {
            if *member.part.calibration != Calibration::default() {
                self.calibrated = Some(folder.channel);
                self.report(run);
            } else if self.calibrated.is_some() && member.is_selected(run.options.selection.range) {
                match self.since.last_mut() {
                    Some((day, _, more)) if *day == folder.day => *more += 1,
                    _ => self.since.push((folder.day, member.part.path.clone(), 0)),
                }
            }
        }
    }

    fn report(&mut self, run: &Run<'_>) {
        for (_, path, more) in self.since.drain(..) {
            let which = match more {
                0 => "it has".to_owned(),
                more => format!("it and the next {more} have"),
            };
            let detail = format!(
                "{which} no calibration, between parts that have one, so it reads as volts; if \
                 another program dropped the calibration, `avdaq recalibrate` puts it back"
            );
            run.find(Finding::note(Kind::NoCalibration, &path, detail));
        }
    }
}
