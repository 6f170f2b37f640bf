//! `avdaq filestore` on a folder. Buckets and TesterKit itself are in `tests/interop`.

#[cfg(feature = "s3")]
mod credentials;
mod frozen;
mod get;
mod location;
mod ls;
mod put;
mod urls;

use crate::support::{Finished, Sandbox, json_lines};

/// The default root, below `$HOME`.
const ROOT: &str = ".local/share/testerkit/data/files";

/// The least that a sidecar can say, here about a blob of four bytes.
const MINIMAL: &str = r#""mime":"text/plain","extension":".txt","size_bytes":4"#;

impl Sandbox {
    /// Stores `text` from stdin, and returns its URI.
    fn put_text(&self, text: &str, flags: &str) -> String {
        let printed = self.sh(&format!("printf '{text}' | avdaq filestore put - {flags}")).ok();
        printed.trim_end().to_owned()
    }

    /// Lays down a blob of four bytes and a sidecar with `fields`, as another program would.
    fn plant(&self, key: &str, fields: &str) {
        self.write(&format!("{ROOT}/{key}"), "four");
        self.write(&format!("{ROOT}/{key}.meta.json"), format!("{{{fields}}}"));
    }

    fn filestore(&self, arguments: &str) -> Finished {
        self.sh(&format!("avdaq filestore {arguments}"))
    }

    fn sidecar(&self, uri: &str) -> serde_json::Value {
        json_lines(&self.filestore(&format!("get '{uri}' --meta")).ok()).remove(0)
    }
}

/// Where the default store keeps `uri`.
fn stored_at(uri: &str) -> String {
    uri.replacen("file:/", ROOT, 1)
}

fn file_names(uris: &str) -> Vec<&str> {
    uris.lines().map(|uri| uri.rsplit('/').next().unwrap()).collect()
}
