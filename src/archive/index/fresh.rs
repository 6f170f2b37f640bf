//! What a recorder notes of the parts that it stores, so that indexing them decodes nothing.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;

use crate::archive::part::{Part, PartTiming};
use crate::archive::recent::{JUDGED_ROWS, RECENT_SPAN, rows_after};
use crate::model::{Nanos, Samples};
use crate::storage::FileStat;

/// A larger timing is not kept in memory all day, but decoded again.
const MAX_TIMING_BYTES: usize = 4 << 10;

/// Those of one folder.
#[derive(Default)]
pub(super) struct FreshParts {
    by_path: HashMap<PathBuf, FreshPart>,
    /// Those that may still keep more than [`JUDGED_ROWS`] rows.
    untrimmed: Vec<PathBuf>,
}

struct FreshPart {
    stat: FileStat,
    timing: Option<Box<RawValue>>,
    /// What [`rows_after`] gives for the time `after`.
    last_rows: Samples,
    after: Nanos,
}

impl FreshParts {
    /// `samples` have just been stored at `path`.
    pub fn add(&mut self, path: &Path, samples: &Samples) {
        let (Ok(file), Some((last, _))) = (path.metadata(), samples.last()) else { return };
        let after = last - RECENT_SPAN;
        self.trim(after);
        let timing = PartTiming::of(samples).and_then(|timing| timing.to_json());
        let part = FreshPart {
            stat: FileStat::of(&file),
            timing: timing.filter(|json| json.get().len() <= MAX_TIMING_BYTES),
            last_rows: rows_after(samples, after).detached(),
            after,
        };
        self.by_path.insert(path.to_owned(), part);
        self.untrimmed.push(path.to_owned());
    }

    fn trim(&mut self, after: Nanos) {
        self.untrimmed.retain(|path| {
            let Some(part) = self.by_path.get_mut(path) else { return false };
            if part.after < after && part.last_rows.len() > JUDGED_ROWS {
                part.last_rows = rows_after(&part.last_rows, after).detached();
                part.after = after;
            }
            part.last_rows.len() > JUDGED_ROWS
        });
    }

    pub fn timing(&self, part: &Part) -> Option<Box<RawValue>> {
        self.get(part)?.timing.clone()
    }

    /// What [`rows_after`] gives for the rows of `part`.
    pub fn rows_after(&self, part: &Part, time: Nanos) -> Option<Samples> {
        let fresh = self.get(part).filter(|fresh| fresh.after <= time)?;
        Some(rows_after(&fresh.last_rows, time))
    }

    fn get(&self, part: &Part) -> Option<&FreshPart> {
        self.by_path.get(&part.path).filter(|fresh| fresh.stat == part.stat())
    }
}
