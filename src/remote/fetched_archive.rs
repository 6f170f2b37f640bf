//! A box's samples as a temporary archive on this machine.
//!
//! Raw samples are a tenth the size of filtered ones, so rows are filtered at the asking end. Going
//! through an archive makes that the same job as a local export.

use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::archive::Archive;
use crate::archive::part::{self, Description, Effort};
use crate::durable::Disk;
use crate::export::{Block, Content};
use crate::model::{Asset, Day};
use crate::storage::ScratchFiles;

const ROOT: &str = "fetched";

/// Keeps the samples of `blocks` in `folder`, for as long as the archive is in use.
pub(super) fn store(
    blocks: impl Iterator<Item = io::Result<Block>>,
    folder: &Path,
) -> io::Result<Archive> {
    let explain = |cause| {
        let folder = folder.display();
        io::Error::other(format!(
            "cannot hold the samples in {folder} to filter them: {cause}; name another folder in \
             $TMPDIR"
        ))
    };
    let mut files = ScratchFiles::new_in(folder).map_err(explain)?;
    for block in blocks {
        let Block { channel, content: Content::Samples(mut batch) } = block? else {
            return Err(io::Error::other("the box sent something other than samples"));
        };
        let (calibration, effort) = (&batch.calibration, Effort::Standard);
        let description = Description { calibration, window: None, other_metadata: &[], effort };
        while let Some((time, _)) = batch.samples.first() {
            let day = Day::of(time);
            let of_day =
                batch.samples.take_front(batch.samples.rows_before(day.range().end).max(1));
            let path = format!("{ROOT}/{}/{day}/{channel}/part-{}.parquet", Asset(0), files.len());
            files.add(path.into(), &part::encode(&of_day, description)).map_err(explain)?;
        }
    }
    Ok(Archive::in_storage(Arc::new(files), Path::new(ROOT), Disk::default()))
}
