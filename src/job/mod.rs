//! What every reading job shares with its caller: the selection, progress, stopping and notices.

mod choices;
mod notes;
mod notice;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

pub use choices::{ChoiceLog, Choices};
use jiff::tz::TimeZone;
pub use notes::Notes;
pub use notice::{Notice, NoticeKind, Notices, Severity};

use crate::archive::corrections::CorrectionLog;
use crate::archive::pruned::PrunedNotice;
use crate::archive::stream_note::WaitingWindow;
use crate::archive::{Archive, Error, ErrorKind, Selection};
use crate::model::{Channel, FilterPlan, Progress, TimeRange, explain};

/// What a caller asks of any source.
#[derive(Clone)]
pub struct Order<'a> {
    pub selection: Selection,
    /// Without a start, the question is what the archive holds, and so pruned days are not missed.
    pub has_start: bool,
    /// The zone of days, and of the times in notices and pictures.
    pub zone: TimeZone,
    pub filters: Option<FilterPlan>,
    pub includes_excluded: bool,
    pub monitor: Monitor<'a>,
}

impl From<Selection> for Order<'_> {
    fn from(selection: Selection) -> Self {
        let (zone, monitor) = (TimeZone::UTC, Monitor::default());
        Self { selection, has_start: false, zone, filters: None, includes_excluded: false, monitor }
    }
}

impl Order<'_> {
    /// The channels of which a note leaves out selected samples. Those count as not asked for.
    pub fn excluded_channels(&self) -> BTreeSet<Channel> {
        let notes = self.monitor.notes.all().into_iter();
        notes
            .filter(|it| it.excludes && !self.includes_excluded)
            .flat_map(|it| it.channels)
            .collect()
    }

    /// Unless a search for vehicles is given filters, it chooses them.
    pub fn filters_of_search(&self) -> FilterPlan {
        self.filters.clone().unwrap_or_else(FilterPlan::automatic)
    }
}

/// An order under way on an archive. Its clones share their progress and what they have noticed.
#[derive(Clone)]
pub struct Job<'a> {
    pub archive: Archive,
    order: Order<'a>,
    /// As it was when the job began.
    pub log: CorrectionLog,
    /// A box names the overlaps of the samples that it sends, with its own paths, and their notes.
    is_of_fetched_samples: bool,
    /// For each channel that is expected or has been met, whether it has samples in the selection.
    has_samples: Arc<Mutex<BTreeMap<Channel, bool>>>,
    /// The filters that have been chosen for the samples in the selection.
    pub choices: Choices,
}

/// What a job's answer is about, which decides whether it lacks anything.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Concern {
    /// The samples themselves, so that none must be absent.
    Samples,
    /// What the archive holds, which may be nothing.
    Holdings,
    /// What it lacks, so that the job itself names an absent channel.
    Coverage,
}

impl<'a> Deref for Job<'a> {
    type Target = Order<'a>;

    fn deref(&self) -> &Order<'a> {
        &self.order
    }
}

impl<'a> Job<'a> {
    pub fn new(archive: &Archive, order: impl Into<Order<'a>>) -> Self {
        let (order, mut log) = (order.into(), CorrectionLog::unread(archive));
        // A failure is noticed at the end, when the log is read again.
        let _ = log.refresh();
        let notes = log.notes();
        order.monitor.notes.extend(notes.iter().filter(|it| it.touches(&order.selection)).cloned());
        let exclusions = notes.iter().filter(|note| note.excludes && !order.includes_excluded);
        let excluded = exclusions.flat_map(|note| note.channel_ids().map(|id| (id, note.times)));
        Self::with(archive.excluding(excluded), order, log)
    }

    fn with(archive: Archive, order: Order<'a>, log: CorrectionLog) -> Self {
        let asked = order.selection.channels.iter().flatten().map(|&channel| (channel, false));
        let has_samples = Arc::new(Mutex::new(asked.collect()));
        let choices = Choices::default();
        Self { archive, order, log, is_of_fetched_samples: false, has_samples, choices }
    }

    /// The same job, with the [`Order::filters_of_search`].
    pub fn for_search(&self) -> Self {
        let mut job = self.clone();
        job.order.filters = Some(self.filters_of_search());
        job
    }

    pub fn of_fetched_samples(self) -> Self {
        Self { is_of_fetched_samples: true, ..self }
    }

    /// The job narrowed to one asset, for a result that has no column for it.
    pub fn of_one_asset(&self) -> Result<Self, Error> {
        let mut job = self.clone();
        job.order.selection = self.archive.narrowed_to_one_asset(&self.selection)?;
        Ok(job)
    }

    /// The job without notices and progress, for a second pass over the samples.
    pub fn unheard(&self) -> Self {
        let Monitor { stop, notes, .. } = self.monitor.clone();
        let monitor = Monitor { stop, notes, ..Monitor::default() };
        Self::with(self.archive.clone(), Order { monitor, ..self.order.clone() }, self.log.clone())
    }

    /// For a part of the job's times. Its notices wait in its own monitor, to be passed on.
    pub fn during(&self, range: TimeRange) -> Self {
        let selection = Selection { range, ..self.selection.clone() };
        Self { order: Order { selection, ..self.unheard().order }, ..self.clone() }
    }

    pub fn notice(&self, notice: Notice) {
        self.monitor.notice(notice);
    }

    /// Tells which filters were chosen, once the job has read everything.
    pub fn notice_choices(&self) {
        self.choices.notices(&self.zone).into_iter().for_each(|notice| self.notice(notice));
    }

    /// Passes on what was read, or else notices the file that could not be.
    pub fn usable<T>(&self, read: Result<T, impl Into<Error>>) -> Option<T> {
        match read.map_err(Into::into) {
            Ok(read) => return Some(read),
            // A server that has failed is one error, and says nothing about its files.
            Err(error) if error.is_of_server() => {}
            Err(error) if self.is_of_fetched_samples && error.kind() == ErrorKind::Overlap => {}
            Err(error) => self.notice(Notice::of_file(error)),
        }
        None
    }

    pub fn found_samples_of(&self, channel: Channel) {
        self.has_samples().insert(channel, true);
    }

    /// Makes it a notice if `channel` has no samples, as if it had been selected.
    pub fn expect(&self, channel: Channel) {
        self.has_samples().entry(channel).or_default();
    }

    fn has_samples(&self) -> MutexGuard<'_, BTreeMap<Channel, bool>> {
        self.has_samples.lock().expect("no holder of this lock can panic")
    }

    /// Fails if what has been read so far may have been cut short.
    pub fn check(&self) -> Result<(), Error> {
        self.monitor.check()?;
        self.archive.check_server()
    }

    /// Tells what the archive could not give, once the job has read everything.
    pub fn conclude(&self, concern: Concern) -> Result<(), Error> {
        self.notice_corrections()?;
        if !self.is_of_fetched_samples {
            self.monitor
                .notes
                .notices(&self.zone, self.includes_excluded)
                .for_each(|it| self.notice(it));
        }
        let (channels, excluded) = (self.has_samples().clone(), self.excluded_channels());
        for (&channel, _) in channels.iter().filter(|it| !it.1 && !excluded.contains(it.0)) {
            if concern != Concern::Coverage {
                self.notice(Notice::absent(channel));
            }
        }
        if channels.is_empty() && excluded.is_empty() && concern == Concern::Samples {
            self.notice(Notice::empty_selection());
        }
        if !channels.values().any(|&has_samples| has_samples)
            && let Some(&window) = WaitingWindow::within(&self.archive, &self.selection).first()
        {
            self.notice(Notice::waiting(window, &self.zone));
        }
        if let Some(pruned) = PrunedNotice::within(&self.archive, &self.selection) {
            self.monitor.notice_pruned(&pruned, concern == Concern::Samples && self.has_start);
        }
        Ok(())
    }

    /// Notices each move that was under way in the selection at any time during the job.
    pub fn notice_corrections(&self) -> Result<(), Error> {
        self.check()?;
        let mut log = self.log.clone();
        if let Err(error) = log.refresh() {
            self.check()?;
            let message = format!("{}; any notes are passed over", explain(&error));
            self.notice(Notice::warning(NoticeKind::Unreadable, message));
        }
        log.unreadable().for_each(|error| self.notice(Notice::of_entry(&error)));
        let open =
            log.moves().filter(|it| !self.log.is_finished(it.id) && it.touches(&self.selection));
        open.for_each(|moved| {
            self.notice(Notice::attention(NoticeKind::UnfinishedCorrection, moved.unfinished()));
        });
        Ok(())
    }

    /// `items`, which this job makes, and then its conclusion. An error ends them.
    pub fn results<T, I: Iterator<Item = T>>(
        &self,
        concern: Concern,
        mut items: I,
    ) -> impl Iterator<Item = Result<T, Error>> + use<'a, T, I> {
        let mut running = Some(self.clone());
        std::iter::from_fn(move || {
            let job = running.as_ref()?;
            let result = match items.next() {
                Some(item) => job.check().map(|()| Some(item)),
                None => job.conclude(concern).map(|()| None),
            };
            running.take_if(|_| !matches!(result, Ok(Some(_))));
            result.transpose()
        })
    }
}

/// How a caller follows a job, here or on a box.
#[derive(Clone)]
pub struct Monitor<'a> {
    pub progress: Progress<'a>,
    pub stop: &'a AtomicBool,
    pub listener: &'a (dyn Fn(&Notice) + Sync),
    pub notices: Notices,
    pub notes: Notes,
    tally: Arc<Tally>,
}

/// How far a job has come, in thousandths of a [`Share`].
#[derive(Default)]
struct Tally {
    done: AtomicU64,
    total: AtomicU64,
}

impl Default for Monitor<'_> {
    fn default() -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        let (notices, notes, tally) = Default::default();
        Self { progress: &|_, _| {}, stop: &NEVER, listener: &|_| {}, notices, notes, tally }
    }
}

impl<'a> Monitor<'a> {
    /// A monitor for the same caller's next job.
    pub fn afresh(&self) -> Self {
        let (notices, notes, tally) = Default::default();
        Self { notices, notes, tally, ..*self }
    }

    pub fn notice(&self, notice: Notice) {
        self.notices.add(notice, self.listener);
    }

    /// This notice comes last, and is a warning if it may explain an earlier notice.
    pub fn notice_pruned(&self, pruned: &PrunedNotice, is_lacking: bool) {
        let severity = match self.notices.need_attention() {
            _ if is_lacking => Severity::Attention,
            true => Severity::Warning,
            false => Severity::Info,
        };
        self.notice(Notice::new(severity, NoticeKind::Pruned, pruned.to_string()));
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<(), Error> {
        match self.is_stopped() {
            true => Err(Error::new(ErrorKind::Stopped, "the job was stopped")),
            false => Ok(()),
        }
    }

    /// Adds a piece of work, such as one channel, that is as large as any other.
    pub fn add_share(&self) -> Share<'a> {
        self.tally.total.fetch_add(1000, Ordering::Relaxed);
        Share { monitor: self.clone(), told: 0 }
    }
}

/// A piece of a job's progress.
pub struct Share<'a> {
    monitor: Monitor<'a>,
    told: u64,
}

impl Share<'_> {
    /// `fraction` is from 0 to 1.
    pub fn reach(&mut self, fraction: f64) {
        let further = ((1000.0 * fraction) as u64).saturating_sub(self.told);
        if further > 0 {
            self.told += further;
            let Tally { done, total } = &*self.monitor.tally;
            let done = done.fetch_add(further, Ordering::Relaxed) + further;
            (self.monitor.progress)(done, total.load(Ordering::Relaxed));
        }
    }
}
