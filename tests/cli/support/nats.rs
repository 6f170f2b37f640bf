//! A real nats-server on 127.0.0.1, and a client to look at it with.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use async_nats::{Client, HeaderMap};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::wait_until;

/// A port for a server that will be started later. It lies below those that the kernel hands out,
/// so no outgoing connection takes it while the server is down.
pub fn free_port() -> u16 {
    let mut ports = std::iter::repeat_with(|| fastrand::u16(10_000..32_000));
    ports.find(|&port| std::net::TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

/// Killed when dropped.
pub struct NatsServer {
    pub port: u16,
    folder: tempfile::TempDir,
    child: Option<Child>,
    runtime: Runtime,
    client: std::cell::OnceCell<Client>,
}

impl NatsServer {
    /// A running server with JetStream.
    pub fn start() -> Self {
        Self::with_config("")
    }

    /// `config` is a config file that leaves out the address and JetStream's folder.
    pub fn with_config(config: &str) -> Self {
        let mut server = Self::stopped(config);
        server.resume();
        server
    }

    /// A server that has its port, and is not running yet.
    pub fn stopped(config: &str) -> Self {
        Self::stopped_in(env!("CARGO_TARGET_TMPDIR"), config)
    }

    /// The same, with its files in a new folder below `parent`.
    pub fn stopped_in(parent: &str, config: &str) -> Self {
        let folder = tempfile::tempdir_in(parent).unwrap();
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build().unwrap();
        let server =
            Self { port: free_port(), folder, child: None, runtime, client: Default::default() };
        server.reconfigure(config);
        server
    }

    /// Takes effect at its next start.
    pub fn reconfigure(&self, config: &str) {
        // By default the limit follows the free disk. A later block replaces this one.
        let storage = "jetstream { max_file_store: 100GB }";
        let config = format!("{storage}\n{config}\nhost: 127.0.0.1\n");
        fs::write(self.folder.path().join("nats.conf"), config).unwrap();
    }

    /// Stops it, and starts it with this config.
    pub fn restart_with(&mut self, config: &str) {
        self.stop();
        self.reconfigure(config);
        self.resume();
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    /// `--nats --server URL`
    pub fn flags(&self) -> String {
        format!("--nats --server {}", self.url())
    }

    /// JetStream's folder.
    pub fn store(&self) -> PathBuf {
        self.folder.path().join("store")
    }

    /// Starts it on the same port and store as before.
    pub fn resume(&mut self) {
        let debian = Path::new("/usr/sbin/nats-server");
        let on_path = std::env::var_os("PATH").unwrap_or_default();
        let mut on_path = std::env::split_paths(&on_path).map(|dir| dir.join("nats-server"));
        let log = self.folder.path().join("log");
        let child = Command::new(on_path.find(|path| path.is_file()).unwrap_or(debian.into()))
            .args(["-js", "-c", "nats.conf", "-p", &self.port.to_string(), "-sd"])
            .arg(self.store())
            .current_dir(&self.folder)
            .stderr(File::create(&log).unwrap())
            .spawn();
        let child = self.child.insert(child.expect("these tests need nats-server"));
        wait_until("nats-server is ready", || {
            let log = fs::read_to_string(&log).unwrap();
            assert!(child.try_wait().unwrap().is_none(), "nats-server ended:\n{log}");
            log.contains("Server is ready")
        });
    }

    /// Ends it with no chance to tidy up.
    pub fn kill(&mut self) {
        self.end(Signal::KILL);
    }

    /// Ends it in good order.
    pub fn stop(&mut self) {
        self.end(Signal::INT);
    }

    /// Kills and resumes it.
    pub fn restart(&mut self) {
        self.kill();
        self.resume();
    }

    fn end(&mut self, signal: Signal) {
        self.client.take();
        if let Some(mut child) = self.child.take() {
            let _ = kill_process(Pid::from_child(&child), signal);
            child.wait().unwrap();
        }
    }

    /// Runs async code with a client that has no login.
    pub fn with_client<T>(&self, run: impl AsyncFnOnce(&Client) -> T) -> T {
        let options =
            async_nats::ConnectOptions::new().request_timeout(Some(Duration::from_secs(60)));
        let connect = || self.runtime.block_on(options.connect(self.url())).unwrap();
        self.runtime.block_on(run(self.client.get_or_init(connect)))
    }

    /// Asks the JetStream API, as in `api("STREAM.INFO.labjacks", json!({}))`.
    pub fn api(&self, request: &str, body: Value) -> Value {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.request(&format!("$JS.API.{request}"), HeaderMap::new(), body.into())
    }

    /// Publishes to a stream, and returns the message's sequence.
    pub fn publish(&self, subject: &str, headers: HeaderMap, payload: Vec<u8>) -> u64 {
        let ack = self.request(subject, headers, payload);
        ack["seq"].as_u64().unwrap_or_else(|| panic!("{subject}: {ack}"))
    }

    /// Puts a document into the bucket `avenabox`, which is created if need be.
    pub fn put_config(&self, key: &str, document: &str) {
        let bucket = json!({
            "name": "KV_avenabox", "subjects": ["$KV.avenabox.>"], "max_msgs_per_subject": 5,
            "allow_rollup_hdrs": true, "discard": "new",
        });
        self.api("STREAM.CREATE.KV_avenabox", bucket);
        self.publish(&format!("$KV.avenabox.{key}"), HeaderMap::new(), document.into());
    }

    fn request(&self, subject: &str, headers: HeaderMap, payload: Vec<u8>) -> Value {
        let reply = self.with_client(async |client| {
            client.request_with_headers(subject.to_owned(), headers, payload.into()).await
        });
        serde_json::from_slice(&reply.expect(subject).payload).unwrap()
    }
}

impl Drop for NatsServer {
    fn drop(&mut self) {
        self.kill();
    }
}
