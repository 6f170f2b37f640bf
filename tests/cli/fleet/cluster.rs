//! A stream with three replicas.

use std::time::Duration;

use async_nats::jetstream::stream::Info;

use super::*;
use crate::stream::messages::assert_all_arrived;
use crate::support::nats::{NatsServer, free_port};

fn cluster() -> Vec<NatsServer> {
    let ports = [free_port(), free_port(), free_port()];
    let routes = ports.map(|port| format!("nats://127.0.0.1:{port}")).join(", ");
    let node = |(index, port)| {
        let cluster = format!("name: c, listen: \"127.0.0.1:{port}\", routes: [{routes}]");
        NatsServer::with_config(&format!("server_name: n{index}\ncluster {{ {cluster} }}"))
    };
    ports.into_iter().enumerate().map(node).collect()
}

/// A cluster without a leader does not answer at all.
fn stream_info(node: &NatsServer) -> Option<Info> {
    node.with_client(async |client| {
        let mut jetstream = async_nats::jetstream::new(client.clone());
        jetstream.set_timeout(Duration::from_secs(1));
        Some(jetstream.get_stream("labjacks").await.ok()?.cached_info().clone())
    })
}

/// Waits until two replicas are level with a leader, and tells which node that is.
fn settled_leader(node: &NatsServer) -> usize {
    let mut leader = None;
    wait_until("every replica is current", || {
        let cluster = stream_info(node).and_then(|info| info.cluster).unwrap_or_default();
        leader = cluster.leader;
        leader.is_some() && cluster.replicas.iter().filter(|replica| replica.current).count() == 2
    });
    leader.unwrap()[1..].parse().unwrap()
}

#[test]
fn killing_the_leader_loses_and_repeats_nothing() {
    let (sandbox, mut nodes) = (Sandbox::new(), cluster());
    let environment = format!("NATS_SERVERS={}", nodes[0].url());
    let recording = Recording::start(&sandbox, &environment, "--replicas 3 --channels 0,1");
    recording.wait_for_a_window();

    // The one server that they were told of goes too, if that is not the leader.
    let mut victims = vec![settled_leader(&nodes[0]), 0];
    victims.dedup();
    for victim in victims {
        nodes[victim].kill();
        recording.wait_for_a_window();
        nodes[victim].resume();
        settled_leader(&nodes[(victim + 1) % 3]);
    }
    let [log, _] = recording.finish();
    assert_all_arrived(&nodes[1], 2, &log);
}

#[test]
fn replicas_on_a_lone_server_are_an_error() {
    let server = NatsServer::start();
    let stream = format!("avdaq stream --device sim --replicas 3 {}", server.flags());
    Sandbox::new().sh(&stream).exits(1, &["replicas", "non-clustered"]);
}
