//! Looking after an archive with nobody watching.
//!
//! Every command is a walk over the selected folders. Those that write plan jobs from footers
//! and hand the rows to the one engine in `rewrite`, which alone adds and removes parts.

mod access;
mod archived_rows;
mod correct;
mod damaged_files;
mod dedupe;
mod merging;
mod moves;
mod other_writer;
mod recalibrate;
mod recompress;
mod recordings;
mod repair;
mod report;
mod rewrite;
mod run;
mod salvage;
mod selected;
#[cfg(test)]
mod tests;
mod verify;
mod walk;

pub use correct::{MoveJob, carry_move, finish_moves};
pub use dedupe::dedupe;
pub use moves::{Carrier, MoveError, parts_after};
pub use recalibrate::recalibrate;
pub use recompress::{Recompress, recompress};
pub use repair::{Repair, repair};
pub use report::{
    Finding, FindingKind, Moved, PartTotals, Recalibrated, Salvaged, UpkeepReport, for_the_shell,
};
pub use run::UpkeepOptions;
pub use salvage::salvage;
pub use verify::verify;
