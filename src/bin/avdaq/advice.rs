//! Which flag or command mends a failure. The library's errors leave that to their caller.

use std::error::Error;
use std::{io, iter};

use async_nats::jetstream::ErrorCode;
use avdaq::internal::calibrate::{Refusal, RefusalKind};
use avdaq::internal::device::DeviceError;
use avdaq::internal::filestore::FileStoreError;
use avdaq::internal::import::{ImportError, ImportSetting, Remedy, TableProblem};
use avdaq::internal::model::{Reason, Setting};
use avdaq::internal::nats::{NatsError, Problem};
use avdaq::internal::record::{ConsumeError, SamplingError, StreamError, TailError};
use avdaq::internal::sync::SyncError;
use avdaq::internal::upkeep::MoveError;
use avdaq::{ErrorKind, Notice, NoticeKind};

type AnyError = dyn Error + 'static;

/// What to add to a message about `error`, from its first semicolon on. It may be empty.
pub fn about(error: &AnyError) -> String {
    let causes = iter::successors(Some(error), |&error| wrapped_in(error).or(error.source()));
    causes.filter_map(about_one).flat_map(|advice| ["; ", advice]).collect()
}

/// The message of `error` with its advice, for where only text is passed on.
pub fn added_to(error: impl Error + 'static) -> String {
    format!("{error}{}", about(&error))
}

/// What `error` stands for, if it is a wrapper whose `source` would pass over that.
fn wrapped_in(error: &AnyError) -> Option<&AnyError> {
    if let Some(NatsError { problem, .. }) = error.downcast_ref() {
        Some(problem)
    } else if let Some(Problem::Tls(cause) | Problem::File { cause, .. }) = error.downcast_ref() {
        Some(cause)
    } else if let Some(FileStoreError::S3 { cause, .. }) = error.downcast_ref() {
        Some(cause)
    } else if let Some(ConsumeError::Nats(inner)) = error.downcast_ref() {
        Some(inner)
    } else if let Some(SamplingError::Device(inner)) = error.downcast_ref() {
        Some(inner)
    } else if let Some(error) = error.downcast_ref::<io::Error>() {
        Some(error.get_ref()?)
    } else {
        match error.downcast_ref()? {
            StreamError::Nats(inner) => Some(inner),
            StreamError::Device(inner) => Some(inner),
            StreamError::Sampling(inner) => Some(inner),
            _ => None,
        }
    }
}

fn about_one(error: &AnyError) -> Option<&'static str> {
    if let Some(problem) = error.downcast_ref() {
        about_nats(problem)
    } else if let Some(error) = error.downcast_ref() {
        about_sync(error)
    } else if let Some(MoveError::OutdatedSender(_)) = error.downcast_ref() {
        Some("if it sends no more, say so with --sender-gone")
    } else if let Some(MoveError::Part(_)) = error.downcast_ref() {
        Some("`avdaq verify` says what to do about it")
    } else if let Some(ImportError::Table(problem)) = error.downcast_ref() {
        about_table(problem)
    } else if let Some(error) = error.downcast_ref::<ImportError>() {
        error.remedy().map(about_import)
    } else if let Some(refusal) = error.downcast_ref::<Refusal>() {
        Some(about_calibrating(refusal.kind))
    } else if let Some(FileStoreError::Location(_)) = error.downcast_ref() {
        Some("--data-dir or --backend can name it")
    } else if let Some(error) = error.downcast_ref::<avdaq::Error>() {
        about_job(error.kind())
    } else if let Some(SamplingError::GaveUp { .. }) = error.downcast_ref() {
        Some("--max-failures sets that limit")
    } else if let Some(StreamError::SpoolFolder { .. }) = error.downcast_ref() {
        Some("check --spool-dir")
    } else if let Some(TailError::Holding(_)) = error.downcast_ref() {
        about_job(ErrorKind::TemporaryFolder)
    } else {
        let setting = (error.downcast_ref().copied())
            .or_else(|| error.downcast_ref::<Reason>()?.setting)
            .or_else(|| error.downcast_ref::<DeviceError>()?.setting());
        setting.map(about_setting)
    }
}

fn about_setting(setting: Setting) -> &'static str {
    match setting {
        Setting::Device => "to try avdaq without a LabJack, give --device sim",
        Setting::LjmPath => "or name its libLabJackM.so in $LJM_PATH, or try --device sim",
        Setting::Address => "check --address",
        Setting::Serial => "check --serial and --address",
        Setting::Model => "check --model and --address",
        Setting::Channels => "choose other --channels",
        Setting::Rate => "--rate sets the rate",
        Setting::Range => "check --range",
        Setting::TlsAuthority => "--tls-ca takes its file",
        Setting::TlsCertificate => "check --tls-cert",
        Setting::TlsKey => "check --tls-key",
        Setting::SpoolSize => "--spool-max sets its size",
        Setting::Flush => "--flush takes it too",
        Setting::AllParts => "--all takes them too",
        Setting::InstanceCredentials => {
            "or give --instance-credentials to use the role of this cloud machine"
        }
        Setting::Session => "give another --session",
        Setting::VectorId => "give another --vector-id",
        Setting::FileName => "give another --name or --ext",
        Setting::Extension => "give another --ext",
        Setting::Uri => "`avdaq filestore ls` prints them",
        Setting::Sidecar => "give the blob's URI and --meta",
    }
}

fn about_nats(problem: &Problem) -> Option<&'static str> {
    Some(match problem {
        Problem::LoginRefused => "they are in --creds, or in the URL",
        Problem::NoTls => "tls://, --tls-ca and --tls-cert each insist on it",
        Problem::NoJetStream => "check --js-domain",
        Problem::Overlap { .. } => "check --stream, or nats_stream in the config",
        Problem::NoStream(_) => {
            "otherwise `avdaq stream --nats` creates it, and --stream names another"
        }
        Problem::NotCaptured { .. } => "use --config, or --site, --box, --source and --asset",
        Problem::NoBucket(_) => "check --config-bucket or $CFG_BUCKET",
        Problem::NoConfig(_) => "check --config-key or $CFG_KEY",
        Problem::ReadsTooLarge { .. } => "lower --scans-per-read",
        Problem::TemporaryStore(_) => "`avdaq archive --nats --flush` archives the messages",
        Problem::Refused { cause, .. } => match cause.error_code() {
            ErrorCode::INSUFFICIENT_RESOURCES => {
                "`avdaq archive --nats --flush` archives them, and --stream-max-bytes is the \
                 stream's limit"
            }
            ErrorCode::STORAGE_RESOURCES_EXCEEDED => {
                "--stream-max-bytes ($STREAM_MAX_BYTES) is the stream's limit"
            }
            _ => return None,
        },
        _ => return None,
    })
}

fn about_sync(error: &SyncError) -> Option<&'static str> {
    Some(match error {
        SyncError::NeverMarked(_) => "if it is, run `avdaq sync` first",
        SyncError::MarkIsGone(_) | SyncError::Unmounted(_) => {
            "to begin a new copy there, run `avdaq sync --new-copy`"
        }
        SyncError::Unbudgeted(_) => "give --max-bytes for one run instead",
        SyncError::NotACopy(_) => "--same-box is for a disk that carries a box's days",
        _ => return None,
    })
}

fn about_calibrating(kind: RefusalKind) -> &'static str {
    match kind {
        RefusalKind::NotRecording => {
            "`avdaq status` shows whether it is being recorded; if that is through NATS, add --nats"
        }
        RefusalKind::Waiting => {
            "they are still on the NATS server, and `avdaq archive --nats --flush` stores them"
        }
        RefusalKind::NoSamples => {
            "check the time, --tz and --asset; `avdaq ls` shows what there is"
        }
        RefusalKind::TooFewReadings => "give a longer --duration",
        RefusalKind::Overlap => "choose another time; `avdaq gaps` shows where they overlap",
        RefusalKind::Clipping => "look for a broken lead, or choose a wider range",
        RefusalKind::Unsteady => {
            "let it settle, and try another time or --duration; `avdaq plot` shows it"
        }
        RefusalKind::Alike => "check the times, and that the load or the shunt was on",
        RefusalKind::NoSlope => "give two points with different values",
    }
}

fn about_import(remedy: &Remedy) -> &'static str {
    match remedy {
        Remedy::Zone(_) => "give their zone with --tz",
        Remedy::FixedOffset => "--tz takes an offset, for a clock without summer time",
        Remedy::OffsetOrElapsed => {
            "give it with --tz, as in UTC-5, or add --time-unit s if the times are elapsed"
        }
        Remedy::DateOrder => "give --date-order dmy, mdy or ymd",
        Remedy::DecimalMark => {
            "give --decimal point or comma, and save the file without any thousands separators"
        }
        Remedy::Start | Remedy::StartIfElapsed => {
            "give --start, the time that elapsed times count from or the day of times of day"
        }
        Remedy::DayOrElapsed => {
            "if so, give only the day with --start; if it has elapsed since --start, add --time-unit s"
        }
        Remedy::TimeUnit => "say what the times count with --time-unit, or give --rate",
        Remedy::Since1904 => {
            "for LabVIEW's and LabJack's seconds since 1904 give --time-unit s1904, or else another unit"
        }
        Remedy::TimesOrRate => "name one with --time-column, or give --rate",
        Remedy::Rate => "if the rows are evenly spaced, give --rate",
        Remedy::FinerClock(_) => "choose one with --time-column",
        Remedy::OneClock { .. } => {
            "import each column of times on its own, with --time-column and --column"
        }
        Remedy::Columns => "choose the columns with --column",
        Remedy::ColumnUnits => "confirm the unit with --unit, or with --column COLUMN=CHANNEL:UNIT",
        Remedy::Unit(_) => "give the unit of the values with --unit",
        Remedy::Calibration => {
            "give the --config that it was recorded with, and no other, or import an export as Parquet; \
             --unit V takes the raw volts alone"
        }
        Remedy::Without(setting) => without(*setting),
        Remedy::StartOfEachRun => "import each run or day with its own --start",
        Remedy::AssetOfEachFile => "import each on its own, with --asset",
        Remedy::Samples => "export the samples, without --every",
    }
}

fn about_table(problem: &TableProblem) -> Option<&'static str> {
    Some(match problem {
        TableProblem::OtherCalibration { .. } => {
            "import an export with no flags, and change it afterwards with `avdaq recalibrate`; \
             to read single columns or a part, give that calibration with --config or --unit"
        }
        TableProblem::OtherUnit { .. } | TableProblem::UnknownCalibration(_) => {
            "give the --config that it was recorded with, or the --unit that it was imported with \
             (V for plain volts); a new export as Parquet needs neither"
        }
        TableProblem::NotRaw { .. } => {
            "export it as Parquet with --raw, or store the values as they are with their --unit"
        }
        TableProblem::MayBeCalibrated => "give their --unit, which is V for raw volts",
        _ => return None,
    })
}

pub fn without(setting: ImportSetting) -> &'static str {
    match setting {
        ImportSetting::Start => "leave out --start",
        ImportSetting::Rate => "leave out --rate",
        ImportSetting::TimeColumn => "leave out your --time-column",
        ImportSetting::TimeUnit => "leave out your --time-unit",
        ImportSetting::DateOrder => "leave out --date-order",
        ImportSetting::Channels => "leave out --channels",
        ImportSetting::Columns => "leave out your --column",
        ImportSetting::Names => "leave out --names",
        ImportSetting::Config => "leave out --config",
    }
}

fn about_job(kind: ErrorKind) -> Option<&'static str> {
    Some(match kind {
        ErrorKind::SeveralAssets => "choose one with --asset",
        ErrorKind::UnknownName => "check --channels",
        ErrorKind::TemporaryFolder => "name another folder in $TMPDIR",
        ErrorKind::TooManyRows => {
            "select a shorter range, use --wide or --every, add --split-rows 1000000, or write \
             .parquet or .csv"
        }
        ErrorKind::NoBox => "check --site, --box and --source, and that the box runs `avdaq serve`",
        ErrorKind::TimedOut => "--timeout waits longer",
        _ => return None,
    })
}

/// What to add to `notice`, after a semicolon.
pub fn about_notice(notice: &Notice) -> Option<&'static str> {
    Some(match notice.kind() {
        NoticeKind::Damaged => "try `avdaq quarantine-repair`",
        NoticeKind::Misplaced => "try `avdaq dedupe`",
        NoticeKind::NoSamples if notice.channel().is_none() => "`avdaq ls` shows what there is",
        NoticeKind::UnfinishedCorrection => {
            "run it again, or `avdaq retime --finish` on that archive"
        }
        NoticeKind::NoColumn => "export again",
        NoticeKind::Waiting => {
            "the first `avdaq archive --nats` after that stores it, and one with --flush does so now"
        }
        NoticeKind::NoSpectrum => "select other times, or change --resolution",
        NoticeKind::TooManyBins => "give a wider --bin",
        NoticeKind::UnclearBaseline => "look at it with `avdaq plot`, and give a --threshold",
        NoticeKind::SteadyWave => "`avdaq spectrum` names the flag that removes it",
        NoticeKind::NoVehicle => "check --tz and --within",
        NoticeKind::LongGap => "--max-gap sets that limit",
        NoticeKind::AssetUnknown => "name its own with --asset",
        _ => return None,
    })
}
