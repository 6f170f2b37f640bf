use std::collections::BTreeSet;
use std::fs;

use rustix::process::Signal;
use serde_json::json;

use super::{ROOT, file_names, stored_at};
use crate::support::{Sandbox, wait_until};

#[test]
fn every_flag_reaches_the_name_or_the_sidecar() {
    let sandbox = Sandbox::new();
    let uri = sandbox.put_text(
        "abc",
        r#"--name scope.ch1 --session s --vector-id 0123456789 --run-id r --as npz \
           --instrument-role scope --resource USB0::1 --attr a=1=2 --attr z=new \
           --attrs '{"z": 0, "n": [18446744073709551616000]}'"#,
    );
    assert!(uri.ends_with("/s/01234567_scope.ch1.npz"), "{uri}");
    assert_eq!(sandbox.read(&stored_at(&uri)), b"abc");
    let stored = String::from_utf8(sandbox.read(&(stored_at(&uri) + ".meta.json"))).unwrap();
    assert!(stored.contains(r#"{"z":"new","n":[18446744073709551616000],"a":"1=2"}"#), "{stored}");
    let mut sidecar = sandbox.sidecar(&uri);
    sidecar["attributes"].take();
    let expected = json!({
        "schema_version": "0.1", "mime": "application/x-numpy-npz", "extension": ".npz",
        "size_bytes": 3, "attributes": null, "instrument_role": "scope", "resource": "USB0::1",
        "run_id": "r", "sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    });
    assert_eq!(sidecar, expected);
}

#[test]
fn files_keep_their_suffix_and_share_one_new_session() {
    let sandbox = Sandbox::new();
    let script = "touch a.tar.GZ .rc 'µ 5%#?.x'; avdaq filestore put a.tar.GZ .rc µ* - a.tar.GZ";
    let uris = sandbox.sh(script).ok();
    assert_eq!(file_names(&uris), ["a.tar.GZ", ".rc.bin", "µ 5%#?.x", "stdin.bin", "a.tar_2.GZ"]);
    let sessions: BTreeSet<_> = uris.lines().map(|uri| uri.split('/').nth(3).unwrap()).collect();
    assert_eq!(sessions.len(), 1);
    assert!(sessions.first().unwrap().parse::<uuid::Uuid>().is_ok());
    for uri in uris.lines() {
        assert_eq!(sandbox.sidecar(uri)["mime"], "application/octet-stream");
        assert_eq!(sandbox.filestore(&format!("get '{uri}'")).ok(), "");
    }
}

#[test]
fn ext_and_mime_beat_as_which_beats_the_suffix() {
    let sandbox = Sandbox::new();
    sandbox.write("a.dat", "");
    for (flags, extension, mime) in [
        ("--as png", ".png", "image/png"),
        ("--as parquet", ".parquet", "application/vnd.apache.parquet"),
        ("--as png --ext apng", ".apng", "image/png"),
        ("--as png --mime a/b", ".png", "a/b"),
        ("--mime a/b", ".dat", "a/b"),
    ] {
        let uri = sandbox.filestore(&format!("put a.dat {flags}")).ok();
        assert_eq!(file_names(&uri), [format!("a{extension}")]);
        let sidecar = sandbox.sidecar(uri.trim_end());
        assert_eq!((&sidecar["extension"], &sidecar["mime"]), (&json!(extension), &json!(mime)));
    }
}

#[test]
fn a_lone_blob_or_a_lone_sidecar_keeps_its_name() {
    let sandbox = Sandbox::new();
    let uris = [(); 3].map(|()| sandbox.put_text("old", "--session s --name x"));
    fs::remove_file(sandbox.path(stored_at(&uris[0]))).unwrap();
    for uri in &uris[1..] {
        fs::remove_file(sandbox.path(stored_at(uri) + ".meta.json")).unwrap();
    }
    fs::remove_file(sandbox.path(stored_at(&uris[2]))).unwrap();
    assert_eq!(sandbox.put_text("new", "--session s --name x"), uris[2]);
}

#[test]
fn all_of_400_racing_puts_of_one_name_come_back() {
    let sandbox = Sandbox::new();
    let script = "for p in {0..7}; do
        mkdir $p; for n in {10..59}; do echo $p/$n > $p/$n; done
        avdaq filestore put $p/* --session s --name x > uris-$p &
    done; wait; cat uris-*";
    let uris = sandbox.sh(script).ok();
    let contents: Vec<_> = uris.lines().map(|uri| sandbox.read(&stored_at(uri))).collect();
    let expected = (0..8).flat_map(|p| (10..60).map(move |n| format!("{p}/{n}\n").into_bytes()));
    assert_eq!(contents, expected.collect::<Vec<_>>());
    assert_eq!(sandbox.filestore("ls --verify").ok().lines().count(), 400);
}

#[test]
fn bad_input_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    sandbox.sh(r"touch good k.bin.meta.json $'\xff.x'; mkdir folder").ok();
    let deep = format!(r#"--attrs '{{"a":{}{}}}'"#, "[".repeat(100), "]".repeat(100));
    for (arguments, code, cause) in [
        ("--name ../x", 2, "holds a `/`"),
        (r"--name '..\..\..\x'", 2, r"holds a `\`"),
        ("--name ''", 2, "--name"),
        (r"--name $'a\nb'", 2, "control character"),
        ("--name $(printf é%.0s {1..120})", 2, "too long"),
        ("--name k.meta --as json", 2, "sidecar"),
        ("k.bin.meta.json", 2, "sidecar"),
        (r"$'\xff.x'", 2, "not UTF-8"),
        ("--session ..", 2, "--session"),
        ("--session /tmp", 2, "--session"),
        ("--ext /../x", 2, "--ext"),
        ("--vector-id ../", 2, "--vector-id"),
        ("--attr x", 2, "KEY=VALUE"),
        ("--attrs '[1]'", 2, "not a JSON object"),
        (&deep, 2, "100 levels"),
        ("$(printf -- '--attr %s=%0100000d ' {1..11}{,})", 1, "1 MiB"),
        ("- -", 2, "only once"),
        ("folder", 1, "it is a folder"),
        ("absent", 1, "absent: No such file"),
    ] {
        assert_eq!(sandbox.filestore(&format!("put good {arguments}")).exits(code, &[cause]), "");
        assert!(!sandbox.path(".local").exists(), "{arguments}");
    }
}

#[test]
fn the_longest_name_still_has_room_for_its_number() {
    let sandbox = Sandbox::new();
    let flags = format!("--session s --name {}", "x".repeat(226));
    sandbox.put_text("", &flags);
    assert!(sandbox.put_text("", &flags).ends_with("x_2.bin"));
}

#[test]
fn a_session_that_is_a_link_is_not_written_through() {
    let sandbox = Sandbox::new();
    let day = stored_at(&sandbox.put_text("", "--session s")).replace("/s/stdin.bin", "");
    sandbox.sh(&format!("mkdir outside; ln -s ~/outside {day}/link")).ok();
    sandbox.filestore("put - --session link").exits(1, &["symbolic link"]);
    assert!(sandbox.glob("outside/*").is_empty());
}

#[test]
fn a_killed_put_is_not_listed_and_the_next_one_tidies_up() {
    let sandbox = Sandbox::new();
    let staged = || sandbox.glob(&format!("{ROOT}/_*"));
    let running = sandbox.spawn("exec avdaq filestore put - < <(echo begun; exec sleep 600)");
    wait_until("it has staged something", || staged().iter().any(|f| !sandbox.read(f).is_empty()));
    let first = sandbox.put_text("1", "--session s");
    assert_eq!(staged().len(), 1, "a running put must keep its file");
    running.signal(Signal::KILL);
    assert!(!running.wait().status.success());
    assert_eq!(sandbox.filestore("ls").ok(), first + "\n");
    sandbox.put_text("2", "");
    assert!(staged().is_empty());
}

#[test]
fn a_write_that_fails_leaves_nothing() {
    let sandbox = Sandbox::new();
    let script = "trap '' XFSZ; ulimit -f 8; avdaq filestore put - < /dev/zero";
    assert_eq!(sandbox.sh(script).exits(1, &["cannot store stdin", "File too large"]), "");
    assert!(sandbox.glob(&format!("{ROOT}/*")).is_empty());
}

#[test]
fn a_closed_stdout_does_not_stop_the_storing() {
    let sandbox = Sandbox::new();
    sandbox.sh("touch a b c; exec 3> >(true); wait $!; avdaq filestore put a b c >&3").ok();
    assert_eq!(file_names(&sandbox.filestore("ls").ok()), ["a.bin", "b.bin", "c.bin"]);
}
