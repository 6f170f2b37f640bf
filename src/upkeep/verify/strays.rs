//! Parts in folders where no reader looks.

use std::path::Path;

use crate::archive::layout::Folder;
use crate::upkeep::report::{Finding, FindingKind};
use crate::upkeep::run::UpkeepRun;

/// Parts under an asset's folder that no reader will find, as in `ch8` or straight under a day.
pub(super) fn find(run: &UpkeepRun<'_>, folders: &[Folder]) {
    let root = glob::Pattern::escape(&run.archive.root().to_string_lossy());
    let known: std::collections::HashSet<_> = folders.iter().map(|f| tail(&f.path)).collect();
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..Default::default() };
    let matches =
        |pattern: String| glob::glob_with(&pattern, options).into_iter().flatten().flatten();
    let others = ["", "/*", "/*/*"]
        .into_iter()
        .flat_map(|depth| matches(format!("{root}/asset[0-9]*{depth}")));
    for folder in others.filter(|path| !known.contains(&tail(path))) {
        for path in
            matches(format!("{}/*.parquet", glob::Pattern::escape(&folder.to_string_lossy())))
        {
            let detail = "readers look only in folders named like asset001/2026-09-23/ch08; move it to its own";
            run.report.add(Finding::risk(FindingKind::Misplaced, &path, detail));
        }
    }
}

/// The asset, day and channel of a folder's path, however the root is spelled.
fn tail(path: &Path) -> Vec<std::ffi::OsString> {
    path.iter().rev().take(3).map(ToOwned::to_owned).collect()
}
