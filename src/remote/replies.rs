//! The frames of one answer. Whatever goes missing on the way is an error, never a short file.

use std::io;
use std::pin::Pin;
use std::time::Duration;

use async_nats::{Message, StatusCode, Subscriber};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt};

use super::client::BoxClient;
use super::protocol::{self, ExportRequest, ExportSummary, ReplyFrame};
use crate::nats::Subjects;

/// Gives the chunks, and ends only after the summary has vouched for them.
pub(super) struct Replies<'a> {
    client: &'a BoxClient<'a>,
    subject: String,
    ack_subject: String,
    inbox: Subscriber,
    broke: Pin<Box<dyn Future<Output = ()> + Send>>,
    chunks: u64,
    bytes: u64,
    /// The default one until the end has been read.
    pub summary: ExportSummary,
    complete: bool,
}

impl<'a> Replies<'a> {
    pub async fn ask(client: &'a BoxClient<'a>, request: ExportRequest) -> io::Result<Self> {
        let nats = &client.connection.client;
        let broke = Box::pin(client.connection.next_break());
        let subject = Subjects::of(client.config).export_request().to_owned();
        let reply = nats.new_inbox();
        let inbox = nats.subscribe(reply.clone()).await.map_err(io::Error::other)?;
        let body = serde_json::to_vec(&request)?.into();
        nats.publish_with_reply(subject.clone(), reply, body).await.map_err(io::Error::other)?;
        let (summary, ack_subject) =
            (ExportSummary::default(), request.ack_subject.unwrap_or_default());
        Ok(Self {
            client,
            subject,
            ack_subject,
            inbox,
            broke,
            chunks: 0,
            bytes: 0,
            summary,
            complete: false,
        })
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> io::Error {
        io::Error::other(format!(
            "{} on {}: {cause}",
            self.subject,
            self.client.connection.server()
        ))
    }

    fn message(&mut self) -> io::Result<Message> {
        let timeout = self.client.timeout;
        let received = self.client.runtime.block_on(async {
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

    pub fn frame(&mut self) -> io::Result<ReplyFrame> {
        self.message().and_then(|message| self.parse(&message))
    }

    fn parse(&self, message: &Message) -> io::Result<ReplyFrame> {
        match serde_json::from_slice(&message.payload) {
            Ok(ReplyFrame::Error { message }) => {
                Err(self.error(format!("the box says: {message}")))
            }
            parsed => {
                parsed.map_err(|cause| self.error(format!("a frame does not parse: {cause}")))
            }
        }
    }

    /// Waits for the next chunk, and acknowledges it. `None` is the end of a whole answer.
    pub fn next_chunk(&mut self) -> io::Result<Option<Bytes>> {
        while !self.complete {
            let message = self.message()?;
            if let Some(chunk) = self.take(message)? {
                return Ok(Some(chunk));
            }
        }
        Ok(None)
    }

    /// Like [`Self::next_chunk`], but `None` also if it has not arrived yet.
    pub fn arrived_chunk(&mut self) -> io::Result<Option<Bytes>> {
        while !self.complete
            && let Some(message) = self.inbox.next().now_or_never().flatten()
        {
            if let Some(chunk) = self.take(message)? {
                return Ok(Some(chunk));
            }
        }
        Ok(None)
    }

    fn take(&mut self, message: Message) -> io::Result<Option<Bytes>> {
        match protocol::kind_of(&message) {
            Some(protocol::CHUNK) => self.take_chunk(message).map(Some),
            Some(protocol::ALIVE) => Ok(None),
            _ => self.take_ending(&message).map(|()| None),
        }
    }

    fn take_chunk(&mut self, chunk: Message) -> io::Result<Bytes> {
        let number = |name| protocol::header(&chunk, name)?.parse::<u64>().ok();
        if number(protocol::NUMBER_HEADER).is_some_and(|number| number != self.chunks) {
            return Err(self.error("a chunk was lost on the way"));
        }
        number(protocol::PERMILLE_HEADER).inspect(|&done| (self.client.progress)(done, 1000));
        (self.chunks, self.bytes) = (self.chunks + 1, self.bytes + chunk.payload.len() as u64);
        let ack = self.client.connection.client.publish(self.ack_subject.clone(), Bytes::new());
        self.client.runtime.block_on(ack).map_err(|cause| self.error(cause))?;
        Ok(chunk.payload)
    }

    fn take_ending(&mut self, message: &Message) -> io::Result<()> {
        self.summary = match self.parse(message)? {
            ReplyFrame::Summary(summary) => summary,
            ReplyFrame::Meta { .. } => return Err(self.error("two responders answer; stop one")),
            _ => return Err(self.error("the answer ends without its summary")),
        };
        let (sent, received) = (self.summary.bytes_sent, self.bytes);
        if sent != received {
            return Err(self.error(format!("a chunk was lost: {received} of {sent} bytes came")));
        }
        self.complete = matches!(self.frame()?, ReplyFrame::Complete);
        self.complete
            .then_some(())
            .ok_or_else(|| self.error("the answer goes on after its summary"))
    }
}

impl Drop for Replies<'_> {
    /// Frees the box of an export that no one will read. Failing that, its own time-out does.
    fn drop(&mut self) {
        let client = &self.client.connection.client;
        let (headers, body) = ReplyFrame::Cancel.encode();
        let cancel = async {
            let subject = self.ack_subject.clone();
            client.publish_with_headers(subject, headers, body.into()).await.ok()?;
            tokio::time::timeout(Duration::from_secs(1), client.flush()).await.ok()
        };
        if !self.complete {
            self.client.runtime.block_on(cancel);
        }
    }
}
