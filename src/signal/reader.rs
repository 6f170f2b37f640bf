//! The one way from an archive to a channel's signal, which every job on samples takes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::filter::{
    FilterStream, FilteredBatch, samples_to_settle, skipped_at, with_widest_margins,
};
use crate::archive::part::{Part, PartError};
use crate::archive::read::{Reader, ReaderItem};
use crate::archive::{Error, Selection};
use crate::job::{Job, Notice, NoticeKind, Share};
use crate::model::{Batch, ChannelId, FilterPlan, Filters, MINUTE, Nanos, Setup, TimeRange};

/// Margins of up to this length in all are read without a look at the rates.
const SHORT_MARGINS: Nanos = 10 * MINUTE;

/// The next rows of a channel. There is at least one.
pub enum SignalRows {
    Raw(Batch),
    Filtered(FilteredBatch),
    /// A part whose minute summaries stand for its rows. See [`SignalReader::taking_minutes`].
    Minutes(Arc<Part>),
}

impl SignalRows {
    pub fn span(&self) -> Option<TimeRange> {
        match self {
            Self::Raw(batch) | Self::Filtered(FilteredBatch { raw: batch, .. }) => {
                batch.samples.span()
            }
            Self::Minutes(part) => part.span,
        }
    }

    pub fn setup(&self) -> Setup {
        match self {
            Self::Raw(batch) | Self::Filtered(FilteredBatch { raw: batch, .. }) => batch.setup(),
            Self::Minutes(part) => part.setup(),
        }
    }
}

/// Reads one channel through its filters, and tells the job what it had to leave out.
///
/// It ends early if the job is stopped, which the job then makes an error of.
pub struct SignalReader<'a> {
    job: Job<'a>,
    pub parts: Reader,
    range: TimeRange,
    filter: Option<FilterStream>,
    progress: Share<'a>,
    /// Whether any of its rows so far lie in the job's own range.
    pub has_samples: bool,
}

impl<'a> SignalReader<'a> {
    /// One for each of the job's channels that may have samples in `range`, in order.
    pub fn all_of(
        job: &Job<'a>,
        range: TimeRange,
        plan: Option<&FilterPlan>,
    ) -> Result<Vec<Self>, Error> {
        let with_margins = plan.map_or(Ok(range), |plan| rows_needed(job, range, plan))?;
        let selection = Selection { range: with_margins, ..job.selection.clone() };
        let new = |parts: Reader| Self {
            filter: plan
                .map(|plan| FilterStream::new(plan.of(parts.channel().channel).clone(), range)),
            job: job.clone(),
            parts,
            range,
            progress: job.monitor.add_share(),
            has_samples: false,
        };
        Ok(job.archive.readers(&selection)?.into_iter().map(new).collect())
    }

    /// The same, for readers that take turns, and so must share their memory.
    pub fn side_by_side(
        job: &Job<'a>,
        range: TimeRange,
        plan: Option<&FilterPlan>,
    ) -> Result<Vec<Self>, Error> {
        let readers = Self::all_of(job, range, plan)?;
        let count = readers.len();
        let sharing = |reader: Self| Self { parts: reader.parts.sharing_memory(count), ..reader };
        Ok(readers.into_iter().map(sharing).collect())
    }

    /// Leaves undecoded the parts whose summaries are enough, unless there are filters.
    pub fn taking_minutes(
        self,
        summaries_are_enough: impl Fn(&Part) -> bool + Send + Sync + 'static,
    ) -> Self {
        match self.filter {
            Some(_) => self,
            None => Self { parts: self.parts.leaving_undecoded(summaries_are_enough), ..self },
        }
    }

    /// See [`FilterStream::restarting_at_calibrations`].
    pub fn restarting_at_calibrations(self) -> Self {
        Self { filter: self.filter.map(FilterStream::restarting_at_calibrations), ..self }
    }

    pub fn channel(&self) -> ChannelId {
        self.parts.channel()
    }

    /// Without filters, the values are the calibrated ones.
    pub fn next_filtered(&mut self) -> Option<FilteredBatch> {
        self.filter.get_or_insert_with(|| FilterStream::new(Filters::default(), self.range));
        match self.next()? {
            SignalRows::Filtered(batch) => Some(batch),
            SignalRows::Raw(_) | SignalRows::Minutes(_) => unreachable!("it has a filter"),
        }
    }

    fn read(&mut self) -> Result<Option<SignalRows>, PartError> {
        if let Some(filter) = &mut self.filter {
            // A margin can be hours of rows, none of which comes out.
            let mut parts = self.parts.by_ref().take_while(|_| !self.job.monitor.is_stopped());
            return Ok(filter.next_from(&mut parts)?.map(SignalRows::Filtered));
        }
        while let Some(item) = self.parts.next_item().transpose()? {
            match item {
                ReaderItem::Rows(part, samples) => {
                    let Setup { calibration, sensor } = part.setup();
                    return Ok(Some(SignalRows::Raw(Batch { samples, calibration, sensor })));
                }
                ReaderItem::Undecoded(part) => return Ok(Some(SignalRows::Minutes(part))),
                ReaderItem::Listed(..) => {}
            }
        }
        Ok(None)
    }

    fn report_to_job(&mut self, rows: &SignalRows) {
        self.progress.reach(self.parts.progress());
        let range = self.job.selection.range;
        if let SignalRows::Filtered(batch @ FilteredBatch { chosen: Some(_), .. }) = rows
            && let asked = batch.within(range)
            && !asked.raw.samples.is_empty()
        {
            self.job.choices.update(self.channel(), |log| asked.count_choice_in(log));
        }
        // A batch can reach across the range without a row in it.
        let has_samples = || match rows {
            SignalRows::Filtered(batch) => !batch.raw.samples.within(range).is_empty(),
            SignalRows::Raw(_) | SignalRows::Minutes(_) => true,
        };
        if !self.has_samples && has_samples() {
            self.has_samples = true;
            self.job.found_samples_of(self.channel().channel);
        }
    }

    fn notice_skipped_filters(&self) {
        let id = self.channel();
        for stage in self.filter.iter().flat_map(FilterStream::skipped) {
            let notice = Notice::attention(NoticeKind::FilterSkipped, format!("{id}: {stage}"));
            self.job.notice(notice.about(id.channel));
        }
    }
}

impl Iterator for SignalReader<'_> {
    type Item = SignalRows;

    fn next(&mut self) -> Option<SignalRows> {
        while !self.job.monitor.is_stopped() {
            let read = self.read();
            match self.job.usable(read) {
                Some(Some(rows)) => {
                    self.report_to_job(&rows);
                    return Some(rows);
                }
                Some(None) => break,
                None => {}
            }
        }
        self.notice_skipped_filters();
        None
    }
}

/// `range` with the margins of the filters. One that is too slow to run would have the longest.
fn rows_needed(job: &Job, range: TimeRange, plan: &FilterPlan) -> Result<TimeRange, Error> {
    let widest = with_widest_margins(plan, range);
    if widest.length() - range.length() <= SHORT_MARGINS {
        return Ok(widest);
    }
    let mut running = FilterPlan::default();
    for (id, rates) in stored_rates(job, range)? {
        let (asked, mut filters) = (plan.of(id.channel), plan.of(id.channel).clone());
        let skipped: Vec<_> = rates.iter().flat_map(|&hz| skipped_at(asked, hz)).collect();
        let never_runs =
            |stage: &_| skipped.iter().filter(|it| it.stage == *stage).count() == rates.len();
        asked.stages().filter(never_runs).for_each(|stage| filters.remove(stage));
        // The same channel of another asset may have another rate.
        if running.by_channel.insert(id.channel, filters.clone()).is_some_and(|it| it != filters) {
            return Ok(widest);
        }
    }
    Ok(with_widest_margins(&running, range))
}

/// For each of the job's channels, how many samples its filters hold in memory.
pub fn samples_held(job: &Job) -> Result<Vec<f64>, Error> {
    let Some(plan) = &job.filters else { return Ok(Vec::new()) };
    let held = |(id, rates): (ChannelId, Vec<f64>)| {
        rates.into_iter().map(|hz| samples_to_settle(plan.of(id.channel), hz)).fold(0.0, f64::max)
    };
    Ok(stored_rates(job, job.selection.range)?.into_iter().map(held).collect())
}

/// The rates that the footers in `range` state for each channel, to three digits, each once.
fn stored_rates(job: &Job, range: TimeRange) -> Result<BTreeMap<ChannelId, Vec<f64>>, Error> {
    let mut rates = BTreeMap::<_, Vec<f64>>::new();
    let selection = Selection { range, ..job.selection.clone() };
    for folder in job.archive.through_index().folders_to_read(&selection)? {
        let known = rates.entry(folder.channel).or_default();
        let parts = folder.parts().into_iter().flatten().filter(|part| part.overlaps(range));
        for hz in parts.filter_map(|part| Some(part.rate()?.hz())) {
            if !known.iter().any(|other| (other / hz - 1.0).abs() < 1e-3) {
                known.push(hz);
            }
        }
    }
    Ok(rates)
}
