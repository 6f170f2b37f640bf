//! Asking a box for an export, and formatting what it sends.

use std::io::{self, BufRead};

use super::client::BoxClient;
use super::packed::Unpacker;
use super::protocol::{self, ExportRequest, ExportSummary, Packing, ReplyFrame};
use super::replies::Replies;
use super::{body, fetched_archive};
use crate::archive::Selection;
use crate::archive::pruned::PrunedNotice;
use crate::archive::stream_note::WaitingWindow;
use crate::export::{
    self, ExportOptions, ExportReport, ExportSink, Outline, OutlineNeed, Processing, Written,
};
use crate::model::{Channel, FilterPlan, Nanos, SECOND, now, timestamp};
use crate::signal::filter::with_widest_margins;

/// avena-rs has no way to ask for every channel, so it is asked for a T7's.
const USUAL_CHANNELS: std::ops::Range<u8> = 0..14;

#[derive(Debug)]
pub struct Fetched {
    pub report: ExportReport,
    /// What the chunks held.
    pub bytes: u64,
    /// The box names them, and keeps the causes in its own log.
    pub skipped_files: Vec<String>,
    /// A sentence on each channel in which two recordings overlap.
    pub overlaps: Vec<String>,
    /// If there are no samples because the box has not archived them yet.
    pub waiting: Option<WaitingWindow>,
    pub pruned: Option<PrunedNotice>,
}

impl Fetched {
    fn of(summary: ExportSummary) -> Self {
        let ExportSummary { missing_channels, nan_channels, skipped_filters, .. } = summary;
        Self {
            report: ExportReport {
                missing_channels,
                nan_channels,
                skipped_filters,
                ..<_>::default()
            },
            bytes: summary.bytes_sent,
            skipped_files: summary.skipped_files,
            overlaps: summary.overlaps,
            waiting: summary.waiting,
            pruned: summary.pruned,
        }
    }
}

impl BoxClient<'_> {
    pub fn export(
        &self,
        selection: &Selection,
        options: &ExportOptions,
        sink: &mut dyn ExportSink,
    ) -> io::Result<Fetched> {
        match &options.filters {
            Some(plan) if options.every.is_none() => {
                self.filter_here(plan, selection, options, sink)
            }
            _ => self.format_here(selection, options, sink),
        }
    }

    fn format_here(
        &self,
        selection: &Selection,
        options: &ExportOptions,
        sink: &mut dyn ExportSink,
    ) -> io::Result<Fetched> {
        let takes_csv = options.is_plain_csv() && sink.rows_per_output().is_none();
        let (mut replies, is_packed) = self.ask(self.request(selection, options), takes_csv)?;
        let written = body::read(&mut replies, self.backlog_folder, |body| {
            if is_packed {
                write_packed(body, options, sink)
            } else {
                self.copy_csv(body, selection, options, sink)
            }
        })?;
        let mut fetched = Fetched::of(std::mem::take(&mut replies.summary));
        fetched.report.rows = written.rows;
        fetched.report.channels_without_column.extend(written.channels_without_column);
        if selection.channels.is_none() {
            fetched.report.missing_channels.clear();
        }
        Ok(fetched)
    }

    fn filter_here(
        &self,
        plan: &FilterPlan,
        selection: &Selection,
        options: &ExportOptions,
        sink: &mut dyn ExportSink,
    ) -> io::Result<Fetched> {
        let wider =
            Selection { range: with_widest_margins(plan, selection.range), ..selection.clone() };
        let (mut replies, _) = self.ask(self.request(&wider, &ExportOptions::default()), false)?;
        let archive = body::read(&mut replies, self.backlog_folder, |body| {
            let (_, blocks) = Unpacker::new(body)?;
            fetched_archive::store(blocks, self.backlog_folder)
        })?;
        let selection = Selection { asset: None, ..selection.clone() };
        let report = export::export(&archive, &selection, options, sink, self.progress);
        let report = report.map_err(io::Error::other)?;
        Ok(Fetched { report, ..Fetched::of(std::mem::take(&mut replies.summary)) })
    }

    /// Returns the replies after the first, and whether they are packed.
    fn ask(&self, request: ExportRequest, takes_csv: bool) -> io::Result<(Replies<'_>, bool)> {
        let wanted = request.content_type();
        let mut replies = self.runtime.block_on(Replies::ask(self, request))?;
        let refusal = match replies.frame()? {
            ReplyFrame::Meta { content_type, .. } if content_type == wanted => {
                return Ok((replies, true));
            }
            ReplyFrame::Meta { content_type, .. } if content_type == protocol::PACKED => {
                "the box's avdaq is too old for --every with filters or --align; upgrade it, or \
                 leave --every out"
            }
            ReplyFrame::Meta { .. } if takes_csv => return Ok((replies, false)),
            ReplyFrame::Meta { .. } => {
                "the box sends only five-column CSV; for --wide, --every, --format, --time, --tz, \
                 --split-rows or filters, run `avdaq serve` on it"
            }
            _ => "the answer does not begin with its meta frame",
        };
        Err(replies.error(refusal))
    }

    fn copy_csv(
        &self,
        csv: impl BufRead,
        selection: &Selection,
        options: &ExportOptions,
        sink: &mut dyn ExportSink,
    ) -> io::Result<Written> {
        let rows = export::copy_csv(csv, options.zstd, sink)?;
        if rows == 0 && selection.asset.is_none() {
            let asset = self.config.asset.0;
            tracing::warn!("the box was asked for asset {asset}; name its own with --asset");
        }
        Ok(Written { rows, ..Written::default() })
    }

    fn request(&self, selection: &Selection, options: &ExportOptions) -> ExportRequest {
        let (shape, need) = (options.shape(), options.outline_need());
        let usual = USUAL_CHANNELS.map(Channel).chain(self.config.channels.iter().copied());
        let (range, open_end) = (selection.range, selection.range.end == Nanos::MAX);
        let (first, last) = match range.start {
            start if open_end => (start, start.max(now() + 86_400 * SECOND)),
            start if start < range.end => (start, range.end - 1),
            // Both ends are inclusive, so only a time that no sample can have says "nothing".
            _ => (-1, -1),
        };
        ExportRequest {
            asset: selection.asset.unwrap_or(self.config.asset),
            channels: selection.channels.clone().unwrap_or_else(|| usual.collect()),
            start: timestamp(first),
            end: timestamp(last),
            format: Some("csv".into()),
            download_name: None,
            ack_subject: Some(self.connection.client.new_inbox()),
            filters: Default::default(),
            avdaq_v1: Some(Packing {
                shape,
                units: need != OutlineNeed::Nothing || shape.mixes_units(),
                origin: need == OutlineNeed::UnitsAndOrigin,
                only_asset: selection.asset.is_none(),
                all_channels: selection.channels.is_none(),
                open_end,
            }),
            avdaq_processing_v1: Some(options.processing())
                .filter(|it| *it != Processing::default()),
        }
    }
}

fn write_packed(
    packed: impl BufRead + Send,
    options: &ExportOptions,
    sink: &mut dyn ExportSink,
) -> io::Result<Written> {
    let (outline, mut blocks) = Unpacker::new(packed)?;
    if options.shape().mixes_units() {
        warn_of_mixed_units(&outline);
    }
    export::write(&mut blocks, &outline, options, sink)
}

fn warn_of_mixed_units(outline: &Outline) {
    for (channel, units) in outline.units.iter().filter(|(_, units)| units.len() > 1) {
        let units = Vec::from_iter(units.iter().map(|unit| format!("{unit:?}"))).join(" and ");
        tracing::warn!("the unit of {channel} changes within the range: it has {units}");
    }
}
