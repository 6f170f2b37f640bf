//! What `stream` has published.

use async_nats::jetstream::consumer::pull;
use avdaq::Channel;
use avdaq::internal::archive::decode_scan;
use avdaq::internal::model::{Label, Scan};
use avdaq::internal::nats::{LABEL_HEADER, decode_label};
use futures_util::StreamExt;
use serde_json::Value;

use crate::support::nats::NatsServer;
use crate::support::wait_until;

pub struct Message {
    pub subject: String,
    pub label: Label,
    pub scan: Scan,
}

pub fn stream_info(server: &NatsServer) -> Value {
    server.api("STREAM.INFO.labjacks", Value::Null)
}

pub fn count(server: &NatsServer) -> u64 {
    stream_info(server)["state"]["messages"].as_u64().unwrap_or(0)
}

pub fn wait_for_more(server: &NatsServer, more: u64) {
    let target = count(server) + more;
    wait_until(&format!("the stream has {target} messages"), || count(server) >= target);
}

/// All that are on live subjects, in the stream's order.
pub fn messages(server: &NatsServer) -> Vec<Message> {
    server.with_client(async |client| {
        let jetstream = async_nats::jetstream::new(client.clone());
        let stream = jetstream.get_stream("labjacks").await.unwrap();
        let consumer = stream.create_consumer(pull::OrderedConfig::default()).await.unwrap();
        let count = consumer.cached_info().num_pending as usize;
        let all = consumer.messages().await.unwrap().take(count).map(Result::unwrap);
        let decode = |message: async_nats::jetstream::Message| {
            let subject = message.subject.to_string();
            let channel: Channel = subject.rsplit('.').next()?.parse().ok()?;
            let label = decode_label(message.headers.as_ref()?.get(LABEL_HEADER)?, channel);
            let (label, scan) = (label.unwrap(), decode_scan(&message.payload).unwrap());
            Some(Message { subject, label, scan })
        };
        all.collect::<Vec<_>>().await.into_iter().filter_map(decode).collect()
    })
}

pub fn published(server: &NatsServer, channel: u8) -> Vec<Scan> {
    let all = messages(server).into_iter();
    all.filter(|message| message.label.channel.channel.0 == channel).map(|m| m.scan).collect()
}

/// Asserts that the server has one run of these channels, as long as `stream` said it was.
#[track_caller]
pub fn assert_all_arrived(server: &NatsServer, channels: u8, stderr: &str) {
    let scans: Vec<_> = (0..channels).map(|channel| published(server, channel)).collect();
    scans.iter().for_each(|scans| super::assert_one_run(scans));
    let samples: usize = scans.iter().flatten().map(|scan| scan.values.len()).sum();
    let said = format!("read {samples} samples");
    assert!(stderr.replace(',', "").contains(&said), "no {said:?} in:\n{stderr}");
}
