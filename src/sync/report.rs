//! What `sync` and `prune` have done and found.

use std::path::Path;

use serde::Serialize;

use crate::archive::part::PartError;

#[derive(Debug, Default, Serialize)]
pub struct SyncReport {
    pub files_sent: u64,
    pub bytes_sent: u64,
    /// Parts in the copy whose samples are now in newer ones.
    pub files_replaced: u64,
    /// What a limit has left for the next run.
    pub bytes_left: u64,
    #[serde(skip)]
    pub findings: Vec<SyncFinding>,
}

#[derive(Debug, Default, Serialize)]
pub struct CheckReport {
    /// The parts on the box that were compared.
    pub files_checked: u64,
    #[serde(skip)]
    pub findings: Vec<SyncFinding>,
}

#[derive(Debug, Clone, Serialize)]
pub struct SyncFinding {
    pub kind: SyncFindingKind,
    pub path: String,
    pub detail: String,
    pub attention: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SyncFindingKind {
    /// A file on the box whose rows are not accounted for.
    Unusable,
    /// A file in the copy that cannot be read.
    Damaged,
    Missing,
    /// The box has a correction that the copy lacks.
    Different,
    /// The copy has a correction that the box lacks. It is only a note.
    Corrected,
    /// Both have corrected the same samples.
    Conflict,
    /// Another box sends this channel.
    Claimed,
    /// Another program has changed it meanwhile.
    Changed,
    /// It is larger than all that a run may send.
    TooLarge,
}

impl SyncFinding {
    pub(super) fn new(kind: SyncFindingKind, path: &Path, detail: impl ToString) -> Self {
        let attention = kind != SyncFindingKind::Corrected;
        Self { kind, path: path.display().to_string(), detail: detail.to_string(), attention }
    }

    pub(super) fn of_part(kind: SyncFindingKind, PartError { path, fault }: &PartError) -> Self {
        let remedy = fault.remedy().filter(|_| kind == SyncFindingKind::Unusable);
        let remedy = remedy.map(|command| format!("; try `{command}`")).unwrap_or_default();
        Self::new(kind, path, format!("{fault}{remedy}"))
    }
}
