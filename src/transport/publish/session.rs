//! Sending the spool for as long as nothing goes wrong.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::header::NATS_MESSAGE_ID;
use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::context::PublishAckFuture;
use async_nats::jetstream::message::PublishMessage;
use async_nats::{HeaderMap, HeaderValue};
use bytesize::ByteSize;

use super::PublisherOptions;
use super::resume::{Resumed, Streams, resume};
use super::spool::{Batch, Destination, Message, Spool, Stored};
use crate::durable::IoError;
use crate::model::{Channel, Label};
use crate::transport::nats::{Connection, LABEL_HEADER, Lookup, NatsError, encode_label};
use crate::transport::wire::encode_scan;

/// The most messages that wait for their acks.
const MAX_BATCH: usize = 1024;
/// How often old segments are removed while nothing is sampled.
const IDLE_TICK: Duration = Duration::from_secs(10);
/// More than a message needs besides its values and its label.
const ENVELOPE_BYTES: usize = 512;

#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error(transparent)]
    Nats(#[from] NatsError),
    #[error(transparent)]
    Spool(#[from] IoError),
}

impl Streams for Connection {
    type Error = SessionError;

    async fn find(&self, stream: &str, lookup: Lookup<'_>) -> Result<Option<Stored>, SessionError> {
        let message = match self.message(stream, lookup).await {
            Err(error) if error.is(ErrorCode::STREAM_NOT_FOUND) => None,
            found => found?,
        };
        Ok(message.map(|message| {
            let id = message.headers.as_ref().and_then(|headers| headers.get(NATS_MESSAGE_ID));
            Stored {
                sequence: message.sequence,
                id: id.map(ToString::to_string).unwrap_or_default(),
            }
        }))
    }
}

pub struct Session<'a> {
    spool: &'a Spool,
    connection: &'a Connection,
    options: &'a PublisherOptions,
    /// The destination whose stream is known to be there.
    ready: Option<Arc<Destination>>,
    /// The last of our messages in the stream of that name.
    newest: Option<(String, Stored)>,
    unreceipted: HashMap<String, u64>,
    headers: HashMap<Channel, (Label, HeaderValue)>,
    /// It starts at one, so that a server that is not ready yet cannot take a later message after
    /// refusing an earlier one.
    limit: usize,
}

/// The way to a message's sequence.
enum Pending {
    Stored(u64),
    Sent(PublishAckFuture),
}

impl<'a> Session<'a> {
    pub async fn begin(
        spool: &'a Spool,
        connection: &'a Connection,
        options: &'a PublisherOptions,
    ) -> Result<Self, SessionError> {
        let Resumed { newest, unreceipted, forgotten } = resume(spool, connection).await?;
        if forgotten > 0 {
            let (server, size) = (connection.server(), ByteSize(forgotten));
            tracing::warn!("{server} no longer has {size} that it acknowledged; sending it again");
        }
        let headers = HashMap::new();
        Ok(Self { spool, connection, options, ready: None, newest, unreceipted, headers, limit: 1 })
    }

    /// Delivers a batch, or waits for one. Tells which.
    pub async fn step(&mut self) -> Result<bool, SessionError> {
        self.spool.trim(Instant::now())?;
        let Some(mut batch) = self.spool.next_batch(self.limit)? else {
            let _ = tokio::time::timeout(IDLE_TICK, self.spool.grows()).await;
            return Ok(false);
        };
        if self.ready.as_ref() != Some(&batch.destination) {
            self.connection.ensure_stream(&self.options.stream(&batch.destination)).await?;
            self.newest.take_if(|(stream, _)| *stream != batch.destination.stream);
            self.ready = Some(Arc::clone(&batch.destination));
        }
        batch.messages = self.within_max_payload(std::mem::take(&mut batch.messages));
        self.deliver(&batch).await?;
        self.spool.acknowledge(&batch, self.newest.as_ref().map(|(_, message)| message));
        self.limit = (self.limit * 2).min(MAX_BATCH);
        Ok(true)
    }

    /// A read that the server refuses for its size would hold up all that follow it, for ever.
    fn within_max_payload(&mut self, messages: Vec<Message>) -> Vec<Message> {
        let max_payload = self.connection.client.server_info().max_payload;
        let mut fitting = Vec::with_capacity(messages.len());
        for message in messages {
            let label_bytes = self.header(&message.label).as_str().len();
            match values_within(max_payload.saturating_sub(label_bytes)) {
                most @ 1.. if message.scan.values.len() > most => {
                    fitting.extend(message.split(most));
                }
                _ => fitting.push(message),
            }
        }
        fitting
    }

    async fn deliver(&mut self, batch: &Batch) -> Result<(), NatsError> {
        let (connection, stream) = (self.connection, &batch.destination.stream);
        let failed = |cause| connection.failed(&format!("publish to the stream {stream}"), cause);
        let mut pending = Vec::with_capacity(batch.messages.len());
        for message in &batch.messages {
            pending.push(match self.unreceipted.remove(&message.id) {
                Some(sequence) => Pending::Stored(sequence),
                None => {
                    let subject = batch.destination.subject(message.label.channel.channel);
                    let sent = connection.jetstream.send_publish(subject, self.publish(message));
                    Pending::Sent(sent.await.map_err(|error| failed(error.to_string()))?)
                }
            });
        }
        for (message, pending) in batch.messages.iter().zip(pending) {
            let (sequence, is_new) = match pending {
                Pending::Stored(sequence) => (sequence, false),
                Pending::Sent(ack) => {
                    let ack = ack.await.map_err(|error| failed(error.to_string()))?;
                    (ack.sequence, !ack.duplicate)
                }
            };
            if self.newest.as_ref().is_none_or(|(_, newest)| sequence > newest.sequence) {
                self.newest = Some((stream.clone(), Stored { sequence, id: message.id.clone() }));
            } else if is_new {
                // It was made anew, or restarted behind a leaf node, and no connection broke.
                return Err(failed("its sequence numbers went back".into()));
            }
        }
        Ok(())
    }

    fn publish(&mut self, Message { id, label, scan }: &Message) -> PublishMessage {
        let headers = HeaderMap::from_iter([(LABEL_HEADER, self.header(label).clone())]);
        PublishMessage::build().headers(headers).message_id(id).payload(encode_scan(scan).into())
    }

    fn header(&mut self, label: &Label) -> &HeaderValue {
        let encoded = || (label.clone(), encode_label(label));
        let known = self.headers.entry(label.channel.channel).or_insert_with(encoded);
        if known.0 != *label {
            *known = encoded();
        }
        &known.1
    }
}

/// How many values fit into a message of `bytes`.
pub fn values_within(bytes: usize) -> usize {
    bytes.saturating_sub(ENVELOPE_BYTES) / size_of::<f64>()
}
