//! Reads and writes the Parquet archive of the `avdaq` command.
//!
//! An [`Archive`] is a folder with a stretch of one channel in each file. Storing is durable and
//! idempotent, and reading gives each sample once and in order, whoever wrote the files.
//!
//! ```
//! use avdaq::{Archive, Calibration, ChannelId};
//!
//! # let folder = tempfile::tempdir()?;
//! let archive = Archive::create(folder.path().join("parquet"))?;
//! let gauge = ChannelId::new(7, 8);
//! let calibration: Calibration = r#"{"type":"linear","a":70,"b":-9,"unit":"kPa"}"#.parse()?;
//!
//! // Unix nanoseconds, and volts.
//! let noon = 1_790_164_800_000_000_000;
//! let samples = [(noon, 0.5), (noon + 500_000, 1.5), (noon + 1_000_000, 0.25)];
//! assert_eq!(archive.store(gauge, &calibration, samples)?, 3);
//! assert_eq!(archive.store(gauge, &calibration, samples)?, 0);
//!
//! let mut peak = f64::MIN;
//! for batch in archive.read(gauge, noon..)? {
//!     peak = batch?.calibrated().map(|(_, kpa)| kpa).fold(peak, f64::max);
//! }
//! assert_eq!(peak, 96.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Everything else is the command's to do. `docs/architecture.md` is the map of the source.

mod api;
mod archive;
mod device;
mod durable;
mod export;
mod filestore;
mod import;
mod inspect;
mod model;
mod nats;
mod panics;
mod parallel;
mod record;
mod remote;
mod retry;
mod signal;
mod spool;
mod storage;
mod upkeep;

pub use api::{Archive, Batch, Batches, Error};
pub use model::{Asset, Calibration, Channel, ChannelId, Curve, ParseError};

/// What the `avdaq` binary is built from. It is no part of the API: any release may change it.
#[doc(hidden)]
pub mod internal {
    macro_rules! expose {
        ($($module:ident),*) => {$(
            pub mod $module {
                pub use crate::$module::*;
            }
        )*};
    }
    expose!(
        archive, device, durable, export, filestore, import, inspect, model, nats, panics, record,
        remote, spool, upkeep
    );
}
