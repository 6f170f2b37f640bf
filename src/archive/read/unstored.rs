//! Open windows as parts in memory, so that every reader takes them like any other.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::archive::layout::Folder;
use crate::archive::open_windows;
use crate::archive::part::{Fault, Part, PartError};
use crate::archive::write::FilledWindow;
use crate::storage::MemoryFile;

/// The samples of one folder that were in no part a moment ago.
#[derive(Default)]
pub(super) struct Unstored {
    windows: Vec<(PathBuf, FilledWindow)>,
    problems: Vec<PartError>,
}

impl Unstored {
    pub fn read(folder: &Folder) -> Self {
        let mut unstored = Self::default();
        let is_of_day = |filled: &FilledWindow| {
            filled.samples.span().is_some_and(|span| folder.day.range().covers(span))
        };
        for path in &folder.window_files {
            match open_windows::read(path) {
                Ok(windows) => {
                    let windows = windows.into_iter().filter(is_of_day);
                    unstored.windows.extend(windows.map(|filled| (path.clone(), filled)));
                }
                Err(error) => unstored.problems.push(Fault::Io(error).at(path)),
            }
        }
        unstored
    }

    /// Adds to `parts` the rows that they lack, so that none counts as stored twice.
    pub fn add_to(self, parts: &mut Vec<Result<Part, PartError>>) {
        for (path, filled) in self.windows {
            let part = lacking_as_part(&path, &filled, parts);
            parts.extend(part);
        }
        parts.extend(self.problems.into_iter().map(Err));
    }
}

fn lacking_as_part(
    path: &Path,
    filled: &FilledWindow,
    parts: &[Result<Part, PartError>],
) -> Option<Result<Part, PartError>> {
    let span = filled.samples.span()?;
    // A part that cannot be read holds nothing here. The reader names it when it gets there.
    let overlapping = parts.iter().flatten().filter(|part| part.overlaps(span));
    let pieces = overlapping.flat_map(|part| Arc::new(part.clone()).pieces()).flatten();
    let held = pieces.flat_map(|piece| piece.read());
    let lacking = held.fold(filled.samples.clone(), |lacking, held| lacking.without(&held));
    if lacking.is_empty() {
        return None;
    }
    let mut part = Part::open_in(Arc::new(MemoryFile(filled.encode(&lacking).into())), path);
    part.iter_mut().for_each(|part| part.is_open_window = true);
    Some(part)
}
