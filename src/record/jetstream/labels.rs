//! Which asset, window and calibration a message belongs to: what its header says, or else the
//! config that was in force when it was stored.

use std::sync::Arc;

use async_nats::{HeaderMap, HeaderValue};
use foldhash::HashMap;

use super::source::{BlockingConnection, SourceSubjects};
use crate::model::{Asset, Channel, Config, Label, Nanos, Overrides, ParseError, Rfc3339};
use crate::nats::{
    ConfigKey, ConfigOrigin, History, LABEL_HEADER, Lookup, NatsError, decode_label,
};

pub(super) struct Labels {
    overrides: Overrides,
    /// Each config with the time when it came into force, oldest first. Never empty.
    revisions: Vec<(Nanos, Config)>,
    /// The key that is followed, and what was last read from it.
    followed: Option<(ConfigKey, History)>,
    warned_of_guess: bool,
    /// Each channel's last header, which spares parsing the next.
    parsed: HashMap<Channel, (HeaderValue, Label)>,
}

impl Labels {
    pub fn fixed(config: Config, overrides: &Overrides) -> Self {
        Self {
            revisions: vec![(Nanos::MIN, overrides.apply(config))],
            overrides: overrides.clone(),
            followed: None,
            warned_of_guess: false,
            parsed: HashMap::default(),
        }
    }

    pub fn load(
        link: &BlockingConnection,
        origin: &ConfigOrigin,
        overrides: &Overrides,
    ) -> Result<Self, NatsError> {
        match origin {
            ConfigOrigin::Fixed(config) => Ok(Self::fixed(Config::clone(config), overrides)),
            ConfigOrigin::Key(key) => {
                let mut labels =
                    Self { revisions: Vec::new(), ..Self::fixed(Config::default(), overrides) };
                let history = link.wait(key.history(&link.connection))?;
                labels.learn(key.clone(), history);
                Ok(labels)
            }
        }
    }

    /// Catches up with the key. Called after messages have come and before they are labelled, it
    /// misses no revision that they were stored under.
    pub fn refresh(&mut self, link: &BlockingConnection) -> Result<(), NatsError> {
        let Some((key, history)) = &self.followed else { return Ok(()) };
        let newest = link.connection.message(&history.stream, Lookup::Last(&history.subject));
        let newer = link.wait(newest).and_then(|newest| match newest {
            Some(newest) if newest.time != history.changed => {
                link.wait(key.history(&link.connection)).map(Some)
            }
            _ => Ok(None),
        });
        match newer {
            Ok(Some(history)) => self.learn(key.clone(), history),
            // A key or a bucket that was deleted leaves the last good document in force.
            Err(error) if !error.is_absence() => return Err(error),
            _ => {}
        }
        Ok(())
    }

    /// Revisions that have since dropped out of the bucket's history are kept.
    fn learn(&mut self, key: ConfigKey, history: History) {
        history.log_warning();
        for revision in &history.revisions {
            if self.revisions.iter().all(|&(time, _)| time != revision.time) {
                let earlier = self.revisions.last().map(|(_, config)| config);
                let config = revision.config.clone().keeping(earlier);
                self.revisions.push((revision.time, self.overrides.apply(config)));
            }
        }
        self.followed = Some((key, history));
    }

    pub fn config(&self) -> &Config {
        &self.revisions.last().expect("there is always a revision").1
    }

    pub fn source(&self) -> SourceSubjects {
        SourceSubjects::new(self.config(), &self.overrides)
    }

    /// What the source was called under earlier revisions. Messages may still wait there.
    pub fn former_sources(&self) -> Vec<SourceSubjects> {
        let mut sources = vec![self.source()];
        for (_, config) in &self.revisions {
            let source = SourceSubjects::new(config, &self.overrides);
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        sources.split_off(1)
    }

    pub fn assets(&self) -> Vec<Asset> {
        let mut assets: Vec<_> = self.revisions.iter().map(|(_, config)| config.asset).collect();
        assets.dedup();
        assets
    }

    /// A header that is of no use is handed back, beside the label from the config.
    pub fn label(
        &mut self,
        channel: Channel,
        headers: Option<&HeaderMap>,
        stored: Nanos,
    ) -> (Label, Option<ParseError>) {
        let header = headers.and_then(|headers| headers.get(LABEL_HEADER));
        match header.map(|header| self.parse(header, channel)) {
            Some(Ok(label)) => (label, None),
            Some(Err(cause)) => (self.in_force(stored).label(channel), Some(cause)),
            None => {
                // avena-rs sends no header, and sets up its inputs whatever `channels` says.
                let mut label = self.in_force(stored).label(channel);
                let sensor = Arc::make_mut(&mut label.sensor);
                (sensor.range, sensor.differential) = (None, false);
                (label, None)
            }
        }
    }

    fn parse(&mut self, header: &HeaderValue, channel: Channel) -> Result<Label, ParseError> {
        if let Some((_, label)) = self.parsed.get(&channel).filter(|known| known.0 == *header) {
            return Ok(label.clone());
        }
        let label = decode_label(header, channel)?;
        self.parsed.insert(channel, (header.clone(), label.clone()));
        Ok(label)
    }

    fn in_force(&mut self, stored: Nanos) -> &Config {
        let known = self.revisions.iter().rposition(|&(time, _)| time <= stored);
        if known.is_none()
            && !self.warned_of_guess
            && let Some((key, _)) = &self.followed
        {
            self.warned_of_guess = true;
            tracing::warn!(
                "the history of {key} no longer tells which revision was in force for messages \
                 from before {}; using its oldest, so check their calibration",
                Rfc3339(self.revisions[0].0)
            );
        }
        &self.revisions[known.unwrap_or(0)].1
    }
}

#[test]
fn a_message_from_avena_rs_gets_the_name_but_not_the_wiring() {
    let json = r#"{"sensor_settings":
        {"channels": {"8": {"name": "SG-1", "range": 1, "differential": true}}}}"#;
    let mut labels = Labels::fixed(Config::parse(json.as_bytes()).unwrap(), &Overrides::default());
    let sensor = labels.label(Channel(8), None, 0).0.sensor;
    assert_eq!((sensor.name.as_deref(), sensor.range), (Some("SG-1"), None));
    assert!(!sensor.differential);
}
