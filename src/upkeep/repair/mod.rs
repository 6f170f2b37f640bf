//! Putting back what can be saved from quarantined files and damaged parts.

mod neighbours;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::casualty;
use super::holdings::{Audit, Holdings};
use super::member::{self, Member};
use super::report::{self, Count, Finding, Kind, Report, Salvaged};
use super::rewrite::{Cutter, INFERRED_KEY, Label, Rewrite, UNVERIFIED_KEY};
use super::run::{Options, Run, Setback, locked};
use super::salvage::Salvage;
use crate::archive::Archive;
use crate::archive::layout::{FileKind, Folder, FolderKind, Quarantine};
use crate::durable::{IoError, Lock};
use crate::model::{Calibration, Samples, Window};
use neighbours::{Inference, Neighbours};

#[derive(Debug, Clone, Default)]
pub struct Repair {
    /// For files that lost theirs, where the neighbours do not tell. If the selection names its
    /// channels, it also overrides them.
    pub calibration: Option<Calibration>,
    /// Remove originals that are empty or fully accounted for, as unverified ones are only if
    /// their rows have also come from elsewhere. One whose calibration was inferred from earlier
    /// parts alone stays too.
    pub delete: bool,
}

pub fn repair(archive: &Archive, options: Options<'_>, repair: &Repair) -> Result<Report, IoError> {
    let run = Run::begin(archive, options)?;
    run.walk_to_change(&run.folders()?, |folder| match folder.kind {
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
    let neighbours = match casualties.is_empty() {
        true => Neighbours::default(),
        false => Neighbours::of(run.archive, folder),
    };
    let mut ward = Ward {
        run,
        folder,
        repair,
        window: sound.iter().filter_map(Member::window).max(),
        neighbours,
        holdings: Holdings::new(run, folder.channel),
    };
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
            self.neighbours.add(salvage.rows.span(), Arc::new(own.clone()));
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
        if let Some(fault) = &salvage.unsupported {
            self.run.find(Finding::risk(Kind::of(fault), path, fault));
            return Ok(());
        }
        let Audit { fresh, conflicts, dispensable, has_inferred_rows, .. } =
            self.holdings.audit(path, salvage);
        let inference = self.infer(salvage);
        let mut is_evidence = false;
        let mut inferred = false;
        if !fresh.is_empty() {
            let Some(label) = self.label(path, salvage, inference.as_ref()) else {
                self.ask_for_calibration(path, salvage);
                return Ok(());
            };
            self.put_back(&fresh, &label)?;
            inferred = label.has(INFERRED_KEY);
            is_evidence = salvage.remnant.contradicts(&label.calibration);
        } else if has_inferred_rows && inference.is_none() {
            self.report_disproved_inference(path, salvage);
        }
        let is_confirmed = inference.is_some_and(|inference| inference.is_confirmed);
        is_evidence |= (inferred || has_inferred_rows) && !is_confirmed;
        let deleted = self.repair.delete && dispensable && !is_evidence;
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
                inferred,
                complete: salvage.complete,
                quarantined: as_part.is_some(),
                deleted,
            });
        });
        Ok(())
    }

    /// What the neighbours say, unless the file itself says otherwise.
    fn infer(&self, salvage: &Salvage) -> Option<Inference> {
        let inference = self.neighbours.infer(salvage.rows.span()?)?;
        let is_contradicted = match &salvage.calibration {
            Some(own) => *own != *inference.calibration,
            None => salvage.remnant.contradicts(&inference.calibration),
        };
        (!is_contradicted).then_some(inference)
    }

    fn label(
        &self,
        path: &Path,
        salvage: &Salvage,
        inference: Option<&Inference>,
    ) -> Option<Label> {
        let given = self.repair.calibration.as_ref();
        let overriding = given.filter(|_| self.run.options.selection.channels.is_some());
        let (calibration, is_inferred) =
            match (salvage.calibration.as_ref().or(overriding), inference) {
                (Some(stated), _) => (Arc::new(stated.clone()), false),
                (None, Some(inference)) => (Arc::clone(&inference.calibration), true),
                (None, None) => (Arc::new(given?.clone()), false),
            };

        let mut label = Label::new(calibration, salvage.window.or(self.window));
        salvage.metadata.iter().for_each(|(key, value)| label.keep(key, value.clone()));
        let source = || path.file_name().map(|name| name.to_string_lossy().into());
        if salvage.unverified {
            label.keep(UNVERIFIED_KEY, source());
        }
        if is_inferred {
            label.keep(INFERRED_KEY, source());
        }
        Some(label)
    }

    fn ask_for_calibration(&self, path: &Path, salvage: &Salvage) {
        let detail = match &salvage.remnant {
            remnant if remnant.is_empty() => {
                "its calibration is lost, and no parts before and after it agree on one".to_owned()
            }
            remnant => format!(
                "its calibration is lost with its damaged footer, which still reads {remnant}, and \
                 no parts before and after it both confirm that"
            ),
        };
        let command = self.run.command("quarantine-repair", self.folder) + " --calibration JSON";
        self.run.find(Finding::risk(Kind::Quarantined, path, detail).fixed_by(command));
    }

    fn report_disproved_inference(&self, path: &Path, salvage: &Salvage) {
        let Some(span) = salvage.rows.span() else { return };
        let detail = "its rows were put back with the calibration of earlier parts, and the parts \
                      around them no longer agree; state the right one";
        let command = report::command_for_span(
            "recalibrate",
            self.run.archive.root(),
            self.folder.channel,
            span,
        );
        let finding = Finding::risk(Kind::Inferred, path, detail);
        self.run.find(finding.fixed_by(command + " --calibration JSON"));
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
