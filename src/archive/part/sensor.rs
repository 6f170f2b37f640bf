//! The metadata with which a part says what it is, wherever it is copied to.

use serde::Serialize;

use crate::model::{ChannelId, Sensor};

pub const SENSOR_KEY: &str = "avdaq.sensor";

pub fn sensor_entry(channel: ChannelId, sensor: &Sensor) -> (String, Option<String>) {
    #[derive(Serialize)]
    struct StoredSensor<'a> {
        #[serde(flatten)]
        channel: ChannelId,
        #[serde(flatten)]
        sensor: &'a Sensor,
    }
    (SENSOR_KEY.to_owned(), serde_json::to_string(&StoredSensor { channel, sensor }).ok())
}
