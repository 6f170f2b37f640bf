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
//! let calibration = Calibration::linear(70.0, -9.0).with_unit("kPa");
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
//! A [`Source`] is a folder, an archive in S3, a stream of frames or a box. Its [`Query`] gives
//! samples, filtered samples, buckets, spectra, vehicles, cycles, listings and gaps, each as a
//! [`Table`] of Arrow batches with its [`Notice`]s. The reading commands are built on these.

mod analysis;
mod api;
mod archive;
mod calibrate;
mod cycles;
mod device;
mod durable;
mod events;
mod export;
mod filestore;
mod import;
mod inspect;
mod job;
mod model;
mod nats;
mod panics;
mod parallel;
mod record;
mod remote;
mod retry;
mod signal;
mod spectrum;
mod spool;
mod status;
mod storage;
mod sync;
mod upkeep;
mod watchdog;

pub use api::{Batches, Query, Source, VerifyReport};
pub use archive::{Archive, Error, ErrorKind};
pub use arrow_array;
pub use arrow_schema;
pub use cycles::CycleOptions;
pub use events::SearchOptions;
pub use export::{ExportFormat, ExportOptions, ExportReport, ExportSink, Table, TimeStyle};
pub use inspect::gaps::{Coverage, GapOptions, GapReport, Irregularity, IrregularityKind};
pub use inspect::ls::{Grouping, PartGroup};
pub use inspect::plot::{PlotFormat, PlotOptions};
pub use jiff;
pub use job::{Notice, NoticeKind, Severity};
pub use model::{
    Asset, Batch, Calibration, Channel, ChannelId, Curve, FilterPlan, Filters, ParseError, Spikes,
};
pub use remote::BoxAddress;
pub use spectrum::SpectrumOptions;
pub use upkeep::{Finding, FindingKind};

/// What the `avdaq` binary is built from. It is no part of the API: any release may change it.
#[doc(hidden)]
pub mod internal {
    pub mod archive {
        pub use crate::archive::corrections::{Change, CorrectionLog, Entry, MoveRequest};
        pub use crate::archive::frames::{FrameEncoder, FrameReader, decode_scan, encode_scan};
        pub use crate::archive::journal::recover_journals;
        pub use crate::archive::part::{Description, Effort, Part, decode, encode};
        pub use crate::archive::pruned::PrunedNotice;
        pub use crate::archive::write::{KeptCalibration, Recorded, Stored};
        pub use crate::archive::{NamedChannels, Selection, open_s3};
    }
    pub mod calibrate {
        pub use crate::calibrate::{
            CalibrateJob, Calibrated, Heard, KnownPoint, MICROSTRAIN, MeasuredPoint, QuarterBridge,
            Refusal, RefusalKind, is_microstrain, write_calibrations,
        };
    }
    pub mod device {
        pub use crate::device::{Device, DeviceError, InputPlan, Model, ScanPlan, Simulator};
        #[cfg(feature = "ljm")]
        pub use crate::device::{LabJack, LabJackOptions};
    }
    pub mod durable {
        pub use crate::durable::{Disk, Held, IoError, Lock, Staged, parent};
    }
    pub mod filestore {
        pub use crate::filestore::{
            Artifact, ArtifactFilter, ArtifactListing, BlobDescription, BlobType, FileStoreError,
            JsonObject, LocationDefaults, Name, Sidecar, Store, Uri,
        };
    }
    pub mod import {
        pub use crate::import::{
            Assumption, ClassLine, ColumnName, ColumnSummary, DateOrder, DecimalMark, Explanation,
            ImportError, ImportOptions, ImportReport, ImportSetting, Remedy, Role, Step,
            TableProblem, TimeList, TimeUnit, ValueColumn, import, import_file,
        };
    }
    pub mod model {
        pub use crate::model::{
            Channels, Config, Day, Digest, Input, Label, Location, Nanos, Overrides, Reason,
            Rfc3339, S3Access, SECOND, Samples, Scan, Setting, TimeRange, TypedTime, Window,
            counted, explain, now, parse_duration, parse_zone, significant, spelled, timestamp,
        };
    }
    pub mod nats {
        pub use crate::nats::{
            ConfigKey, ConfigOrigin, ConnectPolicy, LABEL_HEADER, Mirror, NatsError, Problem,
            Server, Subjects, decode_label, runtime,
        };
    }
    pub mod panics {
        pub use crate::panics::{catch, is_caught};
    }
    pub mod record {
        pub use crate::record::jetstream::{
            ArchiveJob, ArchiveMode, CheckpointStatus, Checkpoints, ConsumeError, Inspection,
            LiveSubscription, SourceRequest, inspect,
        };
        pub use crate::record::pipe::PipeRecorder;
        pub use crate::record::stream::{
            PublishReport, PublishTarget, PublisherOptions, SamplerOptions, SamplingError,
            SamplingSummary, StreamError, StreamJob, spool_name,
        };
        pub use crate::record::tail::{LiveChannels, Tail, TailError};
    }
    pub mod remote {
        pub use crate::remote::{FleetQuery, ServeJob};
    }
    pub mod spool {
        pub use crate::spool::{
            Spool, SpoolError, SpoolFolder, StreamDestination, config_in_force,
        };
    }
    pub mod status {
        pub use crate::status::{
            BoxName, BoxState, BoxStatus, ChannelStatus, MaxAges, StatusJob, prometheus,
        };
    }
    pub mod sync {
        pub use crate::sync::{
            ArchiveCopy, Limits, MaxBytes, PruneGoal, PruneJob, PruneReport, PrunedDayReport,
            SyncError, SyncFinding, SyncJob, SyncOptions, check, dry_run, has_outdated_sender,
        };
    }
    pub mod tables {
        pub use crate::export::{CellValue, TableRow};
    }
    pub mod upkeep {
        pub use crate::upkeep::{
            MoveError, MoveJob, Moved, PartTotals, Recalibrated, Recompress, Repair, Salvaged,
            UpkeepOptions, UpkeepReport, dedupe, finish_moves, for_the_shell, recalibrate,
            recompress, repair, salvage,
        };
    }
}
