//! Asking a box for an export, and formatting what it sends.

use std::io::{self, BufRead};

use super::body;
use super::client::BoxClient;
use super::packed::Unpacker;
use super::protocol::{self, ExportRequest, Packing, ReplyFrame};
use super::replies::Replies;
use crate::archive::Selection;
use crate::archive::pruned::PrunedNotice;
use crate::archive::stream_note::WaitingWindow;
use crate::export::{self, ExportOptions, ExportReport, ExportSink, Outline, OutlineNeed, Written};
use crate::model::{Channel, Nanos, SECOND, now, timestamp};

/// avena-rs has no way to ask for every channel, so it is asked for a T7's.
const USUAL_CHANNELS: std::ops::Range<u8> = 0..14;

#[derive(Debug)]
pub struct Fetched {
    pub report: ExportReport,
    /// What the chunks held.
    pub bytes: u64,
    /// The box names them, and keeps the causes in its own log.
    pub skipped_files: Vec<String>,
    /// If there are no samples because the box has not archived them yet.
    pub waiting: Option<WaitingWindow>,
    pub pruned: Option<PrunedNotice>,
}

impl BoxClient<'_> {
    pub fn export(
        &self,
        selection: &Selection,
        options: &ExportOptions,
        sink: &mut dyn ExportSink,
    ) -> io::Result<Fetched> {
        let request = self.request(selection, options);
        let mut replies = self.runtime.block_on(Replies::ask(self, request))?;
        let is_plain = options.is_plain_csv() && sink.rows_per_output().is_none();
        let is_packed = match replies.frame()? {
            ReplyFrame::Meta { content_type, .. } if content_type == protocol::PACKED => true,
            ReplyFrame::Meta { .. } if is_plain => false,
            ReplyFrame::Meta { .. } => {
                return Err(replies.error(
                    "the box sends only five-column CSV; for --wide, --every, --format, --time, \
                     --tz or --split-rows, run `avdaq serve` on it",
                ));
            }
            _ => return Err(replies.error("the answer does not begin with its meta frame")),
        };
        let written = body::read(&mut replies, self.backlog_folder, |body| {
            if is_packed {
                write_packed(body, options, sink)
            } else {
                self.copy_csv(body, selection, options, sink)
            }
        })?;
        let mut summary = std::mem::take(&mut replies.summary);
        if selection.channels.is_none() {
            summary.missing_channels.clear();
        }
        let report = ExportReport {
            rows: written.rows,
            skipped: Vec::new(),
            missing_channels: summary.missing_channels,
            nan_channels: summary.nan_channels,
            channels_without_column: written.channels_without_column.into_iter().collect(),
        };
        Ok(Fetched {
            report,
            bytes: summary.bytes_sent,
            skipped_files: summary.skipped_files,
            waiting: summary.waiting,
            pruned: summary.pruned,
        })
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
        tracing::warn!("the unit of {channel} changes within the range: it has {units:?}");
    }
}
