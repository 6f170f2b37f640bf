//! What a command shows. Results go to stdout; the log and progress bars go to stderr.

pub mod destination;
mod job;
pub mod layouts;
mod log;
mod output;
mod report;
pub mod sync_report;
mod table;
pub mod upkeep_report;

pub use avdaq::internal::model::{counted, significant};
pub use avdaq::internal::upkeep::for_the_shell;
pub use job::watch;
pub use log::{Bar, has_warned, init, print_lines};
pub use output::{Output, Stdout, stdout_was_closed};
pub use report::Printer;
pub use table::{TextTable, json_line, or_blank, or_dash};
