//! Where to go on reading a subject. It changes nothing, on the server or on disk.
//!
//! A sequence number alone proves nothing: after a power cut the server may give it to another
//! message, and the checkpoint may have been written for another archive.

use std::collections::BTreeSet;
use std::fmt;

use super::ConsumeError;
use super::checkpoint::{Checkpoint, LastSample, StreamPosition};
use super::source::StreamLookup;
use crate::archive::frames::decode_scan;
use crate::archive::pruned::PrunedDay;
use crate::archive::read::Reader;
use crate::archive::{Archive, Selection};
use crate::durable::IoError;
use crate::model::{Asset, ChannelId, Day, Nanos, Samples};
use crate::nats::{LABEL_HEADER, Lookup, NatsError, StoredMessage, StreamState, decode_label};

/// Why a checkpoint is not trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum DistrustReason {
    Misfiled,
    Recreated,
    Rewound { last: u64 },
    Reused,
    NotHere,
}

impl fmt::Display for DistrustReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Misfiled => write!(f, "it names another stream or subject than its path does"),
            Self::Recreated => write!(f, "the stream's creation time has changed"),
            Self::Rewound { last } => write!(f, "the stream was rewound below it, to {last}"),
            Self::Reused => write!(f, "the server has given its sequence to another message"),
            Self::NotHere => write!(f, "the samples of its message are not in this archive"),
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Resume {
    /// Every message up to here is in the archive.
    pub position: StreamPosition,
    /// The end of the newest scan that is known to be archived, though the server may have lost it.
    pub front: Option<LastSample>,
    pub doubt: Option<DistrustReason>,
}

pub(super) struct CheckpointChecker<'a, L> {
    pub log: &'a L,
    pub state: &'a StreamState,
    pub archive: &'a Archive,
    /// The assets that a message without our header could have been archived under.
    pub assets: &'a [Asset],
}

impl<L: StreamLookup> CheckpointChecker<'_, L> {
    pub fn resume(&self, checkpoint: &Checkpoint) -> Result<Resume, ConsumeError> {
        let (claimed, subject) = (checkpoint.position(), &*checkpoint.subject);
        let is_here = claimed.last.map_or(Ok(true), |last| self.holds(last.channel, last.row()))?;
        let front = claimed.last.filter(|_| is_here);
        let message = self.log.message(Lookup::At(claimed.through.min(self.state.last + 1)))?;
        let is_same = message.zip(claimed.stored).map(|(message, stored)| {
            (message.sequence, message.time, &*message.subject)
                == (claimed.through, stored, subject)
        });
        let doubts = [
            (checkpoint.stream_created_unix_ns != self.state.created, DistrustReason::Recreated),
            (is_same != Some(true) && self.state.last < claimed.through, self.rewound()),
            (is_same == Some(false), DistrustReason::Reused),
            (!is_here, DistrustReason::NotHere),
        ];
        let doubt = doubts.into_iter().find_map(|(arises, doubt)| arises.then_some(doubt));

        // Older servers change the creation time for no reason, so the message decides.
        if is_same == Some(true) && is_here || doubt.is_none() && self.is_gone(claimed, subject)? {
            return Ok(Resume { position: claimed, front, doubt });
        }
        if doubt == Some(DistrustReason::Recreated) && is_same != Some(true) {
            return Ok(Resume { position: StreamPosition::default(), front, doubt });
        }
        let found = self.walk_back(claimed, subject)?;
        let front = front.or(found.position.last);
        Ok(Resume { position: found.position, front, doubt: doubt.or(found.doubt) })
    }

    fn rewound(&self) -> DistrustReason {
        DistrustReason::Rewound { last: self.state.last }
    }

    /// Whether nothing is left of the subject up to `claimed`, so that nothing can be skipped.
    fn is_gone(&self, claimed: StreamPosition, subject: &str) -> Result<bool, NatsError> {
        if claimed.through < self.state.first.max(1) {
            return Ok(true);
        }
        Ok(self.log.after(0, subject)?.is_none_or(|(oldest, _)| oldest > claimed.through))
    }

    /// Searches back in doubling steps for a message whose rows are here, and that is no newer
    /// than the claimed one: a newer one may be a copy, sent again after others that are not here.
    fn walk_back(&self, claimed: StreamPosition, subject: &str) -> Result<Resume, ConsumeError> {
        let (top, bottom) = (claimed.through.min(self.state.last), self.state.first.max(1));
        let mut resume = Resume::default();
        let mut below = top + 1;
        let mut step = 0;
        loop {
            let from = top.saturating_sub(step).max(bottom);
            let found = self.log.message(Lookup::From(from, subject))?;
            if let Some(message) = found.filter(|message| message.sequence < below) {
                below = message.sequence;
                let is_older = claimed.stored.is_none_or(|stored| message.time <= stored);
                if is_older && let Some(last) = self.archived(&message, &mut resume.doubt)? {
                    let (through, stored) = (message.sequence, Some(message.time));
                    resume.position = StreamPosition { through, stored, last: Some(last) };
                    return Ok(resume);
                }
            }
            if from == bottom {
                return Ok(resume);
            }
            step = step.saturating_mul(2).max(1);
        }
    }

    /// The end of the message's scan, if all of it is here. A scan that is not raises `doubt`.
    fn archived(
        &self,
        message: &StoredMessage,
        doubt: &mut Option<DistrustReason>,
    ) -> Result<Option<LastSample>, IoError> {
        let channel = message.subject.rsplit('.').next().and_then(|token| token.parse().ok());
        let Some((channel, scan)) = channel.zip(decode_scan(&message.payload).ok()) else {
            return Ok(None);
        };
        let header = message.headers.as_ref().and_then(|headers| headers.get(LABEL_HEADER));
        let label = header.and_then(|header| decode_label(header, channel).ok());
        for asset in label.map_or(self.assets.to_vec(), |label| vec![label.channel.asset]) {
            if self.holds(ChannelId { asset, channel }, scan.samples())? {
                return Ok(LastSample::of(ChannelId { asset, channel }, &scan));
            }
        }
        *doubt = Some(DistrustReason::NotHere);
        Ok(None)
    }

    fn holds(&self, id: ChannelId, mut rows: Samples) -> Result<bool, IoError> {
        let Some(range) = rows.span() else { return Ok(true) };
        // An open window is not archived yet.
        let selection = Selection::between(id, range);
        let folders = self.archive.without_waiting().stored_folders(&selection)?;
        for batch in Reader::new(id, &folders, range).flatten() {
            rows = rows.without(&batch.samples);
        }
        for day in BTreeSet::from([range.start, range.end - 1].map(Day::of)) {
            if !rows.is_empty()
                && let Some(pruned) = PrunedDay::read_or_warn(self.archive, id, day)
            {
                rows = pruned.without_pruned(&rows);
            }
        }
        Ok(rows.is_empty())
    }

    /// The first message before `position` that was stored or sampled at `time` or later, if any.
    /// The two clocks differ for a backlog, and reading too much does no harm.
    pub fn first_since(
        &self,
        time: Nanos,
        position: StreamPosition,
        subject: &str,
    ) -> Result<Option<u64>, NatsError> {
        let mut low = self.state.first.max(1);
        let mut high = position.through + 1;
        let mut first = None;
        while low < high {
            let middle = low.midpoint(high);
            let found = self.log.message(Lookup::From(middle, subject))?;
            let Some(message) = found.filter(|message| message.sequence < high) else {
                high = middle;
                continue;
            };
            let sampled = decode_scan(&message.payload).map_or(Nanos::MAX, |scan| scan.last());
            if message.time.max(sampled) >= time {
                high = middle;
                first = Some(message.sequence);
            } else {
                low = message.sequence + 1;
            }
        }
        Ok(first)
    }
}
