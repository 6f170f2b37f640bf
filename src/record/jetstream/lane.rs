//! What the recorder knows of one subject.

use std::fmt::Display;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::checkpoint::{Checkpoint, LastSample, Position};
use super::continuity::{Continuity, Step};
use super::labels::Labels;
use super::resume::Resume;
use crate::archive::Archive;
use crate::archive::frames::decode_scan;
use crate::archive::write::{OpenWindow, Windows};
use crate::model::{Channel, ChannelId, Day, Rfc3339, Scan, TimeRange};
use crate::nats::StoredMessage;

/// A publisher that sends nothing but rubbish must not fill the log.
const MAX_LINES_A_MINUTE: u32 = 30;

/// Counts and logs what needs attention.
pub(super) struct Incidents {
    pub count: u64,
    minute: Instant,
    lines: u32,
}

impl Default for Incidents {
    fn default() -> Self {
        Self { count: 0, minute: Instant::now(), lines: 0 }
    }
}

impl Incidents {
    pub fn report(&mut self, subject: &str, what: impl Display) {
        if self.minute.elapsed() > Duration::from_secs(60) {
            (self.minute, self.lines) = (Instant::now(), 0);
        }
        (self.count, self.lines) = (self.count + 1, self.lines.saturating_add(1));
        match self.lines {
            ..MAX_LINES_A_MINUTE => tracing::warn!("{subject}: {what}"),
            MAX_LINES_A_MINUTE => {
                tracing::warn!("{subject}: {what}; more this minute are only counted");
            }
            _ => {}
        }
    }

    pub fn report_removed(&mut self, subject: &str, removed: &Range<u64>) {
        let (first, last) = (removed.start, removed.end - 1);
        let what = format_args!(
            "retention removed the stream's messages {first} to {last} before they were archived, \
             so any on this subject are lost; archive more often, or let the stream hold more"
        );
        self.report(subject, what);
    }
}

pub(super) struct Lane {
    /// `None` for a subject that names no channel.
    channel: Option<Channel>,
    /// What has been taken. Some of it may be only in memory.
    pub head: Position,
    /// What had been taken before the message that began the open window.
    before_open: Position,
    filling: Option<ChannelId>,
    continuity: Continuity,
    /// No message after the head has a lower sequence.
    pub first_unread: u64,
    /// Sequences that were removed unread. The next scan may show that none was on this subject.
    pub removed: Option<Range<u64>>,
    pub saved: Option<Checkpoint>,
    pub heard: Instant,
}

/// Where a lane puts what it takes.
pub(super) struct Outlet<'a> {
    pub archive: &'a Archive,
    pub labels: &'a mut Labels,
    pub windows: &'a mut Windows,
    pub incidents: &'a mut Incidents,
}

impl Lane {
    pub fn new(channel: Option<Channel>, Resume { position, front, .. }: Resume) -> Self {
        let head = Position { last: front, ..position };
        Self {
            channel,
            head,
            before_open: head,
            filling: None,
            continuity: Continuity::new(front, position.last.map(|last| last.sequence)),
            first_unread: 1,
            removed: None,
            saved: None,
            heard: Instant::now(),
        }
    }

    pub fn open_window<'a>(&self, windows: &'a Windows) -> Option<&'a OpenWindow> {
        windows.open_window(self.filling?)
    }

    /// What is archived once the closed windows are stored, and the first sequence that may not be.
    pub fn archived(&self, windows: &Windows, read_through: u64) -> (Position, u64) {
        match self.open_window(windows) {
            Some(open) => (self.before_open, open.mark),
            None => (self.head, self.first_unread.max(read_through + 1)),
        }
    }

    pub fn take(&mut self, message: &StoredMessage, mut outlet: Outlet<'_>) {
        if message.sequence <= self.head.through {
            return;
        }
        match (self.channel, decode_scan(&message.payload)) {
            (Some(channel), Ok(scan)) => self.take_scan(channel, &scan, message, &mut outlet),
            (Some(_), Err(cause)) => outlet.skip(message, cause),
            (None, _) => outlet.skip(message, "its subject does not end in a channel such as ch08"),
        }
        let (through, stored) = (message.sequence, Some(message.time));
        self.head = Position { through, stored, last: self.continuity.front() };
        self.heard = Instant::now();
    }

    fn take_scan(
        &mut self,
        channel: Channel,
        scan: &Scan,
        message: &StoredMessage,
        outlet: &mut Outlet<'_>,
    ) {
        let (label, unusable) =
            outlet.labels.label(channel, message.headers.as_ref(), message.time);
        if let Some(cause) = unusable {
            let what = format_args!("message {} goes by the config, as {cause}", message.sequence);
            outlet.incidents.report(&message.subject, what);
        }
        match LastSample::of(label.channel, scan) {
            Some(last) => self.check_for_loss(last, scan, &message.subject, outlet),
            None => return self.continuity.see_empty(scan.sequence),
        }
        if let Some(other) = self.filling.replace(label.channel).filter(|&id| id != label.channel) {
            outlet.windows.close(other);
        }
        outlet.windows.push(&label, scan, message.sequence);
        if self.open_window(outlet.windows).is_some_and(|open| open.mark == message.sequence) {
            self.before_open = self.head;
        }
    }

    fn check_for_loss(
        &mut self,
        last: LastSample,
        scan: &Scan,
        subject: &str,
        outlet: &mut Outlet<'_>,
    ) {
        let is_first_ever = self.head.last.is_none() && self.saved.is_none() && scan.sequence == 0;
        match (self.continuity.see(last), self.removed.take()) {
            (Step::Skips(count, since), removed) => {
                let (from, to) = (Rfc3339(since.unix_ns), Rfc3339(scan.first));
                let messages = if count == 1 { "message is" } else { "messages are" };
                let cause = removed.map_or("", |_| ", which retention removed unread");
                let what = format_args!(
                    "{count} {messages} lost between {from} and {to}{cause}: a gap in sequence \
                     from {} to {}",
                    since.sequence, scan.sequence
                );
                outlet.incidents.report(subject, what);
            }
            (Step::Begins, Some(removed))
                if !is_first_ever && !leads_up_to(outlet.archive, last.channel, scan) =>
            {
                outlet.incidents.report_removed(subject, &removed);
            }
            _ => {}
        }
    }
}

impl Outlet<'_> {
    fn skip(&mut self, message: &StoredMessage, cause: impl Display) {
        let what = format_args!("skipped message {}: {cause}", message.sequence);
        self.incidents.report(&message.subject, what);
    }
}

/// Whether a part reaches to just before `scan`.
fn leads_up_to(archive: &Archive, channel: ChannelId, scan: &Scan) -> bool {
    let just_before = scan.first.saturating_sub(scan.interval.saturating_mul(2)).max(0);
    let range = TimeRange::inclusive(just_before, scan.first);
    let parts = archive.folder(channel, Day::of(just_before)).parts();
    parts.iter().flatten().any(|part| part.overlaps(range))
}
