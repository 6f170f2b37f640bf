//! The only code that syncs, renames, deletes or locks.
//!
//! There is one way to change the disk: write a temporary file, sync it, rename it, sync the
//! folder, and only then tell anyone or delete what it replaces. Every change goes through a
//! [`Disk`], so that tests can put a disk in its place that fills up or loses power.

mod disk;
mod error;
#[cfg(test)]
mod faults;
#[cfg(test)]
pub(crate) mod faulty;
mod file;
mod lock;
mod step;

pub use disk::Disk;
pub use error::{AtPath, IoError};
pub use file::{DiskFile, Staged};
pub use lock::{Held, Lock};
pub use step::parent;
