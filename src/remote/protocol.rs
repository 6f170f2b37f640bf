//! The messages of an export. Both sides ignore fields that they do not know.

use std::collections::BTreeSet;
use std::time::Duration;

use async_nats::{HeaderMap, Message};
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use crate::archive::Selection;
use crate::archive::pruned::PrunedNotice;
use crate::archive::stream_note::WaitingWindow;
use crate::export::Shape;
use crate::model::{Asset, Channel, Nanos, TimeRange, saturating_nanos};

const FRAME_HEADER: &str = "Avena-Export-Frame";
pub(super) const CHUNK: &str = "chunk";
/// An empty frame that only an avdaq gets, and does not acknowledge.
pub(super) const ALIVE: &str = "alive";
/// Counts the chunks from 0, so that a lost one is noticed before its successor is used.
pub(super) const NUMBER_HEADER: &str = "Avdaq-Chunk";
pub(super) const PERMILLE_HEADER: &str = "Avdaq-Permille";
pub(super) const CSV: &str = "text/csv";
pub(super) const PACKED: &str = "application/x-avdaq-blocks-v1";

pub(super) const MAX_UNACKNOWLEDGED: u64 = 8;
pub(super) const ACK_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ExportRequest {
    pub asset: Asset,
    pub channels: BTreeSet<Channel>,
    pub start: Timestamp,
    #[serde(deserialize_with = "end_time")]
    pub end: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub download_name: Option<String>,
    pub ack_subject: Option<String>,
    #[serde(default, skip_serializing)]
    pub filters: Value,
    /// Asks for [`PACKED`] chunks. The version is in the name, so an older box just sends CSV.
    pub avdaq_v1: Option<Packing>,
}

/// What the other fields of an [`ExportRequest`] cannot say.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Packing {
    pub shape: Shape,
    /// What the outline must hold. Each takes some reading before the first sample.
    pub units: bool,
    pub origin: bool,
    pub only_asset: bool,
    pub all_channels: bool,
    pub open_end: bool,
}

impl ExportRequest {
    /// The error is for whoever sent it.
    pub fn parse(body: &[u8]) -> Result<Self, String> {
        let mut request: Self = serde_json::from_slice(body)
            .map_err(|cause| format!("the request does not parse: {cause}"))?;
        for text in [&mut request.format, &mut request.download_name, &mut request.ack_subject] {
            text.take_if(|text| text.trim().is_empty());
        }
        let is_plain_subject = |subject: &String| {
            let is_plain = |token: &str| !["", "*", ">"].contains(&token);
            let is_blank = |c: char| c.is_whitespace() || c.is_control();
            subject.len() <= 1024 && !subject.contains(is_blank) && subject.split('.').all(is_plain)
        };
        let every = request.avdaq_v1.and_then(|packing| packing.shape.every);
        let refusal = if request.channels.is_empty() {
            "channels is empty; name at least one"
        } else if request.end < request.start {
            "end is before start"
        } else if request.format.as_ref().is_some_and(|name| !name.eq_ignore_ascii_case("csv")) {
            "that format is not supported; the only one is csv"
        } else if !request.ack_subject.as_ref().is_none_or(is_plain_subject) {
            "ack_subject is not a subject without wildcards"
        } else if is_switched_on(&request.filters) {
            "filters are not supported; switch them off to get the unfiltered samples"
        } else if every.is_some_and(|every| every <= 0) {
            "a bucket must be longer than zero"
        } else {
            return Ok(request);
        };
        Err(refusal.to_owned())
    }

    /// With no asset if the archive's only one is meant.
    pub fn selection(&self) -> Selection {
        let unless = |said: fn(Packing) -> bool| !self.avdaq_v1.is_some_and(said);
        let last = if unless(|p| p.open_end) { saturating_nanos(self.end) } else { Nanos::MAX };
        Selection {
            asset: unless(|p| p.only_asset).then_some(self.asset),
            channels: unless(|p| p.all_channels).then(|| self.channels.clone()),
            range: TimeRange::inclusive(saturating_nanos(self.start).max(0), last),
        }
    }

    pub fn file_name(&self) -> String {
        self.download_name.clone().unwrap_or_else(|| self.usual_name())
    }

    pub fn usual_name(&self) -> String {
        let [start, end] = [self.start, self.end].map(|time| time.strftime("%Y%m%dT%H%M%S"));
        format!("labjack_{}_{start}_{end}.csv", self.asset)
    }
}

/// The last day of 9999 is a common way to say "no end", and lies just past jiff's range.
fn end_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    match String::deserialize(deserializer)? {
        text if text.starts_with("9999-12-31") => Ok(Timestamp::MAX),
        text => text.parse().map_err(de::Error::custom),
    }
}

/// Whether there is a switch that is on or a cutoff above zero, under whatever name.
fn is_switched_on(filters: &Value) -> bool {
    let is_count =
        |key: &str, value: &Value| value.is_number() && (key == "channel" || key.contains("order"));
    match filters {
        Value::Bool(on) => *on,
        Value::Number(cutoff) => cutoff.as_f64().is_some_and(|hz| hz > 0.0),
        Value::String(text) => text.parse().is_ok_and(|spelled| is_switched_on(&spelled)),
        Value::Array(items) => items.iter().any(is_switched_on),
        Value::Object(fields) => fields.iter().any(|(k, v)| !is_count(k, v) && is_switched_on(v)),
        Value::Null => false,
    }
}

/// Every message but a chunk and an acknowledgement.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(super) enum ReplyFrame {
    Meta { file_name: String, content_type: String },
    Summary(ExportSummary),
    Complete,
    Error { message: String },
    Cancel,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ExportSummary {
    pub bytes_sent: u64,
    #[serde(default)]
    pub missing_channels: Vec<Channel>,
    /// Channels that gave no bucket, as all their samples are NaN. Our addition.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nan_channels: Vec<Channel>,
    /// Unusable files, relative to the archive. Our addition.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped_files: Vec<String>,
    /// For an export with no samples, where they still are. Our addition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiting: Option<WaitingWindow>,
    /// The days of the range that the box has freed. Our addition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pruned: Option<PrunedNotice>,
}

impl ReplyFrame {
    pub fn encode(&self) -> (HeaderMap, Vec<u8>) {
        let kind = match self {
            Self::Meta { .. } => "meta",
            Self::Summary(_) => "summary",
            Self::Complete => "complete",
            Self::Error { .. } => "error",
            Self::Cancel => "cancel",
        };
        (headers(kind), serde_json::to_vec(self).expect("a frame is plain data"))
    }
}

pub(super) fn headers(kind: &str) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert(FRAME_HEADER, kind);
    headers
}

pub(super) fn header<'a>(message: &'a Message, name: &str) -> Option<&'a str> {
    Some(message.headers.as_ref()?.get(name)?.as_str())
}

pub(super) fn kind_of(message: &Message) -> Option<&str> {
    header(message, FRAME_HEADER)
}

pub(super) fn is_cancel(message: &Message) -> bool {
    kind_of(message) == Some("cancel")
        || matches!(serde_json::from_slice(&message.payload), Ok(ReplyFrame::Cancel))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(changes: Value) -> Result<ExportRequest, String> {
        let mut request = json!({"asset": 7, "channels": [9, 8, 9], "unknown": 1,
            "start": "2026-09-23T14:00:00+02:00", "end": "2026-09-23T12:00:01.5Z"});
        request.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        ExportRequest::parse(request.to_string().as_bytes())
    }

    #[test]
    fn the_usual_name_is_in_utc() {
        let request = parse(json!({"download_name": " ", "format": null})).unwrap();
        assert_eq!(request.file_name(), "labjack_asset007_20260923T120000_20260923T120001.csv");
    }

    #[test]
    fn the_last_day_of_9999_is_no_end() {
        let request = parse(json!({"end": "9999-12-31T23:59:59.999Z"})).unwrap();
        assert_eq!(request.selection().range.end, Nanos::MAX);
    }

    #[test]
    fn filters_that_are_off_are_no_obstacle() {
        let off =
            json!({"8": {"despike": false, "lowpass_hz": 0, "highpass_hz": null, "order": 4}});
        parse(json!({"filters": off})).unwrap();
    }

    #[test]
    fn each_refusal_names_its_cause() {
        for (changes, cause) in [
            (json!({"channels": []}), "channels is empty"),
            (json!({"start": "noon"}), "does not parse"),
            (json!({"end": "2026-01-01T00:00:00Z"}), "before start"),
            (json!({"format": "xlsx"}), "format"),
            (json!({"ack_subject": "a.>"}), "wildcards"),
            (json!({"ack_subject": "a b"}), "ack_subject"),
            (json!({"filters": {"8": {"despike": true}}}), "filters are not supported"),
            (json!({"filters": {"8": {"second_order": true}}}), "filters are not supported"),
            (json!({"filters": {"9": {"lowpass_hz": 0.5}}}), "filters are not supported"),
        ] {
            assert!(parse(changes.clone()).unwrap_err().contains(cause), "{changes}");
        }
    }
}
