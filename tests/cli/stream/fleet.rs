//! Recording into a cluster, and into a leaf node.

use rustix::process::Signal;
use serde_json::json;

use super::messages::{assert_all_arrived, stream_info, wait_for_more};
use crate::support::nats::{NatsServer, free_port};
use crate::support::{Sandbox, wait_until};

fn cluster() -> Vec<NatsServer> {
    let ports = [free_port(), free_port(), free_port()];
    let routes = ports.map(|port| format!("nats://127.0.0.1:{port}")).join(", ");
    let node = |(index, port)| {
        let cluster = format!("name: c, listen: \"127.0.0.1:{port}\", routes: [{routes}]");
        NatsServer::with_config(&format!("server_name: n{index}\ncluster {{ {cluster} }}"))
    };
    ports.into_iter().enumerate().map(node).collect()
}

#[test]
fn killing_the_leader_of_a_cluster_loses_and_repeats_nothing() {
    let (sandbox, mut nodes) = (Sandbox::new(), cluster());
    let flags = format!("{} --wait --replicas 3 --channels 0,1", nodes[0].flags());
    let running = sandbox.spawn(&format!("exec avdaq stream --device sim {flags}"));
    running.wait_for_stderr("created the stream");
    wait_for_more(&nodes[0], 20);
    assert_eq!(stream_info(&nodes[0])["config"]["num_replicas"], 3);

    // The one server that it was told of goes too, whether or not that is the leader.
    let leader =
        stream_info(&nodes[0])["cluster"]["leader"].as_str().unwrap()[1..].parse().unwrap();
    for victim in [leader, 0] {
        nodes[victim].kill();
        let survivor = &nodes[(victim + 1) % 3];
        wait_until("there is a new leader", || has_leader(survivor, victim));
        wait_for_more(survivor, 40);
        nodes[victim].resume();
        let is_current = |replica: &serde_json::Value| replica["current"] == true;
        wait_until("every replica is current", || {
            let info = stream_info(&nodes[(victim + 1) % 3]);
            info["cluster"]["replicas"].as_array().is_some_and(|all| all.iter().all(is_current))
        });
    }
    running.signal(Signal::INT);
    let finished = running.wait();
    assert_all_arrived(&nodes[1], 2, &finished.stderr);
    finished.ok();
}

/// A cluster that has none does not answer at all.
fn has_leader(node: &NatsServer, dead: usize) -> bool {
    node.with_client(async |client| {
        let mut jetstream = async_nats::jetstream::new(client.clone());
        jetstream.set_timeout(std::time::Duration::from_secs(1));
        let stream = jetstream.get_stream("labjacks").await.ok();
        let leader = stream.and_then(|stream| stream.cached_info().cluster.clone()?.leader);
        leader.is_some_and(|leader| leader != format!("n{dead}"))
    })
}

/// A hub with the domain `hub`, and a leaf node under it with the domain `box`.
fn hub_and_leaf() -> (NatsServer, NatsServer) {
    let link = format!("127.0.0.1:{}", free_port());
    let hub = format!("jetstream {{ domain: hub }}\nleafnodes {{ listen: \"{link}\" }}");
    let remotes = format!("remotes: [{{ url: \"nats://{link}\" }}]");
    let leaf = format!("jetstream {{ domain: box }}\nleafnodes {{ {remotes} }}");
    (NatsServer::with_config(&hub), NatsServer::with_config(&leaf))
}

#[test]
fn a_leaf_node_records_in_its_own_domain_with_or_without_its_hub() {
    let (sandbox, (mut hub, leaf)) = (Sandbox::new(), hub_and_leaf());
    let stream = format!("avdaq stream --device sim --channels 0,1 {}", leaf.flags());
    sandbox.sh(&format!("{stream} --js-domain typo")).exits(1, &["--js-domain"]);
    let running = sandbox.spawn(&format!("JS_DOMAIN=box exec {stream}"));
    wait_for_more(&leaf, 10);
    hub.kill();
    wait_for_more(&leaf, 10);
    hub.resume();
    running.signal(Signal::INT);
    let finished = running.wait();
    assert_all_arrived(&leaf, 2, &finished.stderr);
    finished.ok();
    assert_eq!(stream_info(&hub)["error"]["code"], json!(404));
}

#[test]
fn reads_for_the_hub_wait_in_the_spool_while_the_link_is_down() {
    let (sandbox, (mut hub, leaf)) = (Sandbox::new(), hub_and_leaf());
    let flags = format!("{} --js-domain hub --wait --channels 0,1", leaf.flags());
    let running = sandbox.spawn(&format!("exec avdaq stream --device sim {flags}"));
    wait_for_more(&hub, 10);
    hub.kill();
    running.wait_for_stderr("cannot publish");
    hub.resume();
    running.signal(Signal::INT);
    let finished = running.wait();
    assert_all_arrived(&hub, 2, &finished.stderr);
    finished.ok();
}
