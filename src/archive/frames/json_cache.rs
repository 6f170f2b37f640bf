//! The JSON in a frame's label, which is the same in frame after frame.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::ChannelId;

/// Each channel's latest value beside its JSON.
#[derive(Default)]
pub(super) struct JsonCache<T>(foldhash::HashMap<ChannelId, (Arc<T>, String)>);

impl<T: Serialize + DeserializeOwned> JsonCache<T> {
    pub fn json(&mut self, channel: ChannelId, value: &Arc<T>) -> &str {
        let json = || serde_json::to_string(value).expect("every key is a string");
        let known = self.0.entry(channel).or_insert_with(|| (Arc::clone(value), json()));
        if !Arc::ptr_eq(&known.0, value) {
            *known = (Arc::clone(value), json());
        }
        &known.1
    }

    pub fn parse(&mut self, channel: ChannelId, json: &str) -> serde_json::Result<Arc<T>> {
        if let Some((value, _)) = self.0.get(&channel).filter(|known| known.1 == json) {
            return Ok(Arc::clone(value));
        }
        let value = serde_json::from_str(json)?;
        self.0.insert(channel, (Arc::clone(&value), json.to_owned()));
        Ok(value)
    }
}
