//! Whole boxes, from the simulator to the archive, on leaf nodes, clusters and guarded servers.

mod cluster;
mod expiry;
pub mod leaf;
pub mod link;
mod logins;
mod operator;
mod takeover;
mod tls;

use serde_json::json;

use crate::support::{Running, Sandbox, assert_archive_has_all, wait_until};

const KEY: &str = "a7.b1.lj2.config";
const NAMES: &str = "--site a7 --box b1 --source lj2";

/// Channels 0 and 1 in windows of a second, under a calibration of this name.
fn document(calibration: &str) -> String {
    let calibrations = json!({"0": {"id": calibration, "type": "linear", "a": 2, "b": 0}});
    let document = json!({
        "asset_number": 7, "site_id": "a7", "box_id": "b1", "source_id": "lj2", "rotate_secs": 1,
        "sensor_settings": {"channels_enabled": [0, 1], "calibrations": calibrations},
    });
    document.to_string()
}

/// `stream` and `archive --follow`, with the archive in `parquet`.
struct Recording<'a> {
    sandbox: &'a Sandbox,
    /// Variables that name the server and the source.
    environment: String,
    stream: Running,
    archive: Running,
}

impl<'a> Recording<'a> {
    fn start(sandbox: &'a Sandbox, environment: &str, stream_flags: &str) -> Self {
        let spawn = |command: &str| sandbox.spawn(&format!("{environment} exec avdaq {command}"));
        let stream =
            spawn(&format!("stream --nats --wait --device sim --rotate-secs 1 {stream_flags}"));
        let archive = spawn("archive --nats --follow");
        Self { sandbox, environment: environment.into(), stream, archive }
    }

    fn wait_for_a_window(&self) {
        wait_for_a_window(self.sandbox, "parquet");
    }

    /// Stops both, checks that the archive has every read once, and returns their logs.
    fn finish(self) -> [String; 2] {
        let logs = [self.stream, self.archive].map(Running::interrupt);
        self.sandbox.sh(&format!("{} avdaq archive --nats --flush", self.environment)).ok();
        assert_archive_has_all(self.sandbox, "parquet", &logs[0]);
        logs
    }
}

/// Waits until the archive in `root` has samples that were taken after this call.
fn wait_for_a_window(sandbox: &Sandbox, root: &str) {
    let count = || sandbox.glob(&format!("{root}/*/*/ch00/*.parquet")).len();
    let export = format!("avdaq export {root} --channels 0 --start {}", jiff::Timestamp::now());
    let mut seen = count();
    wait_until(&format!("{root} has new samples"), || {
        let has_grown = std::mem::replace(&mut seen, count()) < seen;
        has_grown && sandbox.sh(&export).stdout.lines().count() > 1
    });
}

/// Asserts that `serve` gives a client the bytes of a local export. Each has its own variables.
fn assert_serves(sandbox: &Sandbox, server: &str, client: &str) {
    let serve = sandbox.spawn(&format!("{server} exec avdaq serve --nats"));
    serve.wait_for_stderr("serving");
    sandbox.sh(&format!("{client} avdaq export --nats | cmp - <(avdaq export)")).ok();
    serve.interrupt();
}
