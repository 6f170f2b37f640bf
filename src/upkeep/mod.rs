//! Looking after an archive with nobody watching.
//!
//! Every command is a `Run` over the selected folders. Those that write plan jobs from footers
//! and hand the rows to the one engine in `rewrite`, which alone adds and removes parts.

mod casualty;
mod dedupe;
mod holdings;
mod member;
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

pub use dedupe::dedupe;
pub use recalibrate::recalibrate;
pub use recompress::{Recompress, recompress};
pub use repair::{Repair, repair};
pub use report::{Change, Count, Finding, Kind, Recalibrated, Report, Salvaged};
pub use run::Options;
pub use salvage::{Salvage, salvage};
pub use verify::verify;
