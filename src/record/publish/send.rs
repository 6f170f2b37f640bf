//! Sending single messages, and telling the server's answers apart.

use std::collections::HashMap;
use std::error::Error;
use std::time::Instant;

use async_nats::jetstream::context::{PublishAckFuture, PublishError, PublishErrorKind};
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::{self, ErrorCode};
use async_nats::{HeaderMap, HeaderValue};

use crate::archive::frames::encode_scan;
use crate::model::{Channel, Label};
use crate::nats::{Connection, LABEL_HEADER, NatsError, Problem, encode_label};
use crate::spool::Message;

/// More than a message needs besides its values and its label.
const ENVELOPE_BYTES: usize = 512;

/// Why the server will not take one message, though it may take others.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum MessageRefusal {
    #[error("the user may not publish on {0}; allow that on the server")]
    Forbidden(String),
    #[error(
        "the messages on {0} are too large, even in pieces; raise the server's max_payload or \
         the stream's max_msg_size, or shorten the channel's calibration"
    )]
    TooLarge(String),
}

pub enum PublishAnswer {
    Stored { sequence: u64, is_new: bool },
    Refused(MessageRefusal),
}

pub enum PendingAnswer {
    Answered(PublishAnswer),
    Sent { subject: String, at: Instant, ack: PublishAckFuture },
}

pub struct MessageSender<'a> {
    connection: &'a Connection,
    stream: String,
    headers: HashMap<Channel, (Label, HeaderValue)>,
}

impl<'a> MessageSender<'a> {
    pub fn new(connection: &'a Connection, stream: String) -> Self {
        Self { connection, stream, headers: HashMap::new() }
    }

    /// Splits the messages that are larger than `max_bytes`, where that helps.
    pub fn fit(&mut self, messages: Vec<Message>, max_bytes: usize) -> Vec<Message> {
        let mut fitting = Vec::with_capacity(messages.len());
        for message in messages {
            let label_bytes = self.header(&message.label).as_str().len();
            match values_within(max_bytes.saturating_sub(label_bytes)) {
                most @ 1.. if message.scan.values.len() > most => {
                    fitting.extend(message.split(most));
                }
                _ => fitting.push(message),
            }
        }
        fitting
    }

    pub async fn send(
        &mut self,
        subject: String,
        message: &Message,
    ) -> Result<PendingAnswer, NatsError> {
        let Message { id, label, scan } = message;
        let headers = HeaderMap::from_iter([(LABEL_HEADER, self.header(label).clone())]);
        let payload = encode_scan(scan).into();
        let publish = PublishMessage::build().headers(headers).message_id(id).payload(payload);
        let at = Instant::now();
        match self.connection.jetstream.send_publish(subject.clone(), publish).await {
            Ok(ack) => Ok(PendingAnswer::Sent { subject, at, ack }),
            Err(error) => self.refusal(subject, &error).map(PendingAnswer::Answered),
        }
    }

    pub async fn answer(&self, pending: PendingAnswer) -> Result<PublishAnswer, NatsError> {
        let (subject, at, ack) = match pending {
            PendingAnswer::Answered(answer) => return Ok(answer),
            PendingAnswer::Sent { subject, at, ack } => (subject, at, ack),
        };
        let ack = tokio::select! {
            biased;
            ack = ack.into_future() => ack,
            () = self.connection.denial(&subject, at) => {
                return Ok(PublishAnswer::Refused(MessageRefusal::Forbidden(subject)));
            }
        };
        match ack {
            Ok(ack) if ack.stream != self.stream => {
                Err(self.failed(format!("the stream {} has taken {subject}", ack.stream)))
            }
            Ok(ack) => Ok(PublishAnswer::Stored { sequence: ack.sequence, is_new: !ack.duplicate }),
            Err(error) => self.refusal(subject, &error),
        }
    }

    pub fn failed(&self, cause: impl std::fmt::Display) -> NatsError {
        self.connection.failed(&format!("publish to the stream {}", self.stream), cause)
    }

    /// An error that any other message would meet too stays an error.
    fn refusal(&self, subject: String, error: &PublishError) -> Result<PublishAnswer, NatsError> {
        const TOO_LARGE: [ErrorCode; 2] =
            [ErrorCode::STREAM_MESSAGE_EXCEEDS_MAXIMUM, ErrorCode::STREAM_HEADER_EXCEEDS_MAXIMUM];
        let cause = error.source().and_then(|cause| cause.downcast_ref::<jetstream::Error>());
        if error.kind() == PublishErrorKind::MaxPayloadExceeded
            || cause.is_some_and(|cause| TOO_LARGE.contains(&cause.error_code()))
        {
            return Ok(PublishAnswer::Refused(MessageRefusal::TooLarge(subject)));
        }
        let Some(cause) = cause.cloned() else { return Err(self.failed(error)) };
        let request = format!("a message for the stream {}", self.stream);
        Err(self.connection.error(Problem::Refused { request, cause }))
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
