//! What every command does alike: lock, walk the folders, spread jobs over cores, keep the report.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use rayon::Yield;

use super::member::Member;
use super::other_writer::OtherWriter;
use super::report::{self, Count, Finding, Kind, Report};
use super::rewrite::{self, journal};
use crate::archive::layout::{Folder, FolderKind};
use crate::archive::part::{Fault, PartError};
use crate::archive::{Archive, Selection};
use crate::durable::{AtPath, IoError, Lock};
use crate::model::Progress;

/// The memory for jobs that run side by side.
const JOB_BYTES: usize = 72 << 20;
/// How often a folder is planned anew because another program changed it.
const ATTEMPTS: usize = 4;
/// The units of progress in one folder.
const FOLDER_STEPS: u64 = 1 << 16;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub selection: &'a Selection,
    /// Do all the work but the writing.
    pub dry_run: bool,
    /// The most threads to use.
    pub jobs: Option<NonZeroUsize>,
    pub progress: Progress<'a>,
}

/// Why a job was given up. It has changed nothing that a reader could tell.
#[derive(Debug)]
pub(super) enum Setback {
    /// These parts cannot be read; the job can be planned again without them.
    Unusable(Vec<PartError>),
    /// Another program changed the folder since the job was planned.
    Stale,
    /// Another program is writing to a folder that the job would change.
    Busy(OtherWriter),
    Io(IoError),
}

impl Setback {
    pub fn unless_empty(unusable: Vec<PartError>) -> Result<(), Self> {
        if unusable.is_empty() { Ok(()) } else { Err(Self::Unusable(unusable)) }
    }
}

impl From<IoError> for Setback {
    fn from(error: IoError) -> Self {
        Self::Io(error)
    }
}

impl From<PartError> for Setback {
    fn from(problem: PartError) -> Self {
        Self::Unusable(vec![problem])
    }
}

pub(super) struct Run<'a> {
    pub archive: &'a Archive,
    pub options: Options<'a>,
    state: Mutex<State>,
    steps_done: AtomicU64,
    steps: AtomicU64,
    _lock: Option<Lock>,
}

#[derive(Default)]
struct State {
    report: Report,
    /// The folders that `report.before` counts.
    counted: HashSet<PathBuf>,
    unusable: HashSet<PathBuf>,
}

impl<'a> Run<'a> {
    /// Unless it is a dry run, takes the archive's upkeep lock and finishes interrupted swaps.
    pub fn begin(archive: &'a Archive, options: Options<'a>) -> Result<Self, IoError> {
        let lock = || Lock::acquire(&archive.state_dir(journal::FOLDER)?.join("lock"));
        let _lock = (!options.dry_run).then(lock).transpose()?;
        let (state, steps_done, steps) = Default::default();
        let run = Self { archive, options, state, steps_done, steps, _lock };
        if !options.dry_run {
            for path in journal::unfinished(archive)? {
                run.carry_on(journal::recover(archive, &path))?;
            }
        }
        Ok(run)
    }

    /// The selected folders, each leftover of avena-rs's `dedupe` before the one it belongs to.
    pub fn folders(&self) -> Result<Vec<Folder>, IoError> {
        let mut folders = self.archive.folders_to_read(self.options.selection)?;
        folders.sort_by_key(|f| (f.channel, f.day, f.kind == FolderKind::Parts, f.kind));
        Ok(folders)
    }

    /// Like [`Self::walk`], for a command that writes. It keeps out of other programs' way.
    pub fn walk_to_change(
        &self,
        folders: &[Folder],
        visit: impl Fn(&Folder) -> Result<(), Setback> + Sync,
    ) -> Result<(), IoError> {
        self.walk(folders, |folder| {
            self.check_no_other_writer(&self.archive.folder(folder.channel, folder.day))?;
            if !self.options.dry_run && folder.kind == FolderKind::Parts {
                let removed = rewrite::remove_scratch_files(self.archive.disk(), folder)?;
                self.report(|report| report.leftovers += removed);
            }
            visit(folder)
        })
    }

    pub fn check_no_other_writer(&self, folder: &Folder) -> Result<(), Setback> {
        OtherWriter::of(self.archive, folder).map_or(Ok(()), |writer| Err(Setback::Busy(writer)))
    }

    /// Calls `visit` for each folder, and again after any setback that a new plan can avoid.
    pub fn walk(
        &self,
        folders: &[Folder],
        visit: impl Fn(&Folder) -> Result<(), Setback> + Sync,
    ) -> Result<(), IoError> {
        // One more than there are cores, which works while another waits for a sync. But only a few,
        // since the allocator keeps what each thread has freed.
        let usual = || std::thread::available_parallelism().map_or(1, usize::from).min(3) + 1;
        let threads = self.options.jobs.map_or_else(usual, |jobs| jobs.get().min(64));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(io::Error::other).at("start threads for", self.archive.root())?;
        self.steps.store(folders.len() as u64 * FOLDER_STEPS, Relaxed);
        pool.install(|| {
            folders.iter().zip(1..).try_for_each(|(folder, done)| {
                self.carry_on(self.persist(folder, &visit))?;
                self.steps_done.store(done * FOLDER_STEPS, Relaxed);
                self.advance(0);
                // The pool keeps a husk of each task that its owner ran, until a thread is idle.
                while rayon::yield_now() == Some(Yield::Executed) {}
                Ok(())
            })
        })
    }

    fn persist(
        &self,
        folder: &Folder,
        visit: impl Fn(&Folder) -> Result<(), Setback>,
    ) -> Result<(), IoError> {
        let (conflicts, changes) = {
            let report = &self.state().report;
            (report.conflicts, report.changes.get(&folder.path).copied())
        };
        let mut attempts = 0;
        while attempts < ATTEMPTS {
            match visit(folder) {
                Ok(()) => return Ok(()),
                Err(Setback::Io(error)) => return Err(error),
                Err(Setback::Stale) => attempts += 1,
                Err(Setback::Busy(writer)) => {
                    self.find(Finding::note(Kind::Busy, &writer.folder, &writer));
                    return Ok(());
                }
                Err(Setback::Unusable(problems)) => {
                    let (changed, bad): (Vec<_>, Vec<_>) =
                        problems.into_iter().partition(|p| matches!(p.fault, Fault::Changed));
                    attempts += usize::from(!changed.is_empty());
                    bad.into_iter().for_each(|problem| self.leave_out(folder, problem));
                }
            }
            // The next attempt counts these again.
            self.report(|report| {
                report.conflicts = conflicts;
                if self.options.dry_run {
                    report.changes.remove(&folder.path);
                    report.changes.extend(changes.map(|change| (folder.path.clone(), change)));
                }
            });
        }
        self.find(Finding::risk(Kind::Skipped, &folder.path, "it keeps changing; try again later"));
        Ok(())
    }

    /// Reports what failed, unless the rest of the run would fail too.
    fn carry_on(&self, result: Result<(), IoError>) -> Result<(), IoError> {
        match result {
            Err(error) if !error.may_pass() && error.kind() != ErrorKind::ReadOnlyFilesystem => {
                let detail = format!("cannot {} it: {}", error.action, error.source);
                self.find(Finding::risk(Kind::Skipped, &error.path, detail));
                Ok(())
            }
            result => result,
        }
    }

    /// Does as many `jobs` at once as threads and memory allow. Only a failing disk stops the rest.
    pub fn each<J: Sync>(
        &self,
        jobs: &[J],
        weight: impl Fn(&J) -> usize,
        work: impl Fn(&J) -> Result<(), Setback> + Sync,
    ) -> Result<(), Setback> {
        let heaviest = jobs.iter().map(weight).max().unwrap_or(0).max(1);
        let lanes = (JOB_BYTES / heaviest).clamp(1, rayon::current_num_threads()).min(jobs.len());
        let (next, setbacks) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let lane = || {
            while let Some(job) = jobs.get(next.fetch_add(1, Relaxed)) {
                if let Err(setback) = work(job) {
                    if matches!(setback, Setback::Io(_)) {
                        next.store(jobs.len(), Relaxed);
                    }
                    locked(&setbacks).push(setback);
                }
                self.advance(FOLDER_STEPS / jobs.len() as u64);
            }
        };
        rayon::scope(|scope| (0..lanes).for_each(|_| scope.spawn(|_| lane())));
        let worst = locked(&setbacks).drain(..).reduce(|a, b| match (a, b) {
            (Setback::Unusable(mut a), Setback::Unusable(b)) => {
                a.extend(b);
                Setback::Unusable(a)
            }
            (io @ Setback::Io(_), _) | (_, io @ Setback::Io(_)) => io,
            (Setback::Stale, other) | (other, Setback::Stale) => other,
            (Setback::Busy(_), other) | (other, Setback::Busy(_)) => other,
        });
        worst.map_or(Ok(()), Err)
    }

    fn advance(&self, steps: u64) {
        let (done, all) = (self.steps_done.fetch_add(steps, Relaxed), self.steps.load(Relaxed));
        (self.options.progress)((done + steps).min(all), all);
    }

    /// The parts of a folder that are not known to be unusable. The others are reported.
    pub fn survey(&self, folder: &Folder) -> Vec<Member> {
        let (members, problems) = self.look_at(folder);
        problems.into_iter().for_each(|problem| self.leave_out(folder, problem));
        members
    }

    /// Like [`Self::survey`], but leaves the unusable parts to the caller.
    pub fn look_at(&self, folder: &Folder) -> (Vec<Member>, Vec<PartError>) {
        let (mut members, mut problems) = (Vec::new(), Vec::new());
        for part in folder.parts() {
            match part {
                Ok(part) => members.push(Member { day: folder.day, part: Arc::new(part) }),
                Err(problem) => problems.push(problem),
            }
        }
        let mut state = self.state();
        if state.counted.insert(folder.path.clone()) {
            state.report.before += members.iter().map(|member| Count::of(&member.part)).sum();
        }
        members.retain(|member| !state.unusable.contains(&member.part.path));
        (members, problems)
    }

    /// Names a folder that avena-rs's `dedupe` left, if it can hide data.
    pub fn leave_to_dedupe(&self, folder: &Folder) -> Result<(), Setback> {
        self.survey(folder);
        Ok(())
    }

    /// Reports a file once, and keeps it out of all further plans.
    pub fn leave_out(&self, folder: &Folder, PartError { path, fault }: PartError) {
        if self.state().unusable.insert(path.clone()) {
            let finding = Finding::risk(Kind::of(&fault), &path, &fault);
            self.find(match finding.kind {
                Kind::Damaged => finding.fixed_by(self.command("quarantine-repair", folder)),
                Kind::Leftover => finding.fixed_by(self.command("dedupe", folder)),
                Kind::Schema => {
                    let path = report::shell_word(&path);
                    finding.fixed_by(format!("mv -n {path} {path}.foreign"))
                }
                _ => finding,
            });
        }
    }

    pub fn is_left_out(&self, path: &Path) -> bool {
        self.state().unusable.contains(path)
    }

    pub fn command(&self, verb: &str, folder: &Folder) -> String {
        report::command(verb, self.archive.root(), folder)
    }

    /// Removes a file that nothing needs.
    pub fn remove_leftover(&self, path: &Path) -> Result<(), IoError> {
        if !self.options.dry_run {
            self.archive.disk().remove(path)?;
        }
        self.report(|report| report.leftovers += 1);
        Ok(())
    }

    pub fn find(&self, finding: Finding) {
        self.report(|report| report.findings.push(finding));
    }

    pub fn report(&self, update: impl FnOnce(&mut Report)) {
        update(&mut self.state().report);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn finish(self) -> Report {
        let mut report = std::mem::take(&mut self.state().report);
        report.findings.sort_by(|a, b| a.path.cmp(&b.path));
        report.findings.dedup_by(|a, b| (&a.path, a.kind) == (&b.path, b.kind));
        report
    }
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic in a job ends the run")
}
