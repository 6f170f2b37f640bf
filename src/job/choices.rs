//! Which filters were chosen for each channel, in words.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use jiff::tz::TimeZone;

use super::notice::{Notice, NoticeKind, Severity};
use crate::model::{Channel, ChannelId, Filters, Nanos, Rfc3339, counted};

/// So many choices are spelled out, and so many are told apart.
const MOST_NAMED: usize = 3;
const MOST_KEPT: usize = 100;
const NONE: &str = "no filters";

/// Choices whose frequencies are a hair apart count as one.
#[derive(Default)]
pub struct ChoiceLog {
    uses: Vec<Use>,
}

struct Use {
    filters: Arc<Filters>,
    first: Nanos,
    rows: usize,
}

impl ChoiceLog {
    /// Counts so many `rows` from `first` on. Returns whether their filters are new.
    pub fn count(&mut self, filters: &Arc<Filters>, first: Nanos, rows: usize) -> bool {
        if let Some(known) = self.uses.iter_mut().find(|it| it.filters.is_like(filters)) {
            known.rows += rows;
            return false;
        }
        let has_room = self.uses.len() < MOST_KEPT;
        self.uses.extend(has_room.then(|| Use { filters: Arc::clone(filters), first, rows }));
        has_room
    }

    /// The flags that most rows had, and then the others. There is no text if no row had any.
    pub fn in_words(&self, zone: &TimeZone) -> Option<String> {
        self.uses.iter().find(|it| !it.filters.is_empty())?;
        let mut uses = Vec::from_iter(&self.uses);
        uses.sort_by_key(|it| Reverse(it.rows));
        let flags = |it: &Use| match it.filters.is_empty() {
            true => NONE.to_owned(),
            false => it.filters.to_string(),
        };
        let mut text = flags(uses[0]);
        for other in uses.iter().take(MOST_NAMED).skip(1) {
            let first = Rfc3339(other.first).in_zone(zone);
            text += &format!("; at times {} (first at {first})", flags(other));
        }
        if let more @ 1.. = uses.len().saturating_sub(MOST_NAMED) {
            let bound = if uses.len() == MOST_KEPT { "at least " } else { "" };
            text += &format!("; and {bound}{}", counted(more as u64, "rarer choice"));
        }
        Some(text)
    }

    pub fn notice(&self, id: ChannelId, zone: &TimeZone) -> Option<Notice> {
        let message = format!("{id}: chose {}", self.in_words(zone)?);
        Some(Notice::new(Severity::Info, NoticeKind::FiltersChosen, message).about(id.channel))
    }
}

/// The logs of a job's channels. Clones share them.
#[derive(Clone, Default)]
pub struct Choices(Arc<Mutex<BTreeMap<ChannelId, ChoiceLog>>>);

impl Choices {
    fn logs(&self) -> MutexGuard<'_, BTreeMap<ChannelId, ChoiceLog>> {
        self.0.lock().expect("no holder of this lock can panic")
    }

    pub fn update<T>(&self, channel: ChannelId, change: impl FnOnce(&mut ChoiceLog) -> T) -> T {
        change(self.logs().entry(channel).or_default())
    }

    pub fn notices(&self, zone: &TimeZone) -> Vec<Notice> {
        self.logs().iter().filter_map(|(&id, log)| log.notice(id, zone)).collect()
    }

    /// For each channel that got any filters. If its assets differ, the text names each.
    pub fn in_words(&self, zone: &TimeZone) -> BTreeMap<Channel, String> {
        let mut by_channel = BTreeMap::<_, Vec<_>>::new();
        for (&id, log) in self.logs().iter() {
            by_channel.entry(id.channel).or_default().push((id, log.in_words(zone)));
        }
        let named = |(id, words): &(ChannelId, Option<String>)| {
            format!("{id}: {}", words.as_deref().unwrap_or(NONE))
        };
        let text =
            |assets: Vec<(_, Option<String>)>| match assets.iter().all(|it| it.1 == assets[0].1) {
                true => assets[0].1.clone(),
                false => Some(Vec::from_iter(assets.iter().map(named)).join(". ")),
            };
        by_channel
            .into_iter()
            .filter_map(|(channel, assets)| Some((channel, text(assets)?)))
            .collect()
    }
}
