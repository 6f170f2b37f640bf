//! What `sync` and `prune` print alike.

use std::io::{self, BufWriter, Write};

use avdaq::internal::sync::{PrunedDayReport, SyncFinding};
use bytesize::ByteSize;
use serde::Serialize;

use crate::console::{Stdout, counted, json_line};

/// With no link for a month, a day's findings are thousands of the same.
const MOST_LOGGED: usize = 20;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum JsonLine<'a, T> {
    Day(&'a PrunedDayReport),
    Finding(&'a SyncFinding),
    Summary {
        #[serde(flatten)]
        totals: T,
        attention: bool,
    },
}

pub fn write_json<'a, T: Serialize>(
    lines: impl Iterator<Item = JsonLine<'a, T>>,
) -> io::Result<()> {
    let mut out = BufWriter::new(Stdout::new()?);
    for line in lines {
        json_line(&mut out, &line)?;
    }
    out.flush()
}

/// Problems come before notes.
pub fn log_findings(findings: &[SyncFinding]) {
    let (problems, notes): (Vec<_>, Vec<_>) = findings.iter().partition(|it| it.attention);
    for SyncFinding { path, detail, .. } in problems.iter().take(MOST_LOGGED) {
        tracing::warn!("{path}: {detail}");
    }
    if let more @ 1.. = problems.len().saturating_sub(MOST_LOGGED) {
        tracing::warn!("and {}; --json lists them all", counted(more, "more problem"));
    }
    for SyncFinding { path, detail, .. } in notes.iter().take(MOST_LOGGED) {
        tracing::info!("{path}: {detail}");
    }
    if let more @ 1.. = notes.len().saturating_sub(MOST_LOGGED) {
        tracing::info!("and {}; --json lists them all", counted(more, "more note"));
    }
}

pub fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}
