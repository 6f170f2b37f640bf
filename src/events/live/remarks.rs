//! What a live search has to say, while it runs and at its end.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;

use super::inlet::Inlet;
use crate::events::road::Road;
use crate::job::{ChoiceLog, Notice, NoticeKind};
use crate::model::{ChannelId, Nanos, Rfc3339, SECOND, TimeRange, significant};
use crate::signal::filter::{FilteredBatch, least_wait_seconds};

/// Filters that take longer than so many seconds keep a vehicle beyond the usual three.
const USUAL_WAIT: f64 = 0.5;

pub(super) struct Remarks {
    zone: TimeZone,
    channels: BTreeMap<ChannelId, Said>,
    /// The caller takes them.
    pub notices: Vec<Notice>,
}

/// What has been said of a channel.
#[derive(Default)]
struct Said {
    filters: bool,
    choices: ChoiceLog,
    doubt: bool,
    skipped_stages: usize,
}

impl Default for Remarks {
    fn default() -> Self {
        Self::new(TimeZone::UTC)
    }
}

impl Remarks {
    pub fn new(zone: TimeZone) -> Self {
        Self { zone, channels: BTreeMap::new(), notices: Vec::new() }
    }

    fn time(&self, time: Nanos) -> String {
        Rfc3339(time).in_zone(&self.zone).to_string()
    }

    fn warn(&mut self, id: ChannelId, kind: NoticeKind, message: String) {
        self.notices.push(Notice::warning(kind, format!("{id}: {message}")).about(id.channel));
    }

    fn alert(&mut self, id: ChannelId, kind: NoticeKind, message: String) {
        self.notices.push(Notice::attention(kind, format!("{id}: {message}")).about(id.channel));
    }

    pub fn filtered(&mut self, id: ChannelId, inlet: &Inlet, batch: &FilteredBatch) {
        let Some(rate) = batch.segment.rate else { return };
        let skipped = inlet.stream.skipped();
        let said = self.channels.entry(id).or_default();
        let is_first = !std::mem::replace(&mut said.filters, true);
        let is_new_choice = batch.count_choice_in(&mut said.choices);
        self.notices.extend(is_new_choice.then(|| said.choices.notice(id, &self.zone)).flatten());
        let known = std::mem::replace(&mut said.skipped_stages, skipped.len());
        for stage in skipped.iter().skip(known) {
            self.alert(id, NoticeKind::FilterSkipped, stage.to_string());
        }
        let filters = batch.chosen.as_deref().unwrap_or(&inlet.filters);
        let wait = (is_first || is_new_choice).then(|| least_wait_seconds(filters, rate.hz()));
        if let Some(wait) = wait.filter(|&seconds| seconds > USUAL_WAIT) {
            let wait = significant(wait, 2);
            let message = format!("the filters keep each vehicle waiting for {wait} s more");
            self.warn(id, NoticeKind::Delayed, message);
        }
        if let Some(gap) = batch.gap.filter(|gap| gap.range.length() >= SECOND) {
            let [start, end] = [gap.range.start, gap.range.end].map(|time| self.time(time));
            self.warn(id, NoticeKind::Interrupted, format!("no samples from {start} to {end}"));
        }
    }

    pub fn silent(&mut self, id: ChannelId, end: Nanos) {
        let message = format!("no samples have come since {}", self.time(end - 1));
        self.warn(id, NoticeKind::Interrupted, message);
    }

    /// `end` is that of its rows, if it has had any.
    pub fn overdue_partner(&mut self, id: ChannelId, end: Option<Nanos>) {
        let since = end.map(|end| format!(" since {}", self.time(end - 1))).unwrap_or_default();
        let message = format!("no samples have come{since}, so its pair goes on without speeds");
        self.warn(id, NoticeKind::Interrupted, message);
    }

    pub fn too_late(&mut self, id: ChannelId, times: TimeRange) {
        let [start, end] = [times.start, times.end].map(|time| self.time(time));
        let message = format!("the samples from {start} to {end} came too late to give speeds");
        self.alert(id, NoticeKind::Interrupted, message);
    }

    pub fn stepped_back(&mut self, id: ChannelId, from: Nanos, to: Nanos) {
        let [from, to] = [from, to].map(|time| self.time(time));
        let message = format!("the time steps back from {from} to {to}, so the search begins anew");
        self.alert(id, NoticeKind::Overlap, message);
    }

    /// Warns once of each channel whose vehicles cannot be told for sure, since the end may never come.
    pub fn doubts(&mut self, road: &Road) {
        for gauge in &road.gauges {
            let mut notices = gauge.tally.notices(gauge.channel, &self.zone).into_iter();
            let said = self.channels.entry(gauge.channel).or_default();
            if let Some(doubt) = notices.find(|it| it.kind() == NoticeKind::UnclearBaseline)
                && !std::mem::replace(&mut said.doubt, true)
            {
                let warning = Notice::warning(doubt.kind(), format!("{doubt}; the search goes on"));
                self.notices.push(warning.about(gauge.channel.channel));
            }
        }
    }

    pub fn tallies(&mut self, road: &Road) {
        for gauge in &road.gauges {
            self.notices.extend(gauge.tally.notices(gauge.channel, &self.zone));
        }
    }
}
