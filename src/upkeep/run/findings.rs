//! The report while jobs on several threads add to it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::jobs::locked;
use crate::archive::layout::Folder;
use crate::archive::part::PartError;
use crate::archive::read::FiledPart;
use crate::upkeep::report::{self, Finding, FindingKind, PartTotals, UpkeepReport};

pub struct SharedReport<'a> {
    root: &'a Path,
    report: Mutex<UpkeepReport>,
    /// The folders that `report.before` counts.
    counted: Mutex<HashSet<PathBuf>>,
    left_out: Mutex<HashSet<PathBuf>>,
}

impl<'a> SharedReport<'a> {
    pub(super) fn new(root: &'a Path) -> Self {
        Self {
            root,
            report: Mutex::default(),
            counted: Mutex::default(),
            left_out: Mutex::default(),
        }
    }

    pub fn add(&self, finding: Finding) {
        locked(&self.report).findings.push(finding);
    }

    pub fn update<T>(&self, update: impl FnOnce(&mut UpkeepReport) -> T) -> T {
        update(&mut locked(&self.report))
    }

    /// Counts the parts of a folder as they were found, which is the first time that it is listed.
    pub(super) fn count_as_found(&self, folder: &Folder, parts: &[FiledPart]) {
        if locked(&self.counted).insert(folder.path.clone()) {
            locked(&self.report).before +=
                parts.iter().map(|filed| PartTotals::of(&filed.part)).sum();
        }
    }

    /// Reports a file once, and keeps it out of all further plans.
    pub fn leave_out(&self, folder: &Folder, PartError { path, fault }: PartError) {
        if !locked(&self.left_out).insert(path.clone()) {
            return;
        }
        let finding = Finding::risk(FindingKind::of(&fault), &path, &fault);
        self.add(match finding.kind {
            FindingKind::Damaged => finding.fixed_by(self.command("quarantine-repair", folder)),
            FindingKind::Leftover => finding.fixed_by(self.command("dedupe", folder)),
            FindingKind::Schema => {
                let path = report::shell_word(&path);
                finding.fixed_by(format!("mv -n {path} {path}.foreign"))
            }
            _ => finding,
        });
    }

    pub fn is_left_out(&self, path: &Path) -> bool {
        locked(&self.left_out).contains(path)
    }

    /// `avdaq <verb>` for one folder, as the fix of a finding.
    pub fn command(&self, verb: &str, folder: &Folder) -> String {
        report::command(verb, self.root, folder)
    }

    pub fn finish(self) -> UpkeepReport {
        let mut report = std::mem::take(&mut *locked(&self.report));
        report.findings.sort_by(|a, b| a.path.cmp(&b.path));
        report.findings.dedup_by(|a, b| (&a.path, a.kind) == (&b.path, b.kind));
        report
    }
}
