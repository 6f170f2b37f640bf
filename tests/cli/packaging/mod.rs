//! What is in `packaging/`, and the packages.

mod crontab;
mod deb;
mod rpm;
mod units;

use std::fs;

use crate::support::Sandbox;
use crate::support::nats::NatsServer;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
const SETTINGS: &str = "etc/avdaq/avdaq.env";

/// A file of `packaging/`, with the sandbox in the place of `/`.
fn relocated(sandbox: &Sandbox, file: &str) -> String {
    let text = fs::read_to_string(format!("{PROJECT}/packaging/{file}")).unwrap();
    let root = sandbox.path("").display().to_string();
    text.replace("/etc/", &format!("{root}etc/")).replace("/var/", &format!("{root}var/"))
}

/// A box with the settings as shipped, but for the simulator and the server's port.
fn installed(server: &NatsServer) -> Sandbox {
    let sandbox = Sandbox::new();
    let changes = format!("AVDAQ_STREAM=\"--device sim\"\nNATS_SERVERS={}\n", server.url());
    sandbox.write(SETTINGS, relocated(&sandbox, "avdaq.env") + &changes);
    sandbox.write("etc/avdaq/config.json", relocated(&sandbox, "config.json"));
    fs::create_dir_all(sandbox.path("var/lib/avdaq/parquet")).unwrap();
    sandbox
}
