//! A stream's settings: reading them, and making sure of those that a publisher needs.

use async_nats::jetstream::ErrorCode;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::stream::{Info, covers};
use super::{Connection, NatsError, Problem};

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

/// They stay JSON, so that settings which async-nats does not know survive an update.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StreamSettings(Map<String, Value>);

impl Default for StreamSettings {
    fn default() -> Self {
        let settings = [("storage", "file"), ("retention", "limits"), ("discard", "old")];
        Self(settings.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

impl StreamSettings {
    pub fn max_message_bytes(&self) -> Option<usize> {
        let bytes = self.0.get("max_msg_size")?.as_u64()?;
        bytes.try_into().ok().filter(|&bytes| bytes > 0)
    }

    pub fn is_sealed(&self) -> bool {
        self.0.get("sealed") == Some(&Value::Bool(true))
    }

    pub(super) fn subjects(&self) -> Vec<String> {
        let listed = self.0.get("subjects").and_then(Value::as_array).into_iter().flatten();
        listed.filter_map(Value::as_str).map(String::from).collect()
    }

    fn captures(&self, subject: &str) -> bool {
        self.subjects().iter().any(|captured| covers(captured, subject))
    }
}

impl StreamSpec {
    fn applied_to(&self, settings: StreamSettings) -> StreamSettings {
        let mut subjects = settings.subjects();
        if !settings.captures(&self.subject) {
            // The subjects of one stream may not overlap.
            subjects.retain(|subject| !covers(&self.subject, subject));
            subjects.push(self.subject.clone());
        }
        let StreamSettings(mut config) = settings;
        config.insert("name".into(), self.name.clone().into());
        config.insert("subjects".into(), subjects.into());
        let max_bytes = self.max_bytes.map(|bytes| if bytes > 0 { bytes } else { -1 });
        config.extend(max_bytes.map(|bytes| ("max_bytes".into(), bytes.into())));
        config.extend(self.replicas.map(|replicas| ("num_replicas".into(), replicas.into())));
        StreamSettings(config)
    }
}

impl Connection {
    /// `None` if there is no such stream.
    pub async fn stream_settings(&self, name: &str) -> Result<Option<StreamSettings>, NatsError> {
        Ok(self.info(name, json!({})).await?.map(|info| info.config))
    }

    /// Creates the stream, or changes what differs. An update that changes nothing would still
    /// move the creation time on older servers, which voids every checkpoint.
    ///
    /// A stream that the server failed to load looks like one that was deleted. So it is created
    /// with the settings that it was `last_seen` with, which fails for as long as loading would.
    pub async fn ensure_stream(
        &self,
        spec: &StreamSpec,
        last_seen: Option<&StreamSettings>,
    ) -> Result<StreamSettings, NatsError> {
        // Sources that share a stream may all start now. An update has no compare-and-swap, and
        // may undo another's, so each is checked.
        for _ in 0..5 {
            let changed = match self.stream_settings(&spec.name).await? {
                Some(found) if spec.applied_to(found.clone()) == found => return Ok(found),
                Some(found) => self.update(spec, found).await,
                None => self.create(spec, last_seen).await,
            };
            match changed {
                Err(error) if error.is(ErrorCode::STREAM_SUBJECT_OVERLAP) => {
                    return Err(self.name_overlap(spec).await.unwrap_or(error));
                }
                changed => changed?,
            }
        }
        Err(self.failed(&format!("set up the stream {}", spec.name), "its settings keep changing"))
    }

    async fn update(&self, spec: &StreamSpec, found: StreamSettings) -> Result<(), NatsError> {
        let (name, wanted) = (&spec.name, spec.applied_to(found));
        self.request::<IgnoredAny>(format!("STREAM.UPDATE.{name}"), &wanted).await?;
        tracing::info!("{}: updated the stream {name} for {}", self.server(), spec.subject);
        Ok(())
    }

    async fn create(
        &self,
        spec: &StreamSpec,
        last_seen: Option<&StreamSettings>,
    ) -> Result<(), NatsError> {
        let StreamSpec { name, subject, .. } = spec;
        let mut settings = spec.applied_to(last_seen.cloned().unwrap_or_default());
        let created = match self.create_stream(name, &settings).await {
            // Its other subjects have gone to another stream since.
            Err(error) if error.is(ErrorCode::STREAM_SUBJECT_OVERLAP) && last_seen.is_some() => {
                settings.0.insert("subjects".into(), json!([subject]));
                self.create_stream(name, &settings).await?
            }
            created => created?,
        };
        if created {
            let how = if last_seen.is_some() { ", with the settings that it had" } else { "" };
            tracing::info!("{}: created the stream {name} for {subject}{how}", self.server());
        }
        Ok(())
    }

    /// `false` if someone else has just created it.
    pub(super) async fn create_stream(
        &self,
        name: &str,
        settings: &impl Serialize,
    ) -> Result<bool, NatsError> {
        let created: Info = match self.request(format!("STREAM.CREATE.{name}"), settings).await {
            Err(error) if error.is(ErrorCode::STREAM_NAME_EXIST) => return Ok(false),
            created => created?,
        };
        if created.state.messages > 0 {
            tracing::warn!(
                "{}: the new stream {name} has messages already. If the server's log says that it \
                 failed to load the stream, check max_file_store and the stream's settings",
                self.server()
            );
        }
        Ok(true)
    }

    /// The stream that every message on `subject` goes into, if there is one.
    pub async fn stream_capturing(&self, subject: &str) -> Result<Option<String>, NatsError> {
        let Some(name) = self.streams_overlapping(subject).await?.pop() else { return Ok(None) };
        let settings = self.stream_settings(&name).await?;
        Ok(settings.is_some_and(|settings| settings.captures(subject)).then_some(name))
    }

    async fn streams_overlapping(&self, subject: &str) -> Result<Vec<String>, NatsError> {
        #[derive(Deserialize)]
        struct Reply {
            streams: Option<Vec<String>>,
        }
        let reply: Reply =
            self.request("STREAM.NAMES".into(), &json!({"subject": subject})).await?;
        Ok(reply.streams.unwrap_or_default())
    }

    /// The server's own error does not say which stream is in the way.
    async fn name_overlap(&self, spec: &StreamSpec) -> Option<NatsError> {
        let mut others = self.streams_overlapping(&spec.subject).await.ok()?;
        others.retain(|other| *other != spec.name);
        if others.is_empty() {
            return None;
        }
        let (stream, subject) = (spec.name.clone(), spec.subject.clone());
        Some(self.error(Problem::Overlap { stream, subject, others: others.join(" and ") }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn updated(subjects: &[&str]) -> Value {
        let (name, subject) = ("s".into(), "a.b.live.*".into());
        let existing = json!({"name": "s", "subjects": subjects, "max_bytes": 9, "future": true});
        let spec = StreamSpec { name, subject, max_bytes: None, replicas: None };
        spec.applied_to(serde_json::from_value(existing).unwrap()).0.into()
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
