//! The stream: making sure of it, and looking at it without a consumer.

use std::collections::BTreeMap;

use async_nats::HeaderMap;
use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::stream::RawMessage;
use bytes::Bytes;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::{Connection, NatsError, Problem};
use crate::model::Nanos;

/// What a publisher needs of its stream. A setting that is `None` is left as it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StreamSpec {
    pub name: String,
    /// From [`Subjects::captured`](super::Subjects::captured).
    pub subject: String,
    /// -1 for no limit.
    pub max_bytes: Option<i64>,
    pub replicas: Option<u8>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StreamState {
    pub created: Nanos,
    /// The oldest sequence that retention has not removed.
    pub first: u64,
    pub last: u64,
    pub messages: u64,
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

/// The config stays JSON, so that settings which async-nats does not know survive an update.
#[derive(Deserialize)]
struct Info {
    config: Map<String, Value>,
    created: jiff::Timestamp,
    state: InfoState,
}

#[derive(Deserialize)]
struct InfoState {
    first_seq: u64,
    last_seq: u64,
    messages: u64,
    subjects: Option<BTreeMap<String, u64>>,
}

impl Connection {
    /// Creates the stream, or changes what differs. An update that changes nothing would still
    /// move the creation time on older servers, which voids every checkpoint.
    pub async fn ensure_stream(&self, spec: &StreamSpec) -> Result<(), NatsError> {
        let (name, server) = (&spec.name, self.server());
        // Sources that share a stream may all start now. An update has no compare-and-swap, and
        // may undo another's, so each is checked.
        for _ in 0..5 {
            let Some(info) = self.info(name, json!({})).await? else {
                let new = json!({"storage": "file", "retention": "limits", "discard": "old"});
                let config = spec.applied_to(new.as_object().cloned().unwrap_or_default());
                if self.create_stream(name, config.into()).await? {
                    tracing::info!("{server}: created the stream {name} for {}", spec.subject);
                }
                continue;
            };
            let wanted = spec.applied_to(info.config.clone());
            if wanted == info.config {
                return Ok(());
            }
            self.request::<IgnoredAny>(format!("STREAM.UPDATE.{name}"), &wanted).await?;
            tracing::info!("{server}: updated the stream {name} for {}", spec.subject);
        }
        Err(self.failed(&format!("set up the stream {name}"), "its settings keep changing"))
    }

    /// `false` if someone else has just created it.
    pub(super) async fn create_stream(&self, name: &str, config: Value) -> Result<bool, NatsError> {
        match self.request::<IgnoredAny>(format!("STREAM.CREATE.{name}"), &config).await {
            Err(error) if error.is(ErrorCode::STREAM_NAME_EXIST) => Ok(false),
            created => created.map(|_| true),
        }
    }

    /// Fails with [`Problem::NoStream`] if there is none. `subjects` may have wildcards.
    pub async fn stream_state(&self, name: &str, subjects: &str) -> Result<StreamState, NatsError> {
        let info = self.info(name, json!({"subjects_filter": subjects})).await?;
        let Info { config, created, state } =
            info.ok_or_else(|| self.error(Problem::NoStream(name.into())))?;
        Ok(StreamState {
            created: created.as_nanosecond() as Nanos,
            first: state.first_seq,
            last: state.last_seq,
            messages: state.messages,
            subjects: state.subjects.unwrap_or_default(),
            captured: subjects_in(&config),
        })
    }

    async fn info(&self, name: &str, options: Value) -> Result<Option<Info>, NatsError> {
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
        struct Reply {
            message: RawMessage,
        }
        let which = match lookup {
            Lookup::At(0) => return Ok(None),
            Lookup::At(seq) => json!({"seq": seq}),
            Lookup::From(seq, subject) => json!({"seq": seq.max(1), "next_by_subj": subject}),
            Lookup::Last(subject) => json!({"last_by_subj": subject}),
        };
        let reply: Reply = match self.request(format!("STREAM.MSG.GET.{stream}"), &which).await {
            Err(error) if error.is(ErrorCode::NO_MESSAGE_FOUND) => return Ok(None),
            reply => reply?,
        };
        let StreamMessage { subject, sequence, headers, payload, time } =
            reply.message.try_into().map_err(|cause| self.failed("read a message", cause))?;
        let time = time.unix_timestamp_nanos() as Nanos;
        Ok(Some(StoredMessage { subject, sequence, time, headers: Some(headers), payload }))
    }
}

impl StreamSpec {
    fn applied_to(&self, mut config: Map<String, Value>) -> Map<String, Value> {
        let mut subjects = subjects_in(&config);
        if !subjects.iter().any(|subject| covers(subject, &self.subject)) {
            // The subjects of one stream may not overlap.
            subjects.retain(|subject| !covers(&self.subject, subject));
            subjects.push(self.subject.clone());
        }
        config.insert("name".into(), self.name.clone().into());
        config.insert("subjects".into(), subjects.into());
        let max_bytes = self.max_bytes.map(|bytes| if bytes > 0 { bytes } else { -1 });
        config.extend(max_bytes.map(|bytes| ("max_bytes".into(), bytes.into())));
        config.extend(self.replicas.map(|replicas| ("num_replicas".into(), replicas.into())));
        config
    }
}

fn subjects_in(config: &Map<String, Value>) -> Vec<String> {
    let listed = config.get("subjects").and_then(Value::as_array).into_iter().flatten();
    listed.filter_map(Value::as_str).map(String::from).collect()
}

/// Whether every subject that `inner` matches is matched by `outer`.
fn covers(outer: &str, inner: &str) -> bool {
    let (mut outer, mut inner) = (outer.split('.'), inner.split('.'));
    loop {
        match (outer.next(), inner.next()) {
            (None, None) | (Some(">"), Some(_)) => return true,
            (Some("*"), Some(token)) if token != ">" => {}
            (Some(one), Some(other)) if one == other => {}
            _ => return false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn updated(subjects: &[&str]) -> Value {
        let (name, subject) = ("s".into(), "a.b.live.*".into());
        let existing = json!({"name": "s", "subjects": subjects, "max_bytes": 9, "future": true});
        let spec = StreamSpec { name, subject, max_bytes: None, replicas: None };
        spec.applied_to(existing.as_object().unwrap().clone()).into()
    }

    #[test]
    fn a_subject_is_added_only_where_none_covers_it() {
        assert_eq!(updated(&["a.>"])["subjects"], json!(["a.>"]));
        assert_eq!(updated(&["a.*.live.*"])["subjects"], json!(["a.*.live.*"]));
        assert_eq!(
            updated(&["a.b.live.ch01", "a.b.live", "c.>"]),
            json!({"name": "s", "subjects": ["a.b.live", "c.>", "a.b.live.*"],
                   "max_bytes": 9, "future": true})
        );
    }
}
