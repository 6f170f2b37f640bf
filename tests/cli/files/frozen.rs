//! A store written by the first release. It is never regenerated.

use crate::support::Sandbox;

const STORE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/sidecar-v1");

#[test]
fn every_field_and_byte_of_the_frozen_store_is_read() {
    let sandbox = Sandbox::new();
    let run = |arguments: &str| sandbox.filestore(&format!("{arguments} --backend '{STORE}'")).ok();
    let expected = concat!(
        r#"{"uri":"file://2026-12-25/s/01234567_strain.csv","schema_version":"0.1","#,
        r#""mime":"text/csv","attributes":{"z":[18446744073709551616000,0.5,null],"unit":"µε"},"#,
        r#""instrument_role":"daq","resource":"TCPIP::daq::INSTR","run_id":"run-1","#,
        r#""extension":".csv","size_bytes":3,"#,
        r#""sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}"#,
        "\n",
        r#"{"uri":"file://2026-12-25/s/stdin.bin","schema_version":"0.1","#,
        r#""mime":"application/octet-stream","attributes":{},"#,
        r#""instrument_role":"","resource":"","run_id":null,"extension":".bin","size_bytes":0,"#,
        r#""sha256":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}"#,
        "\n",
    );
    assert_eq!(run("ls --json --verify"), expected);
    assert_eq!(run("get file://2026-12-25/s/01234567_strain.csv"), "abc");
}
