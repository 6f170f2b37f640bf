//! Asking one box, or all of them, for their status.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join_all;
use tokio::time::{Instant, timeout, timeout_at};

use super::question::{Question, StatusAnswer, Unanswered};
use crate::model::{Config, Overrides};
use crate::nats::{Connection, NatsError, Problem, Subjects, token};
use crate::status::{BoxName, BoxState, BoxStatus, MaxAges};

/// With the time to list the bucket, it keeps the whole under five seconds.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);
const BUCKET_TIMEOUT: Duration = Duration::from_millis(1500);

const NAME_IS_TAKEN: &str = "another `avdaq serve` answers under these names; give each its own";

/// Boxes by their export subjects.
type Boxes = BTreeMap<String, BoxStatus>;

pub struct FleetQuery<'a> {
    pub connection: &'a Connection,
    pub max_ages: MaxAges,
}

impl FleetQuery<'_> {
    /// The status of the box that `config` names.
    pub async fn one(&self, config: &Config) -> BoxStatus {
        let (question, subjects) = (Question::status(self.max_ages), Subjects::of(config));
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
        let (mut boxes, keyed) =
            tokio::join!(self.roll_call(&subjects), self.keyed(bucket, wanted));
        let (keyed, failure) = match keyed {
            Ok(keyed) => (keyed, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        for (known, status) in keyed {
            known.remark_on(boxes.entry(known.subject()).or_insert(status));
        }
        boxes.retain(|subject, _| has_names(subject, wanted));
        (boxes.into_values().collect(), failure)
    }

    async fn roll_call(&self, subjects: &Subjects) -> Boxes {
        let deadline = Instant::now() + ANSWER_TIMEOUT;
        let mut boxes = Boxes::new();
        let question = Question::status(self.max_ages);
        let Some(mut replies) = question.send(self.connection, &subjects.roll_call()).await else {
            return boxes;
        };
        while let Ok(Some(reply)) = timeout_at(deadline, replies.next()).await
            && reply.status.is_none()
        {
            if let Ok(StatusAnswer { subject, status }) = serde_json::from_slice(&reply.payload) {
                let is_taken = |first: &mut BoxStatus| first.add_problem(NAME_IS_TAKEN);
                boxes.entry(subject).and_modify(is_taken).or_insert(status);
            }
        }
        boxes
    }

    /// These are asked one by one too, since an old box does not hear the roll call.
    async fn keyed(
        &self,
        bucket: &str,
        wanted: &Overrides,
    ) -> Result<Vec<(KeyedBox, BoxStatus)>, NatsError> {
        let listed = timeout(BUCKET_TIMEOUT, self.connection.configs_in(bucket)).await;
        let keys = listed.map_err(|_| self.connection.error(Problem::TimedOut))??;
        let known = keys.into_iter().filter_map(|(key, config)| KeyedBox::of(key, config, wanted));
        let known: Vec<_> = known.filter(|known| has_names(&known.subject(), wanted)).collect();
        let statuses = join_all(known.iter().map(|known| self.one(&known.config))).await;
        Ok(known.into_iter().zip(statuses).collect())
    }
}

/// A box that has a key in the config bucket.
struct KeyedBox {
    key: String,
    config: Config,
    is_document_usable: bool,
}

impl KeyedBox {
    fn of(key: String, document: Option<Config>, wanted: &Overrides) -> Option<Self> {
        let is_document_usable = document.is_some();
        let config = document.or_else(|| named_by(&key, wanted))?;
        Some(Self { key, config, is_document_usable })
    }

    fn subject(&self) -> String {
        Subjects::of(&self.config).export_request().to_owned()
    }

    fn remark_on(&self, status: &mut BoxStatus) {
        let key = &self.key;
        if status.state == BoxState::Silent {
            status.add_problem(format!("if it has been taken away, delete its key {key}"));
        }
        if !self.is_document_usable {
            status.add_problem(format!("the document under {key} is no config that can be used"));
        }
    }
}

fn unanswered(config: &Config, cause: &Unanswered) -> BoxStatus {
    let state = match cause {
        Unanswered::Silent => BoxState::Silent,
        Unanswered::TooOld => BoxState::Attention,
    };
    let name = BoxName::of(&config.identity).on_nats(config);
    BoxStatus { name, state, problems: vec![cause.to_string()], ..BoxStatus::default() }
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
