//! An upkeep report, for people and for programs.

use std::io::{self, BufWriter, Write};

use avdaq::internal::upkeep::{Count, Finding, Report, Salvaged};
use bytesize::ByteSize;
use serde::Serialize;
use serde_json::json;

use crate::console::{Stdout, counted, json_line};

pub fn log_changes(report: &Report, dry_run: bool) {
    let dry = if dry_run { "dry run: " } else { "" };
    for file in
        report.salvaged.iter().filter(|file| file.added > 0 || file.quarantined || file.deleted)
    {
        tracing::info!("{dry}{}: {}", file.path.display(), fate(file));
    }
    for Finding { path, detail, fix, .. } in &report.findings {
        let fix = fix.as_ref().map(|command| format!("; try `{command}`"));
        tracing::warn!("{}: {detail}{}", path.display(), fix.unwrap_or_default());
    }
    let (before, change) = (sizes(report.before), report.change());
    let mut summary = match (change.removed.files, change.written.files) {
        (0, 0) => format!("no part changed: {before}"),
        (removed, written) => {
            let (removed, written) = (counted(removed, "part"), counted(written, "part"));
            format!(
                "wrote {written} and removed {removed}; before: {before}; after: {}",
                sizes(report.after())
            )
        }
    };
    if report.leftovers > 0 {
        summary += &format!("; removed {}", counted(report.leftovers, "leftover"));
    }
    tracing::info!("{dry}{summary}{}", conflicts(report));
}

fn fate(file: &Salvaged) -> String {
    let remarks = [
        (file.unverified, ", unverified (it has no checksums)"),
        (!file.complete, "; the rest is damaged"),
        (file.quarantined && !file.deleted, "; moved to quarantine"),
        (file.unverified && !file.quarantined && !file.deleted, "; the original stays"),
        (file.deleted, "; deleted"),
    ];
    let remarks: String =
        remarks.iter().filter(|(applies, _)| *applies).map(|(_, text)| *text).collect();
    format!(
        "read {} and put back {}{remarks}",
        counted(file.rows, "row"),
        counted(file.added, "row")
    )
}

pub fn sizes(Count { files, rows, bytes }: Count) -> String {
    format!(
        "{}, {}, {}",
        counted(files, "file"),
        counted(rows, "row"),
        ByteSize(bytes).display().si()
    )
}

/// The end of a summary.
pub fn conflicts(report: &Report) -> String {
    match report.conflicts {
        0 => String::new(),
        count => format!("; {} (equal times with different values)", counted(count, "conflict")),
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line<'a> {
    Folder(serde_json::Value),
    Salvage(&'a Salvaged),
    Finding(&'a Finding),
    Summary(serde_json::Value),
}

pub fn write_json(report: &Report, dry_run: bool) -> io::Result<()> {
    let folders = report.changes.iter().map(|(path, change)| {
        let (removed, written) = (change.removed, change.written);
        Line::Folder(json!({
            "path": path.to_string_lossy(),
            "files_removed": removed.files, "files_written": written.files,
            "rows_removed": removed.rows, "rows_written": written.rows,
            "bytes_removed": removed.bytes, "bytes_written": written.bytes,
        }))
    });
    let (before, after, change) = (report.before, report.after(), report.change());
    let summary = Line::Summary(json!({
        "files_before": before.files, "files_after": after.files,
        "rows_before": before.rows, "rows_after": after.rows,
        "bytes_before": before.bytes, "bytes_after": after.bytes,
        "files_removed": change.removed.files, "files_written": change.written.files,
        "conflicts": report.conflicts,
        "leftovers": report.leftovers,
        "attention": report.needs_attention(),
        "dry_run": dry_run,
    }));
    let files =
        report.salvaged.iter().map(Line::Salvage).chain(report.findings.iter().map(Line::Finding));
    let mut out = BufWriter::new(Stdout::new()?);
    folders.chain(files).chain([summary]).try_for_each(|line| json_line(&mut out, &line))?;
    out.flush()
}
