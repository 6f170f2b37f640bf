//! Asking one box, or all of them, for their status.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join_all;
use tokio::time::{Instant, timeout, timeout_at};

use super::question::{Question, StatusAnswer, Unanswered};
use crate::model::{Config, Overrides};
use crate::nats::{Connection, NatsError, Problem, Subjects, token};
use crate::status::{BoxName, BoxState, BoxStatus};

/// With the time to list the bucket, it keeps the whole under five seconds.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);
const BUCKET_TIMEOUT: Duration = Duration::from_millis(1500);

/// Boxes by their export subjects.
type Boxes = BTreeMap<String, BoxStatus>;

pub struct FleetQuery<'a> {
    pub connection: &'a Connection,
    pub max_age: Duration,
}

impl FleetQuery<'_> {
    /// The status of the box that `config` names.
    pub async fn one(&self, config: &Config) -> BoxStatus {
        let (question, subjects) = (Question::status(self.max_age), Subjects::of(config));
        match question.ask(self.connection, subjects.export_request(), ANSWER_TIMEOUT).await {
            Ok(StatusAnswer { status, .. }) => status,
            Err(cause) => unanswered(config, &cause),
        }
    }

    /// Every box that answers or has a key in `bucket`, and that has the names in `wanted`. With
    /// them comes the reason, if the bucket could not be listed.
    pub async fn all(
        &self,
        bucket: &str,
        wanted: &Overrides,
    ) -> (Vec<BoxStatus>, Option<NatsError>) {
        let subjects = Subjects::of(&wanted.apply(Config::default()));
        let (answered, keyed) = tokio::join!(self.roll_call(&subjects), self.keyed(bucket, wanted));
        let (mut boxes, failure) = match keyed {
            Ok(boxes) => (boxes, None),
            Err(error) => (Boxes::new(), Some(error)),
        };
        boxes.extend(answered);
        boxes.retain(|subject, _| has_names(subject, wanted));
        (boxes.into_values().collect(), failure)
    }

    async fn roll_call(&self, subjects: &Subjects) -> Boxes {
        let deadline = Instant::now() + ANSWER_TIMEOUT;
        let mut boxes = Boxes::new();
        let question = Question::status(self.max_age);
        let Some(mut replies) = question.send(self.connection, &subjects.roll_call()).await else {
            return boxes;
        };
        while let Ok(Some(reply)) = timeout_at(deadline, replies.next()).await
            && reply.status.is_none()
        {
            if let Ok(StatusAnswer { subject, status }) = serde_json::from_slice(&reply.payload) {
                boxes.insert(subject, status);
            }
        }
        boxes
    }

    /// These are asked one by one too, since an old box does not hear the roll call.
    async fn keyed(&self, bucket: &str, wanted: &Overrides) -> Result<Boxes, NatsError> {
        let listed = timeout(BUCKET_TIMEOUT, self.connection.configs_in(bucket)).await;
        let keys = listed.map_err(|_| self.connection.error(Problem::TimedOut))??;
        let configs =
            keys.into_iter().filter_map(|(key, config)| config.or_else(|| named_by(&key, wanted)));
        let configs: BTreeMap<_, _> = configs
            .map(|config| (Subjects::of(&config).export_request().to_owned(), config))
            .filter(|(subject, _)| has_names(subject, wanted))
            .collect();
        let statuses = join_all(configs.values().map(|config| self.one(config))).await;
        Ok(configs.into_keys().zip(statuses).collect())
    }
}

fn unanswered(config: &Config, cause: &Unanswered) -> BoxStatus {
    let state = match cause {
        Unanswered::Silent => BoxState::Silent,
        Unanswered::TooOld => BoxState::Attention,
    };
    let (name, problems) = (BoxName::of(&config.identity), vec![cause.to_string()]);
    BoxStatus { name, state, problems, ..BoxStatus::default() }
}

/// For a document that does not parse. A box must not drop off the list for that.
fn named_by(key: &str, wanted: &Overrides) -> Option<Config> {
    let [site, box_id, source, "config"] = key.split('.').collect::<Vec<_>>()[..] else {
        return None;
    };
    let [site, box_id, source] = [site, box_id, source].map(|name| Some(name.to_owned()));
    Some(Overrides { site, box_id, source, ..wanted.clone() }.apply(Config::default()))
}

fn has_names(subject: &str, wanted: &Overrides) -> bool {
    let names = [&wanted.subject_root, &wanted.site, &wanted.box_id, &wanted.source];
    let mut pairs = subject.split('.').zip(names);
    pairs.all(|(own, wanted)| wanted.as_deref().is_none_or(|wanted| token(wanted) == own))
}
