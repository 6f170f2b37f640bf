//! Questions with a short answer. They go to a box's export subject, so they need no further
//! permission, and a box that is too old for them shows that it is alive by refusing.

use std::time::Duration;

use async_nats::Subscriber;
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::protocol;
use crate::archive::NamedChannels;
use crate::model::{Asset, Nanos, TimeRange, explain};
use crate::nats::{Connection, Subjects};
use crate::status::{BoxStatus, MaxAges, StatusJob};

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "avdaq_question_v1", rename_all = "lowercase")]
pub(super) enum Question {
    /// Gets a [`StatusAnswer`].
    /// avdaq 0.3.0 states no `max_sync_age_ms`.
    Status { max_age_ms: u64, max_sync_age_ms: Option<u64> },
    /// Gets a [`NamesAnswer`].
    Names { list: String, asset: Option<Asset>, start: Nanos, before: Nanos },
}

#[derive(Serialize, Deserialize)]
pub(super) struct StatusAnswer {
    /// The box's export subject, which tells it from every other.
    pub subject: String,
    pub status: BoxStatus,
}

pub(super) type NamesAnswer = Result<NamedChannels, String>;

#[derive(Debug, thiserror::Error)]
pub(super) enum Unanswered {
    #[error("it does not answer")]
    Silent,
    #[error(
        "it answers exports, but runs avena-rs or an avdaq before 0.2.0, which can tell no more"
    )]
    TooOld,
}

impl Question {
    pub fn status(max_ages: MaxAges) -> Self {
        let millis = |age: Duration| age.as_millis().try_into().unwrap_or(u64::MAX);
        Self::Status {
            max_age_ms: millis(max_ages.sample),
            max_sync_age_ms: Some(millis(max_ages.sync)),
        }
    }

    pub async fn ask<T: DeserializeOwned>(
        &self,
        connection: &Connection,
        subject: &str,
        timeout: Duration,
    ) -> Result<T, Unanswered> {
        let first_answer = async {
            let mut replies = self.send(connection, subject).await?;
            while let Some(reply) = replies.next().await.filter(|reply| reply.status.is_none()) {
                if protocol::kind_of(&reply).is_some() {
                    return Some(Err(Unanswered::TooOld));
                }
                // A stream that captures the subject replies too.
                if let Ok(answer) = serde_json::from_slice(&reply.payload) {
                    return Some(Ok(answer));
                }
            }
            None
        };
        let answer = tokio::time::timeout(timeout, first_answer).await;
        answer.ok().flatten().unwrap_or(Err(Unanswered::Silent))
    }

    /// Returns the replies, unless the connection has been closed.
    pub async fn send(&self, connection: &Connection, subject: &str) -> Option<Subscriber> {
        let (client, inbox) = (&connection.client, connection.client.new_inbox());
        let replies = client.subscribe(inbox.clone()).await.ok()?;
        let body = serde_json::to_vec(self).expect("a question is plain data");
        client.publish_with_reply(subject.to_owned(), inbox, body.into()).await.ok()?;
        Some(replies)
    }

    /// It reads the disk.
    pub fn answer(self, job: &StatusJob) -> Vec<u8> {
        let json = match self {
            Self::Status { max_age_ms, max_sync_age_ms } => {
                let sync = max_sync_age_ms.map_or(Duration::from_hours(24), Duration::from_millis);
                let max_ages = MaxAges { sample: Duration::from_millis(max_age_ms), sync };
                let (config, mut status) = (job.config(), job.run(max_ages));
                status.name = status.name.on_nats(&config);
                let subject = Subjects::of(&config).export_request().to_owned();
                serde_json::to_vec(&StatusAnswer { subject, status })
            }
            Self::Names { list, asset, start, before } => {
                let range = TimeRange { start: start.max(0), end: before };
                let found = NamedChannels::find(&job.archive, &list, asset, range);
                serde_json::to_vec::<NamesAnswer>(&found.map_err(|error| explain(&error)))
            }
        };
        json.expect("an answer is plain data")
    }
}
