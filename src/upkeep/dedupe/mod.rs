//! Storing each sample once, in one part for each window and calibration.

mod leftovers;
mod plan;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::member::{self, Census, Member};
use super::rewrite::{Cutter, Label, Rewrite};
use super::run::{Options, Run, Setback};
use super::{Report, casualty};
use crate::archive::Archive;
use crate::archive::layout::{FileKind, Folder, FolderKind};
use crate::archive::part::{Effort, Part};
use crate::archive::read::overlaps::{OVERLAPS_KEY, Overlap, TurnTaking};
use crate::durable::IoError;
use crate::model::{Calibration, Day, Samples, Window};
use plan::Cluster;

/// With no `window`, parts are cut to the one that they record.
pub fn dedupe(
    archive: &Archive,
    options: Options<'_>,
    window: Option<Window>,
) -> Result<Report, IoError> {
    let run = Run::begin(archive, options)?;
    let mut folders = run.folders()?;
    for folder in folders.clone().into_iter().rev().filter(|f| f.kind != FolderKind::Parts) {
        // Putting rows back may bring their folder into being.
        let home = archive.folder(folder.channel, folder.day);
        if !folders.contains(&home) {
            folders.push(home);
        }
    }
    run.walk_to_change(&folders, |folder| match folder.kind {
        FolderKind::Parts => tidy(&run, folder, window),
        FolderKind::DedupeOld | FolderKind::DedupeTmp => leftovers::absorb(&run, folder, window),
    })?;
    Ok(run.finish())
}

fn tidy(run: &Run<'_>, folder: &Folder, window: Option<Window>) -> Result<(), Setback> {
    let known = with_reached_days(run, folder);
    let mut clusters = plan::clusters(known.clone(), window, run.options.selection.range);
    // Other days' clusters have their own turn.
    clusters.retain(|cluster| {
        cluster.members.iter().any(|member| member.day == folder.day)
            && !(cluster.is_well_cut() && cluster.is_strictly_ordered())
    });
    let weight = |cluster: &Cluster| member::weight(&cluster.members);
    run.each(&clusters, weight, |cluster| {
        let census = match counted_if_tidy(cluster)? {
            Some(census) => census,
            None => merge(run, folder, cluster, &known)?,
        };
        run.report(|report| report.conflicts += census.conflicts as u64);
        Ok(())
    })?;

    let listing = folder.list()?;
    let mut empty = known.clone();
    empty.retain(|member| member.day == folder.day && member.part.rows == 0);
    if !empty.is_empty() && !casualty::may_need_a_calibration(run, &listing) {
        Rewrite::new(run, folder.channel).replace(&empty, &known)?;
    }
    let mut disposable = listing.of_kind(FileKind::RecompressTmp);
    Ok(disposable.try_for_each(|file| run.remove_leftover(&file.path))?)
}

/// The parts of `folder`, and of the folders that its misplaced rows belong in, and so on.
fn with_reached_days(run: &Run<'_>, folder: &Folder) -> Vec<Member> {
    let (mut members, mut days) = (run.survey(folder), BTreeSet::from([folder.day]));
    if !members.iter().any(Member::is_misplaced) {
        return members;
    }
    // A day that cannot be listed is reported when its folder is written to.
    let existing = run.archive.days(folder.channel.asset).unwrap_or_default();
    while let Some(&day) = existing.iter().find(|day| {
        !days.contains(day) && members.iter().any(|member| member.part.overlaps(day.range()))
    }) {
        days.insert(day);
        members.extend(run.survey(&run.archive.folder(folder.channel, day)));
    }
    members
}

/// Reads a cluster that looks tidy, to see that it holds no copies.
fn counted_if_tidy(cluster: &Cluster) -> Result<Option<Census>, Setback> {
    if !cluster.is_well_cut() {
        return Ok(None);
    }
    let (mut census, mut unusable) = (Census::default(), Vec::new());
    member::merged(&cluster.members, &mut unusable).for_each(|(_, samples)| census.add(&samples));
    Setback::unless_empty(unusable)?;
    Ok((census.rows == member::stored_rows(&cluster.members)).then_some(census))
}

fn merge(
    run: &Run<'_>,
    folder: &Folder,
    Cluster { members, window, .. }: &Cluster,
    known: &[Member],
) -> Result<Census, Setback> {
    let has_a_legacy = |Member { part, .. }: &&Member| {
        !part.other_metadata.is_empty() || part.summary().is_some_and(|s| s.effort == Effort::Best)
    };
    let mut ancestors: Vec<_> = members.iter().filter(has_a_legacy).collect();
    ancestors.sort_by_key(|member| member.rank());

    let mut rewrite = Rewrite::new(run, folder.channel);
    let overlaps = RefCell::new(OverlapsByCalibration::default());
    let mut cutter = Cutter::new(
        |time| window.around(time),
        |calibration, span, samples| {
            let mut label = Label::new(calibration, Some(*window));
            let sources = ancestors.iter().filter(|member| member.part.overlaps(span));
            sources.for_each(|member| label.inherit(&member.part));
            let overlaps = overlaps.borrow_mut().take(&label.calibration);
            if !overlaps.is_empty() {
                label.keep(OVERLAPS_KEY, serde_json::to_string(&overlaps).ok());
            }
            rewrite.write(Day::of(span.start), samples, label)
        },
    );
    let (mut census, mut unusable) = (Census::default(), Vec::new());
    for (part, samples) in member::merged(members, &mut unusable) {
        census.add(&samples);
        cutter.add(&part.calibration, samples.clone())?;
        overlaps.borrow_mut().add(&part, &samples);
    }
    Setback::unless_empty(unusable)?;
    cutter.finish()?;
    rewrite.replace(members, known).map(|()| census)
}

/// The overlaps that merging hides. Rows with different calibrations stay in separate parts.
#[derive(Default)]
struct OverlapsByCalibration(Vec<(Arc<Calibration>, TurnTaking)>);

impl OverlapsByCalibration {
    fn add(&mut self, part: &Arc<Part>, samples: &Samples) {
        self.of(&part.calibration).add(part, samples);
    }

    fn take(&mut self, calibration: &Arc<Calibration>) -> Vec<Overlap> {
        self.of(calibration).take()
    }

    fn of(&mut self, calibration: &Arc<Calibration>) -> &mut TurnTaking {
        let index =
            self.0.iter().position(|(known, _)| known == calibration).unwrap_or_else(|| {
                self.0.push((Arc::clone(calibration), TurnTaking::default()));
                self.0.len() - 1
            });
        &mut self.0[index].1
    }
}
