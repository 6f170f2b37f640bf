//! Which config document to go back to if the device refuses the one in force.

use std::time::{Duration, Instant};

use crate::model::Config;

/// A device that cannot keep up may still deliver its first reads.
const TRIAL: Duration = Duration::from_secs(10);

pub(super) struct Fallback {
    in_force: Config,
    /// When the device first delivered a read under it.
    works_since: Option<Instant>,
    /// The last one before it that worked.
    earlier: Option<Config>,
}

impl Fallback {
    pub fn new(in_force: Config, earlier: Option<Config>) -> Self {
        Self { in_force, works_since: None, earlier }
    }

    pub fn in_force(&self) -> &Config {
        &self.in_force
    }

    pub fn change_to(&mut self, document: &Config) {
        if *document == self.in_force {
            return;
        }
        document.log_kept();
        let replaced = std::mem::replace(&mut self.in_force, document.clone());
        // Of two that the device cannot tell apart, neither is a way out of the other.
        if self.works_since.take().is_some() && !replaced.samples_like(document) {
            self.earlier = Some(replaced);
        }
    }

    /// Notes that the document in force works, and returns it if that is news.
    pub fn note_working(&mut self) -> Option<&Config> {
        let Some(since) = self.works_since else {
            self.works_since = Some(Instant::now());
            return Some(&self.in_force);
        };
        self.earlier.take_if(|_| since.elapsed() > TRIAL);
        None
    }

    /// Gives up the document in force for the earlier one, if that asks something else of the device.
    pub fn go_back(&mut self) -> Option<Config> {
        let earlier =
            self.earlier.take().filter(|earlier| !earlier.samples_like(&self.in_force))?;
        *self = Self::new(earlier.clone(), None);
        Some(earlier)
    }
}
