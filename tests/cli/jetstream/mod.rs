//! `archive --nats`, `checkpoint inspect` and `tail`, against a real nats-server.

mod archive;
mod config;
mod connect;
mod faults;
mod inspect;
mod locked;
mod tail;

use std::ops::Range;

use async_nats::HeaderMap;
use avdaq::internal::archive::{Part, encode_scan};
use avdaq::internal::model::{SECOND, Scan};
use serde_json::{Value, json};

use crate::support::nats::NatsServer;
use crate::support::{Finished, Running, Sandbox, wait_until};

const LIVE: &str = "avenars.a7.b1.lj.live";
const NAMES: &str = "--site a7 --box b1 --source lj";
const CHANNELS: [u8; 2] = [8, 9];
/// 2020-01-01: every window is long past its end.
const PAST: i64 = 1_577_836_800 * SECOND;
/// 2100-01-01: no window closes by the clock.
const FUTURE: i64 = 4_102_444_800 * SECOND;

/// A box whose publisher sends bare scans, as avena-rs does.
struct Rig {
    server: NatsServer,
    sandbox: Sandbox,
    start: i64,
}

impl Rig {
    fn new(start: i64) -> Self {
        let rig = Self { server: NatsServer::start(), sandbox: Sandbox::new(), start };
        rig.create_stream();
        rig
    }

    fn create_stream(&self) {
        let config = json!({"name": "labjacks", "subjects": ["avenars.>"]});
        assert_eq!(self.server.api("STREAM.CREATE.labjacks", config)["error"], Value::Null);
    }

    fn stream(&self) -> Value {
        self.server.api("STREAM.INFO.labjacks", Value::Null)
    }

    /// Read `number` covers second `number`. Ten of them make a window.
    fn scan(&self, number: u64) -> Scan {
        let values = (0..4).map(|index| (number * 4 + index) as f64).collect();
        let first = self.start + number as i64 * SECOND;
        Scan { first, interval: SECOND / 4, rate_hz: 4.0, sequence: number, values }
    }

    fn send(&self, channel: u8, payload: Vec<u8>) {
        self.server.publish(&format!("{LIVE}.ch{channel:02}"), HeaderMap::new(), payload);
    }

    fn publish(&self, reads: Range<u64>) {
        for number in reads {
            CHANNELS
                .iter()
                .for_each(|&channel| self.send(channel, encode_scan(&self.scan(number))));
        }
    }

    fn command(&self, flags: &str) -> String {
        format!("exec avdaq archive {} {NAMES} --rotate-secs 10 {flags}", self.server.flags())
    }

    fn archive(&self, flags: &str) -> Finished {
        self.sandbox.sh(&self.command(flags))
    }

    fn follow(&self) -> Running {
        self.sandbox.spawn(&self.command("--follow"))
    }

    fn parts(&self, channel: u8) -> Vec<String> {
        self.sandbox.glob(&format!("parquet/asset*/*/ch{channel:02}/*.parquet"))
    }

    fn wait_for_parts(&self, count: usize) {
        let has_them = |&channel| self.parts(channel).len() >= count;
        wait_until(&format!("there are {count} parts"), || CHANNELS.iter().all(has_them));
    }

    /// The values as stored, copies included, sorted.
    fn values(&self, channel: u8) -> Vec<u64> {
        let mut values = Vec::new();
        for path in self.parts(channel) {
            let part = std::sync::Arc::new(Part::open(&self.sandbox.path(path)).unwrap());
            for piece in part.pieces().unwrap() {
                values.extend(piece.read().unwrap().iter().map(|(_, value)| value as u64));
            }
        }
        values.sort_unstable();
        values
    }

    /// Each sample of these reads is stored once on each channel, and nothing else is.
    #[track_caller]
    fn assert_holds(&self, reads: impl IntoIterator<Item = u64>) {
        let expected: Vec<_> = reads.into_iter().flat_map(|read| read * 4..read * 4 + 4).collect();
        for channel in CHANNELS {
            assert_eq!(self.values(channel), expected, "ch{channel:02}");
        }
    }

    fn checkpoint_path(channel: u8) -> String {
        format!("parquet/.archiver-state/labjacks/{LIVE}.ch{channel:02}.json")
    }

    fn checkpoint(&self, channel: u8) -> Value {
        serde_json::from_slice(&self.sandbox.read(&Self::checkpoint_path(channel))).unwrap()
    }

    /// Replaces a checkpoint with one as avena-rs writes them.
    fn write_bare_checkpoint(&self, channel: u8, through: u64) {
        let created: jiff::Timestamp = self.stream()["created"].as_str().unwrap().parse().unwrap();
        let checkpoint = json!({
            "stream": "labjacks",
            "stream_created_unix_ns": created.as_nanosecond() as i64,
            "subject": format!("{LIVE}.ch{channel:02}"),
            "archived_through_seq": through,
        });
        self.sandbox.write(&Self::checkpoint_path(channel), checkpoint.to_string());
    }

    fn consumers(&self) -> Vec<String> {
        let names = self.server.api("CONSUMER.NAMES.labjacks", Value::Null)["consumers"].take();
        serde_json::from_value::<Option<_>>(names).unwrap().unwrap_or_default()
    }

    /// Returns what a power cut would leave if the server synced nothing after this.
    fn snapshot(&mut self) -> impl FnOnce(&mut Self) + use<> {
        let store = self.server.store().display().to_string();
        self.server.stop();
        self.sandbox.sh(&format!("cp -a {store} snapshot")).ok();
        self.server.resume();
        move |rig| {
            rig.server.kill();
            rig.sandbox.sh(&format!("rm -r {store} && mv snapshot {store}")).ok();
            rig.server.resume();
        }
    }
}
