//! Looking at a stream without a consumer.

use std::collections::BTreeMap;

use async_nats::HeaderMap;
use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::stream::RawMessage;
use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Value, json};

use super::subjects::covers;
use super::{Connection, NatsError, Problem, StreamSettings};
use crate::model::Nanos;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StreamState {
    pub created: Nanos,
    /// The oldest sequence that retention has not removed.
    pub first: u64,
    pub last: u64,
    pub messages: u64,
    pub bytes: u64,
    pub max_bytes: Option<u64>,
    /// How many messages each subject has, of those that were asked about.
    pub subjects: BTreeMap<String, u64>,
    /// The subjects in its settings. A mirror has none.
    pub captured: Vec<String>,
}

impl StreamState {
    /// Whether messages that match `filter` can get into the stream.
    pub fn may_capture(&self, filter: &str) -> bool {
        let meets = |subject: &String| covers(subject, filter) || covers(filter, subject);
        self.captured.is_empty() || self.captured.iter().any(meets)
    }

    /// Whether it has messages on subjects that were not asked about.
    pub fn has_others(&self) -> bool {
        self.subjects.values().sum::<u64>() < self.messages
    }
}

#[derive(Debug, Clone)]
pub struct StoredMessage {
    pub subject: async_nats::Subject,
    pub sequence: u64,
    /// When it was stored, by the server's clock.
    pub time: Nanos,
    pub headers: Option<HeaderMap>,
    pub payload: Bytes,
}

/// Which message of a stream. A subject may have wildcards.
#[derive(Debug, Clone, Copy)]
pub enum Lookup<'a> {
    At(u64),
    /// The first on a subject with this sequence or a later one.
    From(u64, &'a str),
    Last(&'a str),
}

#[derive(Deserialize)]
pub(super) struct StreamInfo {
    pub config: StreamSettings,
    created: jiff::Timestamp,
    pub state: InfoState,
}

#[derive(Deserialize)]
pub(super) struct InfoState {
    first_seq: u64,
    last_seq: u64,
    pub messages: u64,
    pub bytes: u64,
    subjects: Option<BTreeMap<String, u64>>,
}

impl Connection {
    /// Fails with [`Problem::NoStream`] if there is none. `subjects` may have wildcards.
    pub async fn stream_state(&self, name: &str, subjects: &str) -> Result<StreamState, NatsError> {
        let info = self.info(name, json!({"subjects_filter": subjects})).await?;
        let StreamInfo { config, created, state } =
            info.ok_or_else(|| self.error(Problem::NoStream(name.into())))?;
        Ok(StreamState {
            created: created.as_nanosecond() as Nanos,
            first: state.first_seq,
            last: state.last_seq,
            messages: state.messages,
            bytes: state.bytes,
            max_bytes: config.max_bytes(),
            subjects: state.subjects.unwrap_or_default(),
            captured: config.subjects(),
        })
    }

    pub(super) async fn info(
        &self,
        name: &str,
        options: Value,
    ) -> Result<Option<StreamInfo>, NatsError> {
        match self.request(format!("STREAM.INFO.{name}"), &options).await {
            Err(error) if error.is(ErrorCode::STREAM_NOT_FOUND) => Ok(None),
            info => info.map(Some),
        }
    }

    pub async fn message(
        &self,
        stream: &str,
        lookup: Lookup<'_>,
    ) -> Result<Option<StoredMessage>, NatsError> {
        #[derive(Deserialize)]
        struct MessageReply {
            message: RawMessage,
        }
        let which = match lookup {
            Lookup::At(0) => return Ok(None),
            Lookup::At(seq) => json!({"seq": seq}),
            Lookup::From(seq, subject) => json!({"seq": seq.max(1), "next_by_subj": subject}),
            Lookup::Last(subject) => json!({"last_by_subj": subject}),
        };
        let reply: MessageReply =
            match self.request(format!("STREAM.MSG.GET.{stream}"), &which).await {
                Err(error) if error.is(ErrorCode::NO_MESSAGE_FOUND) => return Ok(None),
                reply => reply?,
            };
        let StreamMessage { subject, sequence, headers, payload, time } =
            reply.message.try_into().map_err(|cause| self.failed("read a message", cause))?;
        let time = time.unix_timestamp_nanos() as Nanos;
        Ok(Some(StoredMessage { subject, sequence, time, headers: Some(headers), payload }))
    }
}
