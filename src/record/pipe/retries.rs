//! The channels whose last attempt failed and will be made again. Each wait is logged once.

use std::collections::BTreeMap;
use std::time::Instant;

use super::input::SharedInput;
use crate::durable::{IoError, Lock};
use crate::model::{ChannelId, explain};

struct FailedAttempt {
    since: Instant,
    error: IoError,
    logged: bool,
}

#[derive(Default)]
pub(super) struct Retries(BTreeMap<ChannelId, FailedAttempt>);

impl Retries {
    /// Notes how an attempt ended. Returns its error if it is not to be retried.
    pub fn note(
        &mut self,
        input: &SharedInput,
        channel: ChannelId,
        attempt: Result<(), IoError>,
    ) -> Result<(), IoError> {
        let earlier = self.0.remove(&channel);
        let Err(error) = attempt else {
            match earlier.filter(|retry| retry.logged) {
                Some(retry) if retry.error.is_busy() => {
                    tracing::info!("{channel}: {} is free again", retry.error.path.display());
                }
                Some(_) => tracing::info!("{channel}: the disk takes writes again"),
                None => {}
            }
            return Ok(());
        };
        let earlier = earlier.filter(|retry| retry.error.is_busy() == error.is_busy());
        let since = earlier.as_ref().map_or_else(Instant::now, |retry| retry.since);
        let was_logged = earlier.is_some_and(|retry| retry.logged);
        let is_brief = error.is_busy() && since.elapsed() < Lock::BRIEF_WAIT;
        if !is_brief && !input.state().should_retry(&error) {
            return Err(error);
        }
        if !is_brief && !was_logged {
            tracing::warn!("{}; holding the samples and trying again", explain(&error));
        }
        self.0.insert(channel, FailedAttempt { since, error, logged: !is_brief });
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn last_error(&self, channel: ChannelId) -> Option<&IoError> {
        self.0.get(&channel).map(|retry| &retry.error)
    }
}
