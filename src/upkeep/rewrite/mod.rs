//! The one way that upkeep changes parts: write new ones, read them back, then swap them in.
//!
//! A [`Cutter`] gathers rows into parts, a [`Rewrite`] writes them under hidden names, and `swap`
//! puts them in the place of the old ones in an order that no reader can tell from the state
//! before. Dropping a `Rewrite` leaves the archive as it was.

mod cutter;
pub(super) mod journal;
mod label;
mod scratch;
mod swap;

use std::collections::VecDeque;

pub(super) use cutter::Cutter;
pub(super) use label::{INFERRED_KEY, Label, REPLACED_KEY, UNVERIFIED_KEY};
use scratch::NewPart;
pub(super) use scratch::{is_scratch_file, remove_scratch_files};

use super::member::{self, Member};
use super::report::Count;
use super::run::{Run, Setback};
use crate::archive::layout::Folder;
use crate::durable::{self, IoError};
use crate::model::{ChannelId, Day, Nanos, Samples, TimeRange};
use crate::parallel::{self, Task};

/// The memory for rows that wait to be written while the next are gathered.
const WAITING_BYTES: usize = 4 << 20;

pub(super) struct Rewrite<'a> {
    run: &'a Run<'a>,
    channel: ChannelId,
    /// Each with the memory that its rows take.
    writing: VecDeque<(usize, Task<Result<NewPart, IoError>>)>,
    written: Vec<NewPart>,
    folders: Vec<Folder>,
}

impl<'a> Rewrite<'a> {
    pub fn new(run: &'a Run<'a>, channel: ChannelId) -> Self {
        Self { run, channel, writing: VecDeque::new(), written: Vec::new(), folders: Vec::new() }
    }

    /// Starts on a part for the folder of `day`. Of two that overlap, the earlier call's wins.
    pub fn write(&mut self, day: Day, samples: Samples, label: Label) -> Result<(), IoError> {
        let (archive, bytes) = (self.run.archive, samples.bytes());
        let folder = archive.folder(self.channel, day);
        let disk = (!self.run.options.dry_run).then(|| archive.disk().clone());
        if !self.folders.contains(&folder) {
            if let Some(disk) = disk.as_ref().filter(|_| !folder.path.is_dir()) {
                disk.create_dirs(archive.root(), &folder.path)?;
            }
            self.folders.push(folder.clone());
        }
        let write = move || NewPart::write(disk, folder, &samples, &label);
        self.writing.push_back((bytes, Task::spawn(write)));
        while self.writing.len() > parallel::cores()
            || self.writing.iter().map(|(bytes, _)| bytes).sum::<usize>() > WAITING_BYTES
        {
            self.join_oldest()?;
        }
        Ok(())
    }

    /// Writes the rows of one part into its own folder, a new part for each stretch of `cut`.
    pub fn copy(
        &mut self,
        member: &Member,
        cut: impl Fn(Nanos) -> TimeRange,
        label: impl Fn(TimeRange) -> Label,
    ) -> Result<(), Setback> {
        let mut cutter =
            Cutter::new(cut, |_, span, samples| self.write(member.day, samples, label(span)));
        let mut unusable = Vec::new();
        for (part, samples) in member::merged(std::slice::from_ref(member), &mut unusable) {
            cutter.add(&part.calibration, samples)?;
        }
        Setback::unless_empty(unusable)?;
        Ok(cutter.finish()?)
    }

    fn join_oldest(&mut self) -> Result<(), IoError> {
        let oldest = self.writing.pop_front().map(|(_, task)| task.join());
        self.written.extend(oldest.transpose()?);
        Ok(())
    }

    /// Puts what was written in the place of `old`. `known` is all that the plan was made from.
    pub fn replace(mut self, old: &[Member], known: &[Member]) -> Result<(), Setback> {
        while !self.writing.is_empty() {
            self.join_oldest()?;
        }
        // Rows can go to another day's folder than the one that the job began in.
        for folder in &self.folders {
            self.run.check_no_other_writer(folder)?;
        }
        if !self.run.options.dry_run {
            swap::swap(self.run.archive, self.channel, &mut self.written, old, known)?;
        }
        self.run.report(|report| {
            for Member { part, .. } in old {
                let folder = durable::parent(&part.path).to_owned();
                report.changes.entry(folder).or_default().removed += Count::of(part);
            }
            for new in &self.written {
                report.changes.entry(new.folder.path.clone()).or_default().written += new.count;
            }
        });
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    /// Adds what was written to the archive.
    pub fn add(self) -> Result<(), Setback> {
        self.replace(&[], &[])
    }
}

impl Drop for Rewrite<'_> {
    fn drop(&mut self) {
        // A part that is still being written would outlive the run under its hidden name.
        self.writing.drain(..).for_each(|(_, task)| drop(task.join()));
    }
}

/// Rewrites the `chosen` parts of a folder, each on its own and so keeping its copies.
///
/// A part that `is_split` needs further numbers, which lose to parts that it used to beat. Where
/// that would show, all the parts that overlap are rewritten together, in the order of their rank.
/// `replaced` is told of each old part once it is gone.
pub(super) fn one_by_one(
    run: &Run<'_>,
    folder: &Folder,
    chosen: impl Fn(&Member) -> bool,
    is_split: impl Fn(&Member) -> bool,
    copy: impl Fn(&mut Rewrite<'_>, &Member) -> Result<(), Setback> + Sync,
    replaced: impl Fn(&Member) + Sync,
) -> Result<(), Setback> {
    let known = run.survey(folder);
    let mut jobs = Vec::new();
    for mut group in member::overlapping(known.clone()) {
        if member::are_rivals(&group) && group.iter().any(|m| chosen(m) && is_split(m)) {
            group.sort_by_key(Member::rank);
            jobs.push(group);
        } else {
            jobs.extend(group.into_iter().filter(&chosen).map(|member| vec![member]));
        }
    }
    let weight = |job: &Vec<Member>| job.chunks(1).map(member::weight).max().unwrap_or(0);
    run.each(&jobs, weight, |job| {
        let mut rewrite = Rewrite::new(run, folder.channel);
        job.iter().try_for_each(|member| copy(&mut rewrite, member))?;
        rewrite.replace(job, &known)?;
        job.iter().for_each(&replaced);
        Ok(())
    })
}
