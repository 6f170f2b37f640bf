//! Asking a box for an export. Whatever goes missing on the way is an error, never a short file.

use std::io::{self, BufRead, Read};
use std::pin::Pin;
use std::time::Duration;

use async_nats::{Message, StatusCode, Subscriber};
use bytes::{Buf, Bytes};
use futures_util::StreamExt;
use tokio::runtime::Handle;

use super::packed::Unpacker;
use super::protocol::{self, Frame, Packing, Request, Summary};
use crate::export::{self, Outputs, Query, Shape, Style};
use crate::model::{Channel, Config, Nanos, Progress, SECOND, now, timestamp};
use crate::transport::nats::{Connection, Subjects};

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
    /// Told the thousandths that are done, if the box says.
    pub progress: Progress<'a>,
}

#[derive(Debug)]
pub struct Fetched {
    pub rows: u64,
    /// What the chunks held.
    pub bytes: u64,
    pub missing_channels: Vec<Channel>,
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
        let rows = match replies.frame()? {
            Frame::Meta { content_type, .. } if content_type == protocol::PACKED => {
                let (outline, blocks) = Unpacker::new(&mut replies)?;
                export::write(blocks, query.shape, &outline, style, outputs)?
            }
            Frame::Meta { .. } if query.shape == Shape::default() && style.is_plain_csv() => {
                export::copy_csv(&mut replies, style, outputs)?
            }
            Frame::Meta { .. } => {
                return Err(replies.error(
                    "the box sends only five-column CSV; for --wide, --every, --format, --time, \
                     --tz or --split-rows, run `avdaq serve` on it",
                ));
            }
            _ => return Err(replies.error("the answer does not begin with its meta frame")),
        };
        let Summary { bytes_sent, mut missing_channels, skipped_files } =
            std::mem::take(&mut replies.summary);
        missing_channels.retain(|_| query.selection.channels.is_some());
        Ok(Fetched { rows, bytes: bytes_sent, missing_channels, skipped_files })
    }

    fn request(&self, Query { selection, shape }: &Query, style: &Style) -> Request {
        let usual = USUAL_CHANNELS.map(Channel).chain(self.config.channels.iter().copied());
        let (range, open_end) = (selection.range, selection.range.end == Nanos::MAX);
        let last = if open_end { range.start.max(now() + 86_400 * SECOND) } else { range.end - 1 };
        Request {
            asset: selection.asset.unwrap_or(self.config.asset),
            channels: selection.channels.clone().unwrap_or_else(|| usual.collect()),
            start: timestamp(range.start),
            end: timestamp(last),
            format: Some("csv".into()),
            download_name: None,
            ack_subject: Some(self.connection.client.new_inbox()),
            filters: Default::default(),
            avdaq_v1: Some(Packing {
                shape: *shape,
                outline: style.needs_outline(*shape),
                only_asset: selection.asset.is_none(),
                all_channels: selection.channels.is_none(),
                open_end,
            }),
        }
    }
}

/// Reads as the bytes of the chunks, and ends only after the summary has vouched for them.
struct Replies<'a> {
    fetch: &'a Fetch<'a>,
    subject: String,
    ack_subject: String,
    inbox: Subscriber,
    broke: Pin<Box<dyn Future<Output = ()> + Send>>,
    unread: Bytes,
    chunks: u64,
    bytes: u64,
    summary: Summary,
    complete: bool,
}

impl<'a> Replies<'a> {
    async fn ask(fetch: &'a Fetch<'a>, request: Request) -> io::Result<Self> {
        let (client, broke) = (&fetch.connection.client, Box::pin(fetch.connection.next_break()));
        let (subject, reply) =
            (Subjects::of(fetch.config).export_request().to_owned(), client.new_inbox());
        let inbox = client.subscribe(reply.clone()).await.map_err(io::Error::other)?;
        let body = serde_json::to_vec(&request)?.into();
        client.publish_with_reply(subject.clone(), reply, body).await.map_err(io::Error::other)?;
        let (unread, summary, ack_subject) =
            (Bytes::new(), Summary::default(), request.ack_subject.unwrap_or_default());
        Ok(Self {
            fetch,
            subject,
            ack_subject,
            inbox,
            broke,
            unread,
            chunks: 0,
            bytes: 0,
            summary,
            complete: false,
        })
    }

    fn error(&self, cause: impl std::fmt::Display) -> io::Error {
        io::Error::other(format!("{} on {}: {cause}", self.subject, self.fetch.connection.server()))
    }

    fn message(&mut self) -> io::Result<Message> {
        let timeout = self.fetch.timeout;
        let received = self.fetch.runtime.block_on(async {
            tokio::select! {
                biased;
                Some(message) = self.inbox.next() => Ok(message),
                () = &mut self.broke => Err("the connection broke during the export".to_owned()),
                () = tokio::time::sleep(timeout) => {
                    Err(format!("the box has sent nothing for {timeout:?}; --timeout waits longer"))
                }
            }
        });
        match received.map_err(|cause| self.error(cause))? {
            message if message.status == Some(StatusCode::NO_RESPONDERS) => Err(self.error(
                "no responder; check --site, --box and --source, and that the box runs `avdaq serve`",
            )),
            message => Ok(message),
        }
    }

    fn frame(&mut self) -> io::Result<Frame> {
        self.message().and_then(|message| self.parse(&message))
    }

    fn parse(&self, message: &Message) -> io::Result<Frame> {
        match serde_json::from_slice(&message.payload) {
            Ok(Frame::Error { message }) => Err(self.error(format!("the box says: {message}"))),
            parsed => {
                parsed.map_err(|cause| self.error(format!("a frame does not parse: {cause}")))
            }
        }
    }

    fn take_chunk(&mut self, chunk: Message) -> io::Result<()> {
        let number = |name| protocol::header(&chunk, name)?.parse::<u64>().ok();
        if number(protocol::NUMBER_HEADER).is_some_and(|number| number != self.chunks) {
            return Err(self.error("a chunk was lost on the way"));
        }
        number(protocol::PERMILLE_HEADER).inspect(|&done| (self.fetch.progress)(done, 1000));
        (self.chunks, self.bytes) = (self.chunks + 1, self.bytes + chunk.payload.len() as u64);
        self.unread = chunk.payload;
        let ack = self.fetch.connection.client.publish(self.ack_subject.clone(), Bytes::new());
        self.fetch.runtime.block_on(ack).map_err(|cause| self.error(cause))
    }

    fn take_ending(&mut self, message: &Message) -> io::Result<()> {
        self.summary = match self.parse(message)? {
            Frame::Summary(summary) => summary,
            Frame::Meta { .. } => return Err(self.error("two responders answer; stop one")),
            _ => return Err(self.error("the answer ends without its summary")),
        };
        let (sent, received) = (self.summary.bytes_sent, self.bytes);
        if sent != received {
            return Err(self.error(format!("a chunk was lost: {received} of {sent} bytes came")));
        }
        self.complete = matches!(self.frame()?, Frame::Complete);
        self.complete
            .then_some(())
            .ok_or_else(|| self.error("the answer goes on after its summary"))
    }
}

impl BufRead for Replies<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.unread.is_empty() && !self.complete {
            match self.message()? {
                chunk if protocol::kind_of(&chunk) == Some(protocol::CHUNK) => {
                    self.take_chunk(chunk)?;
                }
                other => self.take_ending(&other)?,
            }
        }
        Ok(&self.unread)
    }

    fn consume(&mut self, count: usize) {
        self.unread.advance(count);
    }
}

impl Read for Replies<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&count| self.consume(count))
    }
}

impl Drop for Replies<'_> {
    /// Frees the box of an export that no one will read. Failing that, its own time-out does.
    fn drop(&mut self) {
        let (client, (headers, body)) = (&self.fetch.connection.client, Frame::Cancel.encode());
        let cancel = async {
            let subject = self.ack_subject.clone();
            client.publish_with_headers(subject, headers, body.into()).await.ok()?;
            tokio::time::timeout(Duration::from_secs(1), client.flush()).await.ok()
        };
        if !self.complete {
            self.fetch.runtime.block_on(cancel);
        }
    }
}
