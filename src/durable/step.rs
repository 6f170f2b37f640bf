//! The primitive changes that everything on disk is made with, and the paths that they take.

use std::fs::File;
use std::path::Path;

#[derive(Clone, Copy)]
#[cfg_attr(not(test), expect(dead_code, reason = "only the faulty disk reads every field"))]
pub(super) enum DiskStep<'a> {
    CreateDir(&'a Path),
    CreateFile(&'a Path),
    Write(&'a Path),
    SyncFile(&'a Path, &'a File),
    SyncDir(&'a Path),
    Rename(&'a Path, &'a Path),
    Remove(&'a Path),
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
