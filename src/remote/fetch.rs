//! Asking a box for an export, and formatting what it sends.

use std::io::{self, BufRead};
use std::path::Path;
use std::time::Duration;

use tokio::runtime::Handle;

use super::body;
use super::packed::Unpacker;
use super::protocol::{self, Frame, Packing, Request, Summary};
use super::replies::Replies;
use crate::export::{self, Outline, Outputs, Query, Shape, Style, TimeStyle, Written};
use crate::model::{Channel, Config, Nanos, Progress, SECOND, now, timestamp};
use crate::nats::Connection;

/// avena-rs has no way to ask for every channel, so it is asked for a T7's.
const USUAL_CHANNELS: std::ops::Range<u8> = 0..14;

/// How to reach a box. The calls block, so they must be made outside the runtime.
pub struct Fetch<'a> {
    pub runtime: &'a Handle,
    pub connection: &'a Connection,
    /// Names the box, and the asset for a responder that needs one.
    pub config: &'a Config,
    /// The longest silence that is not yet an error.
    pub timeout: Duration,
    /// Where chunks wait if the output is slower than the box allows.
    pub backlog_folder: &'a Path,
    /// Told the thousandths that are done, if the box says.
    pub progress: Progress<'a>,
}

#[derive(Debug)]
pub struct Fetched {
    pub written: Written,
    /// What the chunks held.
    pub bytes: u64,
    pub missing_channels: Vec<Channel>,
    pub nan_channels: Vec<Channel>,
    pub skipped_files: Vec<String>,
}

impl Fetch<'_> {
    pub fn export(
        &self,
        query: &Query,
        style: &Style,
        outputs: &mut impl Outputs,
    ) -> io::Result<Fetched> {
        let mut replies = self.runtime.block_on(Replies::ask(self, self.request(query, style)))?;
        let is_packed = match replies.frame()? {
            Frame::Meta { content_type, .. } if content_type == protocol::PACKED => true,
            Frame::Meta { .. } if query.shape == Shape::default() && style.is_plain_csv() => false,
            Frame::Meta { .. } => {
                return Err(replies.error(
                    "the box sends only five-column CSV; for --wide, --every, --format, --time, \
                     --tz or --split-rows, run `avdaq serve` on it",
                ));
            }
            _ => return Err(replies.error("the answer does not begin with its meta frame")),
        };
        let written = body::read(&mut replies, self.backlog_folder, |body| {
            if is_packed {
                write_packed(body, query.shape, style, outputs)
            } else {
                self.copy_csv(body, query, style, outputs)
            }
        })?;
        let Summary { bytes_sent, mut missing_channels, nan_channels, skipped_files } =
            std::mem::take(&mut replies.summary);
        missing_channels.retain(|_| query.selection.channels.is_some());
        Ok(Fetched { written, bytes: bytes_sent, missing_channels, nan_channels, skipped_files })
    }

    fn copy_csv(
        &self,
        csv: impl BufRead,
        query: &Query,
        style: &Style,
        outputs: &mut impl Outputs,
    ) -> io::Result<Written> {
        let rows = export::copy_csv(csv, style, outputs)?;
        if rows == 0 && query.selection.asset.is_none() {
            let asset = self.config.asset.0;
            tracing::warn!("the box was asked for asset {asset}; name its own with --asset");
        }
        Ok(Written { rows, ..Written::default() })
    }

    fn request(&self, Query { selection, shape }: &Query, style: &Style) -> Request {
        let usual = USUAL_CHANNELS.map(Channel).chain(self.config.channels.iter().copied());
        let (range, open_end) = (selection.range, selection.range.end == Nanos::MAX);
        let (first, last) = match range.start {
            start if open_end => (start, start.max(now() + 86_400 * SECOND)),
            start if start < range.end => (start, range.end - 1),
            // Both ends are inclusive, so only a time that no sample can have says "nothing".
            _ => (-1, -1),
        };
        Request {
            asset: selection.asset.unwrap_or(self.config.asset),
            channels: selection.channels.clone().unwrap_or_else(|| usual.collect()),
            start: timestamp(first),
            end: timestamp(last),
            format: Some("csv".into()),
            download_name: None,
            ack_subject: Some(self.connection.client.new_inbox()),
            filters: Default::default(),
            avdaq_v1: Some(Packing {
                shape: *shape,
                units: style.needs_outline(*shape) || shape.mixes_units(),
                origin: style.time == TimeStyle::Elapsed,
                only_asset: selection.asset.is_none(),
                all_channels: selection.channels.is_none(),
                open_end,
            }),
        }
    }
}

fn write_packed(
    packed: impl BufRead + Send,
    shape: Shape,
    style: &Style,
    outputs: &mut impl Outputs,
) -> io::Result<Written> {
    let (outline, blocks) = Unpacker::new(packed)?;
    if shape.mixes_units() {
        warn_of_mixed_units(&outline);
    }
    export::write(blocks, shape, &outline, style, outputs)
}

fn warn_of_mixed_units(outline: &Outline) {
    for (channel, units) in outline.units.iter().filter(|(_, units)| units.len() > 1) {
        tracing::warn!("the unit of {channel} changes within the range: it has {units:?}");
    }
}
