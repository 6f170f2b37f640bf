//! Where files are read from. Whatever changes a disk is in `durable`.

mod local;
mod memory;
#[cfg(feature = "s3")]
pub mod s3;
mod scratch;
mod source;
mod space;

pub use local::{LocalStorage, NeverWaiting};
pub use memory::MemoryFile;
pub use scratch::ScratchFiles;
pub use source::{FileStat, ListedFile, OpenFile, ServerFailure, Storage, is_server_failure};
pub use space::DiskSpace;
