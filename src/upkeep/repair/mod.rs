//! Putting back what can be saved from quarantined files and damaged parts.

mod neighbours;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::casualty;
use super::holdings::{Audit, Holdings};
use super::member::{self, Member};
use super::report::{Count, Finding, Kind, Report, Salvaged};
use super::rewrite::{Cutter, Label, Rewrite, UNVERIFIED_KEY};
use super::run::{Options, Run, Setback, locked};
use super::salvage::Salvage;
use crate::archive::Archive;
use crate::archive::layout::{FileKind, Folder, FolderKind, Quarantine};
use crate::durable::{IoError, Lock};
use crate::model::{Calibration, Samples, Window};
use neighbours::Neighbours;

#[derive(Debug, Clone, Default)]
pub struct Repair {
    /// For files that lost theirs, where the neighbours do not tell. If the selection names its
    /// channels, it also overrides them.
    pub calibration: Option<Calibration>,
    /// Remove originals that are empty or fully accounted for, as unverified ones are only if
    /// their rows have also come from elsewhere.
    pub delete: bool,
}

pub fn repair(archive: &Archive, options: Options<'_>, repair: &Repair) -> Result<Report, IoError> {
    let run = Run::begin(archive, options)?;
    run.walk(&run.folders()?, |folder| match folder.kind {
        FolderKind::Parts => mend_folder(&run, folder, repair),
        FolderKind::DedupeOld | FolderKind::DedupeTmp => run.leave_to_dedupe(folder),
    })?;
    Ok(run.finish())
}

struct Casualty {
    path: PathBuf,
    /// For one that is still named as a part: what the report has counted it as.
    as_part: Option<Count>,
}

fn mend_folder(run: &Run<'_>, folder: &Folder, repair: &Repair) -> Result<(), Setback> {
    let (sound, mut casualties) = triage(run, folder)?;
    let listing = folder.list()?;
    let quarantined = listing.of_kind(FileKind::Quarantined);
    casualties.extend(quarantined.map(|file| Casualty { path: file.path.clone(), as_part: None }));
    let mut ward = Ward {
        run,
        folder,
        repair,
        window: sound.iter().filter_map(Member::window).max(),
        neighbours: Neighbours::default(),
        holdings: Holdings::new(run, folder.channel),
    };
    sound.iter().for_each(|Member { part, .. }| ward.neighbours.add(part.span, &part.calibration));
    // Doubtful rows must not take the place of sure ones, nor a neighbour's calibration their own.
    casualties.sort_by_cached_key(|casualty| {
        let salvage = Salvage::of_file(&casualty.path, folder.day).unwrap_or_default();
        ward.admit_as_neighbour(&salvage);
        (salvage.unverified, salvage.calibration.is_none())
    });
    for casualty in &casualties {
        match Salvage::of_file(&casualty.path, folder.day) {
            Ok(salvage) => ward.mend(casualty, &salvage)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => run.find(Finding::risk(Kind::Skipped, &casualty.path, error)),
        }
    }
    for file in listing.of_kind(FileKind::InProgress) {
        let finding = casualty::judge(run, folder, file, &mut ward.holdings);
        finding.into_iter().filter(|finding| finding.attention).for_each(|found| run.find(found));
    }
    Ok(())
}

/// Reads the selected parts whole, and tells the sound ones from the damaged.
fn triage(run: &Run<'_>, folder: &Folder) -> Result<(Vec<Member>, Vec<Casualty>), Setback> {
    let (mut members, problems) = run.look_at(folder);
    let (problems, weight) =
        (Mutex::new(problems), |one: &_| member::weight(std::slice::from_ref(one)));
    run.each(&members, weight, |member| {
        if member.is_selected(run.options.selection.range) {
            let problem = member.check().err();
            locked(&problems).extend(problem);
        }
        Ok(())
    })?;
    let mut casualties = Vec::new();
    for problem in locked(&problems).drain(..) {
        let counted = members.extract_if(.., |member| member.part.path == problem.path).next();
        if Kind::of(&problem.fault) == Kind::Damaged {
            let count = counted.map(|member| Count::of(&member.part)).unwrap_or_default();
            casualties.push(Casualty { path: problem.path, as_part: Some(count) });
        } else {
            run.leave_out(folder, problem);
        }
    }
    casualties.sort_by(|a, b| a.path.cmp(&b.path));
    Ok((members, casualties))
}

/// The repair of one folder.
struct Ward<'a> {
    run: &'a Run<'a>,
    folder: &'a Folder,
    repair: &'a Repair,
    window: Option<Window>,
    neighbours: Neighbours,
    holdings: Holdings<'a>,
}

impl Ward<'_> {
    /// Where the archive has all of a file's rows, its parts know better: they may be recalibrated.
    fn admit_as_neighbour(&mut self, salvage: &Salvage) {
        if let Some(own) = &salvage.calibration
            && self.holdings.count_lacking(&salvage.rows) > 0
        {
            self.neighbours.add(salvage.rows.span(), &Arc::new(own.clone()));
        }
    }

    fn mend(
        &mut self,
        Casualty { path, as_part }: &Casualty,
        salvage: &Salvage,
    ) -> Result<(), Setback> {
        if !casualty::is_selected(self.run, self.folder, salvage) {
            return Ok(());
        }
        let Audit { fresh, conflicts, dispensable, .. } = self.holdings.audit(path, salvage);
        if !fresh.is_empty() {
            let Some(label) = self.label(path, salvage) else {
                let detail = "its calibration is lost, and no neighbouring parts agree on one";
                let command =
                    self.run.command("quarantine-repair", self.folder) + " --calibration JSON";
                self.run.find(Finding::risk(Kind::Quarantined, path, detail).fixed_by(command));
                return Ok(());
            };
            self.put_back(&fresh, &label)?;
        }
        let deleted = self.repair.delete && dispensable;
        self.retire(path, *as_part, deleted)?;
        self.report_loss(path, salvage, conflicts, as_part.is_some());
        self.run.report(|report| {
            report.conflicts += conflicts;
            report.salvaged.push(Salvaged {
                path: path.clone(),
                rows: salvage.rows.len() as u64,
                added: fresh.iter().map(|rows| rows.len() as u64).sum(),
                conflicts,
                unverified: salvage.unverified,
                complete: salvage.complete,
                quarantined: as_part.is_some(),
                deleted,
            });
        });
        Ok(())
    }

    fn label(&self, path: &Path, salvage: &Salvage) -> Option<Label> {
        let span = salvage.rows.span()?;
        let given = self.repair.calibration.clone().map(Arc::new);
        let overriding = given.clone().filter(|_| self.run.options.selection.channels.is_some());
        let own = salvage.calibration.clone().map(Arc::new);
        let calibration = own.or(overriding).or_else(|| self.neighbours.agreed(span)).or(given)?;

        let mut label = Label::new(calibration, salvage.window.or(self.window));
        salvage.metadata.iter().for_each(|(key, value)| label.keep(key, value.clone()));
        if salvage.unverified {
            label.keep(UNVERIFIED_KEY, path.file_name().map(|name| name.to_string_lossy().into()));
        }
        Some(label)
    }

    fn put_back(&mut self, fresh: &[Samples], label: &Label) -> Result<(), Setback> {
        let mut rewrite = Rewrite::new(self.run, self.folder.channel);
        let window = label.window.unwrap_or(Window::DEFAULT);
        let mut cutter = Cutter::new(
            |time| window.around(time),
            |_, _, rows| self.holdings.put_back(&mut rewrite, rows, label.clone()),
        );
        fresh.iter().try_for_each(|rows| cutter.add(&label.calibration, rows.clone()))?;
        cutter.finish()?;
        self.holdings.add(rewrite)
    }

    /// Takes the original out of readers' sight, once its rows are safe elsewhere.
    fn retire(&mut self, path: &Path, as_part: Option<Count>, delete: bool) -> Result<(), IoError> {
        let (disk, folder) = (self.run.archive.disk(), &self.folder.path);
        if !self.run.options.dry_run && (delete || as_part.is_some()) {
            self.holdings.make_durable()?;
            let _no_readers = Lock::folder_exclusive(folder)?;
            if delete {
                disk.remove(path)?;
                disk.sync_dir(folder)?;
            } else {
                Quarantine::Corrupt.set_aside(disk, path)?;
            }
        }
        if let Some(count) = as_part {
            self.run.report(|report| {
                report.changes.entry(folder.clone()).or_default().removed += count;
            });
        }
        Ok(())
    }

    fn report_loss(&self, path: &Path, salvage: &Salvage, conflicts: u64, was_a_part: bool) {
        let detail = if conflicts > 0 {
            casualty::conflicting(conflicts)
        } else if salvage.is_senseless() {
            casualty::SENSELESS.to_owned()
        } else if was_a_part && !salvage.complete {
            format!("{} of its rows could be read; any others are lost", salvage.rows.len())
        } else {
            return;
        };
        let kind = if was_a_part { Kind::Damaged } else { Kind::Quarantined };
        self.run.find(Finding::risk(kind, path, detail));
    }
}
