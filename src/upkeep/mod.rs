//! Looking after an archive with nobody watching.
//!
//! Every command is a walk over the selected folders. Those that write plan jobs from footers
//! and hand the rows to the one engine in `rewrite`, which alone adds and removes parts.

mod archived_rows;
mod damaged_files;
mod dedupe;
mod merging;
mod other_writer;
mod recalibrate;
mod recompress;
mod repair;
mod report;
mod rewrite;
mod run;
mod salvage;
#[cfg(test)]
mod tests;
mod verify;
mod walk;

pub use dedupe::dedupe;
pub use recalibrate::recalibrate;
pub use recompress::{Recompress, recompress};
pub use repair::{Repair, repair};
pub use report::{Finding, FindingKind, PartTotals, Recalibrated, Salvaged, UpkeepReport};
pub use run::UpkeepOptions;
pub use salvage::salvage;
pub use verify::verify;
