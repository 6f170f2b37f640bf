//! From the names of sensors to the channels that they were wired to.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Archive, Selection};
use crate::durable::IoError;
use crate::model::{Asset, Channel, ChannelId, Channels, Rfc3339, TimeRange};

#[derive(Debug, thiserror::Error)]
pub enum NameError {
    #[error(transparent)]
    Disk(#[from] IoError),
    /// The name is unknown, or would select another sensor's samples too.
    #[error("{0}")]
    Unclear(String),
}

/// What a list with names in it stands for.
#[derive(Debug, Serialize, Deserialize)]
pub struct NamedChannels {
    /// The asset that has those names.
    pub asset: Option<Asset>,
    pub channels: BTreeSet<Channel>,
}

/// For each channel, the times at which it had each name.
type NameHistory = BTreeMap<ChannelId, BTreeMap<String, TimeRange>>;

impl NamedChannels {
    /// `list` is one name, or names and numbers with commas between. Letter case does not matter.
    pub fn find(
        archive: &Archive,
        list: &str,
        asset: Option<Asset>,
        range: TimeRange,
    ) -> Result<NamedChannels, NameError> {
        let history = archive.name_history(asset, range)?;
        let is_one_name = !holders(&history, list).is_empty();
        let items: Vec<_> = if is_one_name { vec![list] } else { list.split(',').collect() };
        let mut found = NamedChannels { asset, channels: BTreeSet::new() };
        for item in items.into_iter().filter(|item| !item.trim().is_empty()) {
            if let Ok(Channels(numbered)) = item.parse() {
                found.channels.extend(numbered);
                continue;
            }
            for id in sole_holders(&history, item).map_err(NameError::Unclear)? {
                if *found.asset.get_or_insert(id.asset) != id.asset {
                    let cause = format!("{list:?} names channels of several assets; choose one");
                    return Err(NameError::Unclear(cause));
                }
                found.channels.insert(id.channel);
            }
        }
        Ok(found)
    }
}

impl Archive {
    /// A channel with no samples in `range` has the name of its latest part.
    fn name_history(&self, asset: Option<Asset>, range: TimeRange) -> Result<NameHistory, IoError> {
        let mut history = NameHistory::new();
        let selection = Selection { asset, channels: None, range };
        for folder in self.folders_to_read(&selection)? {
            for part in folder.parts().into_iter().flatten() {
                let Some(span) = part.span.filter(|span| span.overlaps(range)) else { continue };
                let names = history.entry(folder.channel).or_default();
                if let Some(name) = &part.sensor.name {
                    let times = names.entry(name.clone()).or_insert(span);
                    *times = times.union(span);
                }
            }
        }
        for folder in self.folders_to_read(&Selection { asset, ..Selection::ALL })?.iter().rev() {
            if history.contains_key(&folder.channel) {
                continue;
            }
            let parts = folder.parts().into_iter().flatten();
            let latest =
                parts.filter_map(|part| Some((part.span?, part))).max_by_key(|(span, _)| span.end);
            if let Some((span, part)) = latest {
                let name = part.sensor.name.clone().map(|name| (name, span));
                history.insert(folder.channel, name.into_iter().collect());
            }
        }
        Ok(history)
    }
}

fn is_same(name: &str, typed: &str) -> bool {
    name.to_lowercase() == typed.trim().to_lowercase()
}

fn holders(history: &NameHistory, typed: &str) -> Vec<ChannelId> {
    let named = history.iter().filter(|(_, names)| names.keys().any(|name| is_same(name, typed)));
    named.map(|(&id, _)| id).collect()
}

/// The channels with that name, provided that none of them has had another.
fn sole_holders(history: &NameHistory, typed: &str) -> Result<Vec<ChannelId>, String> {
    let holders = holders(history, typed);
    if holders.is_empty() {
        let known: BTreeSet<_> = history.values().flat_map(BTreeMap::keys).take(20).collect();
        return Err(format!(
            "{typed:?} is neither a channel from 0 to 255 nor the name of one in that range; the \
             names there are {:?}",
            Vec::from_iter(known)
        ));
    }
    for id in &holders {
        if let Some((other, times)) = history[id].iter().find(|(name, _)| !is_same(name, typed)) {
            let (first, last) = (Rfc3339(times.start), Rfc3339(times.end - 1));
            return Err(format!(
                "{id} was not {typed:?} but {other:?} from {first} to {last}; leave out those \
                 times, or select it by number"
            ));
        }
    }
    Ok(holders)
}
