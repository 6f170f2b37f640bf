//! Status in Prometheus's text format, for node_exporter's textfile collector.

use std::collections::BTreeMap;

use super::report::{BoxState, BoxStatus, ChannelState, ChannelStatus};
use crate::model::{Nanos, SECOND};

/// With `lists_every_key`, a box that is not among `boxes` has no key in the config bucket.
pub fn render(boxes: &[BoxStatus], lists_every_key: bool, now: Nanos) -> String {
    let mut metrics = Metrics::default();
    let seconds = (now / SECOND) as f64;
    metrics.add("status_timestamp_seconds", "When this was written.", &[], Some(seconds));
    let listed = lists_every_key.then_some(1.0);
    metrics.add("keys_listed", "1 if every box that has a key is listed.", &[], listed);
    for status in boxes {
        metrics.add_box(status);
    }
    metrics.0.into_values().collect()
}

/// The lines of each metric, which must stand together.
#[derive(Default)]
struct Metrics(BTreeMap<&'static str, String>);

impl Metrics {
    fn add_box(&mut self, status: &BoxStatus) {
        let name = &status.name;
        let labels = [("site", &name.site), ("box", &name.box_id), ("source", &name.source)];
        let labels = labels.map(|(key, value)| label(key, value.as_deref().unwrap_or_default()));
        let states = BoxState::ALL.map(|state| (state.name(), state == status.state));
        self.add_states("box_state", &labels, states);

        let count = |count: Option<u64>| count.map(|count| count as f64);
        for (name, help, value) in [
            ("disk_free_bytes", "Free space on the archive's disk.", count(status.disk_free_bytes)),
            (
                "disk_left_seconds",
                "Time until it is full.",
                status.days_left.map(|days| days * 86_400.0),
            ),
            ("spool_bytes", "Reads that wait for the server.", count(status.spool_bytes)),
            ("unsynced_bytes", "What has not been copied off.", count(status.unsynced_bytes)),
            ("last_sync_age_seconds", "The time since a sync ended well.", status.last_sync_age_s),
            ("sync_overdue", "1 if that is too long.", status.sync_overdue.map(f64::from)),
            ("clock_synced", "1 if the clock is synchronised.", status.clock_synced.map(f64::from)),
            ("stream_bytes", "The size of the JetStream stream.", count(status.stream_bytes)),
            ("stream_max_bytes", "The limit of that stream.", count(status.stream_max_bytes)),
            (
                "quarantined_files",
                "Those of recent days with content.",
                count(status.quarantined_files),
            ),
            (
                "overlapping_channels",
                "Those with two recordings at once in the last days.",
                count(status.overlapping_channels),
            ),
        ] {
            self.add(name, help, &labels, value);
        }
        for channel in &status.channels {
            self.add_channel(&labels, channel);
        }
    }

    fn add_channel(&mut self, box_labels: &[String], channel: &ChannelStatus) {
        let mut labels = box_labels.to_vec();
        labels.push(label("asset", &channel.id.asset.0.to_string()));
        labels.push(label("channel", &channel.id.channel.0.to_string()));
        labels.push(label("name", channel.name.as_deref().unwrap_or_default()));
        let states = ChannelState::ALL.map(|state| (state.name(), state == channel.state));
        self.add_states("channel_state", &labels, states);
        self.add("channel_age_seconds", "The age of the last sample.", &labels, channel.age_s);
        self.add("channel_rate_hertz", "Samples a second.", &labels, channel.rate_hz);

        labels.push(label("unit", channel.unit.as_deref().unwrap_or_default()));
        self.add("channel_mean", "The mean of the last seconds.", &labels, channel.mean);
        self.add(
            "channel_peak_to_peak",
            "Their maximum less their minimum.",
            &labels,
            channel.peak_to_peak,
        );
    }

    fn add_states<const N: usize>(
        &mut self,
        name: &'static str,
        labels: &[String],
        states: [(&str, bool); N],
    ) {
        for (state, is_present) in states {
            let labels = [labels, &[label("state", state)]].concat();
            self.add(name, "1 for the present state.", &labels, Some(is_present.into()));
        }
    }

    /// A value that is not known has no line.
    fn add(&mut self, name: &'static str, help: &str, labels: &[String], value: Option<f64>) {
        let Some(value) = value else { return };
        let heading = || format!("# HELP avdaq_{name} {help}\n# TYPE avdaq_{name} gauge\n");
        let labels =
            if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        *self.0.entry(name).or_insert_with(heading) += &format!("avdaq_{name}{labels} {value}\n");
    }
}

fn label(key: &str, value: &str) -> String {
    let escaped = value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("{key}=\"{escaped}\"")
}
