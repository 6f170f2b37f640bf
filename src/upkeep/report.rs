//! What a run found and did.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::iter::Sum;
use std::ops::AddAssign;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::archive::Archive;
use crate::archive::corrections::Move;
use crate::archive::layout::Folder;
use crate::archive::part::{Fault, Part};
use crate::model::{Calibration, ChannelId, Digest, Rfc3339, TimeRange};

/// A dry run reports what a real one would.
#[derive(Debug, Default)]
pub struct UpkeepReport {
    /// The readable parts of the folders that were visited, as they were found.
    pub before: PartTotals,
    /// By folder.
    pub changes: BTreeMap<PathBuf, FolderChange>,
    /// Rows that have the time of the row before, and another value.
    pub conflicts: u64,
    /// Files and folders that interrupted runs had left, now removed.
    pub leftovers: u64,
    pub salvaged: Vec<Salvaged>,
    /// By channel.
    pub recalibrated: Vec<Recalibrated>,
    /// In the order in which they were finished.
    pub moved: Vec<Moved>,
    /// By path.
    pub findings: Vec<Finding>,
}

impl UpkeepReport {
    /// All the changes together.
    pub fn change(&self) -> FolderChange {
        let changes = || self.changes.values();
        FolderChange {
            removed: changes().map(|change| change.removed).sum(),
            written: changes().map(|change| change.written).sum(),
        }
    }

    pub fn after(&self) -> PartTotals {
        let FolderChange { removed, written } = self.change();
        let after =
            |of: fn(PartTotals) -> u64| (of(self.before) + of(written)).saturating_sub(of(removed));
        PartTotals { files: after(|c| c.files), rows: after(|c| c.rows), bytes: after(|c| c.bytes) }
    }

    pub fn needs_attention(&self) -> bool {
        self.findings.iter().any(|finding| finding.attention)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PartTotals {
    pub files: u64,
    pub rows: u64,
    pub bytes: u64,
}

impl PartTotals {
    pub(super) fn of(part: &Part) -> Self {
        Self { files: 1, rows: part.rows as u64, bytes: part.bytes }
    }
}

impl AddAssign for PartTotals {
    fn add_assign(&mut self, other: Self) {
        self.files += other.files;
        self.rows += other.rows;
        self.bytes += other.bytes;
    }
}

impl Sum for PartTotals {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        let mut total = Self::default();
        counts.for_each(|count| total += count);
        total
    }
}

/// The parts that left a folder, and those that came.
#[derive(Debug, Clone, Copy, Default)]
pub struct FolderChange {
    pub removed: PartTotals,
    pub written: PartTotals,
}

/// What became of one quarantined or damaged file.
#[derive(Debug, Serialize)]
pub struct Salvaged {
    /// Where it was found.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// The rows that could be read from it.
    pub rows: u64,
    /// The salvaged rows that the archive lacked, and now has.
    pub added: u64,
    /// The rows left out because the archive has another value at their time.
    pub conflicts: u64,
    /// Whether the file is not whole, and no checksum vouches for those rows.
    pub unverified: bool,
    /// Whether the calibration of the added rows was taken from neighbouring parts.
    pub inferred: bool,
    /// Whether nothing is known to be lost.
    pub complete: bool,
    /// Whether it was a part, and is one no longer.
    pub quarantined: bool,
    pub deleted: bool,
}

/// One calibration of one channel that was replaced.
#[derive(Debug, Serialize)]
pub struct Recalibrated {
    #[serde(flatten)]
    pub channel: ChannelId,
    pub old: Arc<Calibration>,
    pub new: Arc<Calibration>,
    /// How many parts had the old one.
    pub parts: u64,
}

/// A move that has been made.
#[derive(Debug, Serialize)]
pub struct Moved {
    pub id: Digest,
    pub samples: u64,
    /// What was moved where, for each channel.
    pub details: Vec<String>,
    /// The shell command that undoes it.
    pub undo: String,
}

impl Moved {
    pub(super) fn of(archive: &Archive, moved: &Move) -> Self {
        Self {
            id: moved.id,
            samples: moved.legs.iter().map(|leg| leg.samples).sum(),
            details: moved.legs.iter().map(|leg| moved.describe(leg)).collect(),
            undo: format!(
                "avdaq {} {} --undo {}",
                moved.verb(),
                shell_word(archive.root()),
                moved.id
            ),
        }
    }
}

/// Something that is not as it should be.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What sort of thing it is.
    pub kind: FindingKind,
    /// The file or folder.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// A sentence for a person.
    pub detail: String,
    /// A shell command that deals with it, if one does.
    pub fix: Option<String>,
    /// Whether it risks or hides data.
    pub attention: bool,
}

/// What a [`Finding`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// A file that is cut short, or whose bytes have changed.
    Damaged,
    /// A Parquet file that lacks the columns of a part.
    Schema,
    /// A file that shows no damage, and that this avdaq cannot read.
    Unsupported,
    /// A folder that another program is writing to.
    Busy,
    /// Two recordings over one stretch of time.
    Overlap,
    /// A day before 2000 or in the future.
    WrongClock,
    /// Parts with no calibration between parts that have one.
    NoCalibration,
    /// A part with salvaged rows whose calibration was taken from its neighbours.
    Inferred,
    /// The system refused to read or change it, or it kept changing.
    Skipped,
    /// Rows or files in a folder where readers do not look for them.
    Misplaced,
    /// Samples that are stored more than once.
    Copies,
    /// A part that `avdaq recompress` would improve.
    OldFormat,
    /// A part with zero rows.
    Empty,
    /// What an interrupted job left behind.
    Leftover,
    /// A file that has been set aside.
    Quarantined,
    /// A part that is still being written, or never was finished.
    InProgress,
    /// A part with salvaged rows that no checksum vouched for.
    Unverified,
    /// A channel that was asked for by name, and has no selected rows.
    NoData,
    /// Copies of samples under another calibration than the one that readers show.
    CalibrationsDiffer,
    /// A `retime` or a `relabel` that was interrupted.
    Unfinished,
    /// A `retime` or a `relabel` that equals the latest one.
    Repeated,
}

impl FindingKind {
    pub(super) fn of(fault: &Fault) -> Self {
        match fault {
            Fault::Io(_) | Fault::Changed => Self::Skipped,
            Fault::Schema(_) => Self::Schema,
            Fault::Unsupported(_) => Self::Unsupported,
            Fault::Misplaced => Self::Misplaced,
            Fault::DedupeLeftover => Self::Leftover,
            Fault::Overlap(_) => Self::Overlap,
            Fault::Empty
            | Fault::NoFooter
            | Fault::NotParquet
            | Fault::Damaged(_)
            | Fault::Calibration(_) => Self::Damaged,
        }
    }
}

impl Finding {
    /// One that neither risks nor hides data.
    pub(super) fn note(kind: FindingKind, path: &Path, detail: impl ToString) -> Self {
        Self {
            kind,
            path: path.to_owned(),
            detail: detail.to_string(),
            fix: None,
            attention: false,
        }
    }

    pub(super) fn risk(kind: FindingKind, path: &Path, detail: impl ToString) -> Self {
        Self { attention: true, ..Self::note(kind, path, detail) }
    }

    pub(super) fn fixed_by(self, command: String) -> Self {
        Self { fix: Some(command), ..self }
    }
}

/// `avdaq <verb>` for one folder of the archive at `root`.
pub(super) fn command(verb: &str, root: &Path, folder: &Folder) -> String {
    // Without the zone, $AVDAQ_TZ would make it another day than the folder's.
    command_between(verb, root, folder.channel, folder.day, folder.day) + " --tz UTC"
}

/// `avdaq <verb>` for some rows of one channel.
pub(super) fn command_for_span(verb: &str, root: &Path, id: ChannelId, span: TimeRange) -> String {
    command_between(verb, root, id, Rfc3339(span.start), Rfc3339(span.end - 1))
}

/// `avdaq retime` for `parts`. Only a person knows the right time, so `change` has a blank for it.
pub(super) fn retime_parts(root: &Path, parts: &[PathBuf], change: &str) -> String {
    let flags = parts.iter().map(|part| format!(" --part {}", shell_word(part)));
    format!("avdaq retime {}{} {change}", shell_word(root), String::from_iter(flags))
}

fn command_between<T: Display>(verb: &str, root: &Path, id: ChannelId, start: T, end: T) -> String {
    let (root, asset, channel) = (shell_word(root), id.asset.0, id.channel.0);
    format!("avdaq {verb} {root} --asset {asset} --channels {channel} --start {start} --end {end}")
}

/// `path` as one word that neither the shell nor the command takes for anything else.
pub(super) fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let text = if text.starts_with('-') { format!("./{text}") } else { text.into_owned() };
    let plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "/:._-".contains(c));
    if plain { text } else { for_the_shell(&text) }
}

/// `text` as one word of a command that the user can paste.
pub fn for_the_shell(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

#[test]
fn paths_stay_one_word() {
    assert_eq!(shell_word(Path::new("/data/parquet")), "/data/parquet");
    assert_eq!(shell_word(Path::new("-it's $HOME")), r"'./-it'\''s $HOME'");
}
