//! What a job has to say beside its result.

#![warn(missing_docs)]

use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::archive::stream_note::WaitingWindow;
use crate::archive::{Error, ErrorKind};
use crate::durable::IoError;
use crate::model::{Channel, Rfc3339};

/// Something that a job left out, doubts or sums up. It displays as one line for people.
#[derive(Debug, Serialize, Deserialize)]
pub struct Notice {
    kind: NoticeKind,
    severity: Severity,
    channel: Option<Channel>,
    message: String,
    #[serde(skip)]
    error: Option<Error>,
}

/// How much a [`Notice`] matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// All is well.
    Info,
    /// The result is whole, but could be misread.
    Warning,
    /// The result lacks or mixes samples that were asked for, or a limit has been passed.
    Attention,
}

/// What a [`Notice`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NoticeKind {
    /// A file was left out, because it is damaged. Some of it may be saved.
    Damaged,
    /// Samples were left out, because they are in the wrong folder.
    Misplaced,
    /// A file, or a stretch of frames, was left out for another cause.
    Unreadable,
    /// Two recordings cover one stretch of time, and their samples are mixed.
    Overlap,
    /// A channel that was asked for has no samples, or none has.
    NoSamples,
    /// A channel has samples, but no value among them.
    OnlyNan,
    /// A channel has infinite values, which were passed over.
    Infinite,
    /// A channel's first samples were stored after the columns had been settled.
    NoColumn,
    /// The newest samples are still on the NATS server.
    Waiting,
    /// Days of the range have been freed, and are only in a copy.
    Pruned,
    /// A note is about some of the selection, and may exclude it.
    Note,
    /// Samples of the selection were being moved, so some may be missing or there twice.
    UnfinishedCorrection,
    /// A name selects samples that were stored without it, or also reads as a number.
    UnclearName,
    /// One column has values in two units.
    UnitChanges,
    /// A CSV file does not show that its values are not volts.
    UnitNotShown,
    /// A search has chosen these filters for a channel, from its noise.
    FiltersChosen,
    /// A filter could not run on some samples.
    FilterSkipped,
    /// An older box has run a filter that has changed since.
    OlderFilter,
    /// A channel has no spectrum at this resolution, or only some of its samples have.
    NoSpectrum,
    /// The bins are too narrow for a channel's cycles, and some or all of its counts are missing.
    TooManyBins,
    /// A channel can show no vehicle: it has too few readings for its baseline, or they never vary.
    NotSearched,
    /// The noise rose so far that vehicles may have been missed.
    UnclearBaseline,
    /// The chosen filters left in a sine wave, which may hide vehicles and axles.
    SteadyWave,
    /// A time that was asked for has no vehicle near it.
    NoVehicle,
    /// One vehicle is the nearest to two of the times that were asked for.
    SharedVehicle,
    /// A slow channel has no value at the time of some vehicles.
    NoReading,
    /// Live samples have stopped, paused or come too late.
    Interrupted,
    /// The filters keep live vehicles waiting for longer than is usual.
    Delayed,
    /// A channel was without readings for longer than was allowed.
    LongGap,
    /// An avena-rs box may have been asked for the wrong asset.
    AssetUnknown,
    /// What the job found or fetched, in a few figures.
    Summary,
    /// Something that only a box's later avdaq knows.
    #[serde(other)]
    Other,
}

impl Notice {
    /// What it is about.
    pub fn kind(&self) -> NoticeKind {
        self.kind
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The channel that it is about, unless it is about a file or the whole job.
    pub fn channel(&self) -> Option<Channel> {
        self.channel
    }

    /// What was wrong with a file, a folder or frames on this machine.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    pub(crate) fn take_error(&mut self) -> Option<Error> {
        self.error.take()
    }

    pub(crate) fn new(severity: Severity, kind: NoticeKind, message: impl Into<String>) -> Self {
        Self { kind, severity, channel: None, message: message.into(), error: None }
    }

    pub(crate) fn attention(kind: NoticeKind, message: impl Into<String>) -> Self {
        Self::new(Severity::Attention, kind, message)
    }

    pub(crate) fn warning(kind: NoticeKind, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, kind, message)
    }

    pub(crate) fn summary(message: impl Into<String>) -> Self {
        Self::new(Severity::Info, NoticeKind::Summary, message)
    }

    pub(crate) fn about(self, channel: Channel) -> Self {
        Self { channel: Some(channel), ..self }
    }

    pub(crate) fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self {
        Self { message: reword(&self.message), ..self }
    }

    pub(super) fn of_file(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Overlap => NoticeKind::Overlap,
            ErrorKind::Misplaced => NoticeKind::Misplaced,
            _ if error.is_repairable() => NoticeKind::Damaged,
            _ => NoticeKind::Unreadable,
        };
        let verb = if kind == NoticeKind::Overlap { "" } else { "skipped " };
        let notice = Self::attention(kind, format!("{verb}{error}"));
        Self { error: Some(error), ..notice }
    }

    pub(crate) fn of_frames(sentence: &str) -> Self {
        let error = Some(Error::new(ErrorKind::Damaged, sentence));
        Self { error, ..Self::attention(NoticeKind::Unreadable, sentence) }
    }

    pub(super) fn of_entry(error: &IoError) -> Self {
        let message =
            format!("skipped {}, a correction or a note: {}", error.path.display(), error.source);
        Self::attention(NoticeKind::Unreadable, message)
    }

    pub(crate) fn absent(channel: Channel) -> Self {
        let message = format!("{channel} has no samples in the selection");
        Self::attention(NoticeKind::NoSamples, message).about(channel)
    }

    pub(crate) fn empty_selection() -> Self {
        Self::attention(NoticeKind::NoSamples, "the selection holds no samples")
    }

    pub(crate) fn only_nan(channel: Channel) -> Self {
        let message = format!("{channel} has only NaN in the selection, and so no bucket");
        Self::attention(NoticeKind::OnlyNan, message).about(channel)
    }

    pub(crate) fn waiting(window: WaitingWindow, zone: &TimeZone) -> Self {
        let [start, end] = [window.start, window.end].map(|time| Rfc3339(time).in_zone(zone));
        let message = format!(
            "the samples since {start} are still on the NATS server, in a window that ends at {end}"
        );
        Self::warning(NoticeKind::Waiting, message)
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The notices of one job, each once. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct Notices(Arc<Mutex<NoticeList>>);

#[derive(Debug, Default)]
struct NoticeList {
    untaken: Vec<Notice>,
    messages: HashSet<String>,
    need_attention: bool,
}

impl Notices {
    fn list(&self) -> MutexGuard<'_, NoticeList> {
        self.0.lock().expect("no holder of this lock can panic")
    }

    /// Shows a new one to `listener` too.
    pub(super) fn add(&self, notice: Notice, listener: &dyn Fn(&Notice)) {
        if self.list().messages.insert(notice.message.clone()) {
            listener(&notice);
            let mut list = self.list();
            list.need_attention |= notice.severity == Severity::Attention;
            list.untaken.push(notice);
        }
    }

    pub(crate) fn need_attention(&self) -> bool {
        self.list().need_attention
    }

    pub(crate) fn messages(&self, kind: NoticeKind) -> Vec<String> {
        let list = self.list();
        list.untaken.iter().filter(|notice| notice.kind == kind).map(Notice::to_string).collect()
    }

    pub(crate) fn take(&self) -> Vec<Notice> {
        std::mem::take(&mut self.list().untaken)
    }
}
