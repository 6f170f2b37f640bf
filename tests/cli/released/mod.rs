//! What a release has promised. The fixtures behind these tests only ever grow.

mod formats;
mod interface;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
