//! Checking every channel that should have data, and summing up what is found.

#![warn(missing_docs)]

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::check::ChannelCheck;
use super::expected::{ExpectedChannel, expected_channels};
use super::irregularity::{Coverage, Irregularity};
use crate::archive::Error;
use crate::job::{Concern, Job, Notice, NoticeKind, Share};
use crate::model::{ChannelId, Nanos, TimeRange, counted, spelled};

/// How complete a selection is.
#[derive(Debug)]
#[non_exhaustive]
pub struct GapReport {
    /// Every channel that should have data, also those that have none.
    pub coverage: BTreeMap<ChannelId, Coverage>,
    /// The files that could not be used, whose samples count as missing, and each channel's
    /// [overlaps](crate::ErrorKind::Overlap) of two recordings.
    pub skipped: Vec<Error>,
}

/// What a check for gaps looks out for, and how much of it is listed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct GapOptions {
    /// A longer time without readings needs attention.
    pub max_gap: Option<Duration>,
    /// A query sets it.
    pub(crate) since_first_sample: bool,
    /// Whether rows are for people to read. A channel's single skipped samples are then one row, and
    /// with `max_gap` only what is longer is listed.
    pub is_brief: bool,
}

impl GapOptions {
    pub(super) fn is_too_long(&self, length: Nanos) -> bool {
        self.max_gap.is_some_and(|max| length as u128 > max.as_nanos())
    }
}

/// A channel's irregularities come by their start, and then its coverage.
pub enum Found {
    Irregularity(Irregularity),
    /// With the times that have been pruned or are excluded, in order.
    Coverage(Coverage, Vec<TimeRange>),
}

/// Checks one channel after another.
pub fn find<'a>(
    job: &Job<'a>,
    options: &GapOptions,
) -> Result<impl Iterator<Item = Result<(ChannelId, Found), Error>> + Send + use<'a>, Error> {
    let archive = &job.archive.through_index();
    let mut channels = expected_channels(archive, &job.selection)?;
    if options.since_first_sample {
        channels.iter_mut().try_for_each(|expected| expected.start_at_first_sample(archive))?;
    }
    if channels.is_empty() {
        job.notice(Notice::empty_selection());
    }
    let with_share = |expected| (expected, job.monitor.add_share());
    let checks = Checks {
        job: job.clone(),
        options: options.clone(),
        channels: channels.into_iter().map(with_share).collect(),
        check: None,
    };
    Ok(job.results(Concern::Coverage, checks))
}

struct Checks<'a> {
    job: Job<'a>,
    options: GapOptions,
    channels: VecDeque<(ExpectedChannel, Share<'a>)>,
    /// The check of the first channel, once it has begun.
    check: Option<ChannelCheck>,
}

impl Iterator for Checks<'_> {
    type Item = (ChannelId, Found);

    fn next(&mut self) -> Option<Self::Item> {
        let (expected, progress) = self.channels.front_mut()?;
        let id = expected.channel;
        let check = self.check.get_or_insert_with(|| ChannelCheck::new(expected));
        while !self.job.monitor.is_stopped() {
            if let Some(irregularity) = check.pop() {
                return Some((id, Found::Irregularity(irregularity)));
            }
            if let Some(coverage) = check.coverage {
                self.check = None;
                return self.channels.pop_front().map(|(expected, _)| self.end(expected, coverage));
            }
            self.job.usable(check.advance());
            progress.reach(check.progress());
        }
        None
    }
}

impl Checks<'_> {
    fn end(&self, expected: ExpectedChannel, coverage: Coverage) -> (ChannelId, Found) {
        let id = expected.channel;
        if coverage.has_data {
            self.job.found_samples_of(id.channel);
        }
        // What a failed server has not sent is no gap.
        if self.job.check().is_ok() {
            self.job.notice(verdict(id, &coverage, &self.options).about(id.channel));
        }
        (
            id,
            Found::Coverage(
                coverage,
                TimeRange::joined([expected.pruned, expected.excluded].concat()),
            ),
        )
    }
}

fn verdict(id: ChannelId, coverage: &Coverage, options: &GapOptions) -> Notice {
    let uncovered = |kind, has| {
        Notice::attention(kind, format!("{id}: 0% covered; it has {has} in the selection"))
    };
    if !coverage.has_data && coverage.has_pruned_days && coverage.gaps == 0 {
        return Notice::summary(format!("{id}: all of the selection has been pruned"));
    } else if !coverage.has_data && coverage.excluded > 0 && coverage.gaps == 0 {
        return Notice::summary(format!("{id}: all of the selection is excluded"));
    } else if !coverage.has_data {
        return uncovered(NoticeKind::NoSamples, "no samples");
    } else if !coverage.has_readings {
        return uncovered(NoticeKind::OnlyNan, "only skipped samples (NaN)");
    }
    let mut summary =
        format!("{id}: {}% of {} covered", coverage.percent(), spelled(coverage.checked));
    for (count, noun) in [
        (coverage.gaps, "gap"),
        (coverage.skipped_samples, "skipped sample"),
        (coverage.surplus_samples, "overlapping sample"),
    ] {
        summary.extend((count > 0).then(|| format!(", {}", counted(count, noun))));
    }
    summary.extend(
        (coverage.excluded > 0).then(|| format!(", {} excluded", spelled(coverage.excluded))),
    );
    let too_long = match (coverage.longest_gap, coverage.longest_without_readings) {
        (gap, _) if options.is_too_long(gap) => format!("a gap of {}", spelled(gap)),
        (_, nan) if options.is_too_long(nan) => format!("{} with nothing but NaN", spelled(nan)),
        _ => return Notice::summary(summary),
    };
    Notice::attention(NoticeKind::LongGap, format!("{summary}; {too_long} is longer than allowed"))
}
