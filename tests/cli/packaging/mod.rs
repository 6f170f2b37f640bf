//! What is in `packaging/`, and the packages.

mod crontab;
mod deb;
mod rpm;
mod units;

use std::fs;

use crate::support::nats::NatsServer;
use crate::support::{AVDAQ, Sandbox};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
const SETTINGS: &str = "etc/avdaq/avdaq.env";

/// A file of `packaging/`, with the sandbox in the place of `/`.
fn relocated(sandbox: &Sandbox, file: &str) -> String {
    let text = fs::read_to_string(format!("{PROJECT}/packaging/{file}")).unwrap();
    let root = sandbox.path("").display().to_string();
    text.replace("/etc/", &format!("{root}etc/"))
        .replace("/var/", &format!("{root}var/"))
        .replace("/usr/libexec/avdaq/", &format!("{PROJECT}/packaging/"))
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

/// `run_job` must do nothing until a copy is named.
fn assert_an_old_day_moves_to_the_copy(sandbox: &Sandbox, run_job: impl Fn()) {
    let stream = "avdaq stream --device sim --asset 1001 --channels 8 --rate 1";
    let archive = "avdaq archive var/lib/avdaq/parquet";
    sandbox.sh(&format!("{stream} --start 2020-01-01 --duration 1m | {archive}")).ok();
    let old_parts = |root| sandbox.glob(&format!("{root}/**/2020-01-01/*/*.parquet")).len();
    run_job();
    assert_eq!((old_parts("var"), old_parts("copy")), (1, 0));

    sandbox.sh(&format!("echo AVDAQ_COPY=$PWD/copy >> {SETTINGS}")).ok();
    sandbox.sh(&format!("sed -i 's/--keep-free 50%/--older-than 9d/' {SETTINGS}")).ok();
    run_job();
    assert_eq!((old_parts("var"), old_parts("copy")), (0, 1));
}

#[test]
fn the_binary_runs_on_the_c_library_of_rhel_9() {
    let symbols = Sandbox::new().sh(&format!("objdump --dynamic-syms '{AVDAQ}'")).ok();
    let minor_version = |symbol: &str| {
        let (_, version) = symbol.split_once("GLIBC_2.")?;
        version.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok()
    };
    let versioned = symbols.lines().filter_map(|symbol| Some((minor_version(symbol)?, symbol)));
    let (version, newest) = versioned.max().unwrap();
    assert!(version <= 34, "this needs more than glibc 2.34: {newest}");
}
