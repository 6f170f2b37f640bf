//! What the recorder knows of one subject.

use std::fmt::Display;
use std::ops::Range;
use std::time::Instant;

use super::checkpoint::{Checkpoint, LastSample, StreamPosition};
use super::continuity::{Continuity, CounterStep};
use super::incidents::Incidents;
use super::labels::Labels;
use super::locked::LockedFolders;
use super::resume::Resume;
use crate::archive::Archive;
use crate::archive::frames::decode_scan;
use crate::archive::write::{OpenWindow, Windows};
use crate::model::{Channel, ChannelId, Day, Rfc3339, Scan, TimeRange};
use crate::nats::StoredMessage;

pub(super) struct SubjectState {
    /// `None` for a subject that names no channel.
    channel: Option<Channel>,
    /// What has been taken. Some of it may be only in memory.
    pub head: StreamPosition,
    /// What had been taken before the message that began the open window.
    before_open: StreamPosition,
    filling: Option<ChannelId>,
    continuity: Continuity,
    /// No message after the head has a lower sequence.
    pub first_unread: u64,
    /// The first message that was left on the server, since the channel's folder was locked.
    /// None is taken after it, until the stream is read again from there.
    pub first_left: Option<u64>,
    /// Sequences that were removed unread. The next scan may show that none was on this subject.
    pub removed: Option<Range<u64>>,
    pub saved: Option<Checkpoint>,
    pub last_message_at: Instant,
}

/// What all subjects of a source share while they take a message.
pub(super) struct SourceContext<'a> {
    pub archive: &'a Archive,
    pub labels: &'a mut Labels,
    pub windows: &'a mut Windows,
    pub incidents: &'a mut Incidents,
    pub locked: &'a LockedFolders,
}

impl SubjectState {
    pub fn new(channel: Option<Channel>, Resume { position, front, .. }: Resume) -> Self {
        let head = StreamPosition { last: front, ..position };
        Self {
            channel,
            head,
            before_open: head,
            filling: None,
            continuity: Continuity::new(front, position.last.map(|last| last.sequence)),
            first_unread: 1,
            first_left: None,
            removed: None,
            saved: None,
            last_message_at: Instant::now(),
        }
    }

    pub fn open_window<'a>(&self, windows: &'a Windows) -> Option<&'a OpenWindow> {
        windows.open_window(self.filling?)
    }

    pub fn is_held_up(&self, locked: &LockedFolders) -> bool {
        self.channel.is_some_and(|channel| locked.holds_up(channel))
    }

    /// The lowest sequence that a message which has not been taken can have.
    pub fn next_unread(&self, read_through: u64) -> u64 {
        self.first_left.unwrap_or(self.first_unread.max(read_through + 1))
    }

    /// What is archived once the closed windows are stored, and the first sequence that may not be.
    pub fn archived(&self, windows: &Windows, read_through: u64) -> (StreamPosition, u64) {
        match self.open_window(windows) {
            Some(open) => (self.before_open, open.mark),
            None => (self.head, self.next_unread(read_through)),
        }
    }

    pub fn take(&mut self, message: &StoredMessage, mut context: SourceContext<'_>) {
        if message.sequence <= self.head.through {
            return;
        }
        if self.first_left.is_some() || self.is_held_up(context.locked) {
            self.first_left.get_or_insert(message.sequence);
            return;
        }
        match (self.channel, decode_scan(&message.payload)) {
            (Some(channel), Ok(scan)) => self.take_scan(channel, &scan, message, &mut context),
            (Some(_), Err(cause)) => context.skip(message, cause),
            (None, _) => {
                context.skip(message, "its subject does not end in a channel such as ch08");
            }
        }
        let (through, stored) = (message.sequence, Some(message.time));
        self.head = StreamPosition { through, stored, last: self.continuity.front() };
        self.last_message_at = Instant::now();
    }

    fn take_scan(
        &mut self,
        channel: Channel,
        scan: &Scan,
        message: &StoredMessage,
        context: &mut SourceContext<'_>,
    ) {
        let (label, unusable) =
            context.labels.label(channel, message.headers.as_ref(), message.time);
        if let Some(cause) = unusable {
            let what = format_args!("message {} goes by the config, as {cause}", message.sequence);
            context.incidents.report(&message.subject, what);
        }
        match LastSample::of(label.channel, scan) {
            Some(last) => self.check_for_loss(last, scan, &message.subject, context),
            None => return self.continuity.see_empty(scan.sequence),
        }
        if let Some(other) = self.filling.replace(label.channel).filter(|&id| id != label.channel) {
            context.windows.close(other);
        }
        context.windows.push(&label, scan, message.sequence);
        if self.open_window(context.windows).is_some_and(|open| open.mark == message.sequence) {
            self.before_open = self.head;
        }
    }

    fn check_for_loss(
        &mut self,
        last: LastSample,
        scan: &Scan,
        subject: &str,
        context: &mut SourceContext<'_>,
    ) {
        let is_first_ever = self.head.last.is_none() && self.saved.is_none() && scan.sequence == 0;
        match (self.continuity.see(last), self.removed.take()) {
            (CounterStep::Skips(count, since), removed) => {
                let (from, to) = (Rfc3339(since.unix_ns), Rfc3339(scan.first));
                let messages = if count == 1 { "message is" } else { "messages are" };
                let cause = removed.map_or("", |_| ", which retention removed unread");
                let what = format_args!(
                    "{count} {messages} lost between {from} and {to}{cause}: a gap in sequence \
                     from {} to {}",
                    since.sequence, scan.sequence
                );
                context.incidents.report(subject, what);
            }
            (CounterStep::Begins, Some(removed))
                if !is_first_ever && !leads_up_to(context.archive, last.channel, scan) =>
            {
                context.incidents.report_removed(subject, &removed);
            }
            _ => {}
        }
    }
}

impl SourceContext<'_> {
    fn skip(&mut self, message: &StoredMessage, cause: impl Display) {
        let what = format_args!("skipped message {}: {cause}", message.sequence);
        self.incidents.report(&message.subject, what);
    }
}

/// Whether a part reaches to just before `scan`.
fn leads_up_to(archive: &Archive, channel: ChannelId, scan: &Scan) -> bool {
    let just_before = scan.first.saturating_sub(scan.interval.saturating_mul(2)).max(0);
    let range = TimeRange::inclusive(just_before, scan.first);
    let parts = archive.without_waiting().folder(channel, Day::of(just_before)).parts();
    parts.iter().flatten().any(|part| part.overlaps(range))
}
