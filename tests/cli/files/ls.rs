use super::{MINIMAL, ROOT, file_names, stored_at};
use crate::support::{Sandbox, json_lines};

fn three_artifacts() -> Sandbox {
    let sandbox = Sandbox::new();
    let more = r#""run_id": "r", "attributes": {"n": 5,
        "tag": "a b"}"#;
    sandbox.plant("2026-09-03/s/c.txt", MINIMAL);
    sandbox.plant("2026-09-02/t/.b.png", &format!(r#"{MINIMAL},"mime":"image/png""#));
    sandbox.plant("2026-09-01/s/a.txt", &format!("{MINIMAL},{more}"));
    sandbox
}

#[test]
fn each_filter_narrows_the_sorted_list() {
    let sandbox = three_artifacts();
    for (filter, expected) in [
        ("", "a.txt .b.png c.txt"),
        ("'*.png'", ".b.png"),
        ("'[ac].*' --session s", "a.txt c.txt"),
        ("--session t", ".b.png"),
        ("--run-id r", "a.txt"),
        ("--since 2026-09-02", ".b.png c.txt"),
        ("--since 2026-09-02 --until 2026-09-02", ".b.png"),
        ("--mime text/plain", "a.txt c.txt"),
        ("--mime 'image/*'", ".b.png"),
        ("--attr n=5 --attr 'tag=a b'", "a.txt"),
        ("--attr n=5 --attr tag=a", ""),
    ] {
        let listed = sandbox.filestore(&format!("ls {filter}")).ok();
        assert_eq!(file_names(&listed).join(" "), expected, "{filter}");
    }
    for filter in ["'['", "--since 2026-09-02T12:00", "--since 2026-09-02 --until 2026-09-01"] {
        sandbox.filestore(&format!("ls {filter}")).exits(2, &[]);
    }
}

#[test]
fn json_is_the_uri_and_the_sidecar_and_long_is_a_table() {
    let sandbox = three_artifacts();
    let mut expected = sandbox.sidecar("file://2026-09-01/s/a.txt");
    expected["uri"] = "file://2026-09-01/s/a.txt".into();
    assert_eq!(json_lines(&sandbox.filestore("ls a.txt --json").ok()), [expected]);
    assert_eq!(
        sandbox.filestore("ls a.txt --long").ok(),
        "uri                        size  mime        run  attributes\n\
         file://2026-09-01/s/a.txt   4 B  text/plain  r    {\"n\":5,\"tag\":\"a b\"}\n"
    );
}

#[test]
fn a_sidecar_of_any_length_is_listed_whole() {
    let sandbox = Sandbox::new();
    let lengths: Vec<usize> = (1900..2100).chain([900_000]).collect();
    for (n, &length) in lengths.iter().enumerate() {
        let fields = format!(r#"{MINIMAL},"resource":"{}""#, "x".repeat(length));
        sandbox.plant(&format!("d/s/{n:03}"), &fields);
    }
    let rows = json_lines(&sandbox.filestore("ls --json").ok());
    let listed = rows.iter().map(|row| row["resource"].as_str().unwrap().len());
    assert_eq!(listed.collect::<Vec<_>>(), lengths);
}

#[test]
fn catalogs_temporary_files_and_lone_blobs_are_passed_over() {
    let sandbox = three_artifacts();
    sandbox.plant("_catalog/s/x", MINIMAL);
    for file in ["_index.duckdb", "d/s/x.part-0a1b2c3d.bin", "d/s/x.meta.json.part-0a1b2c3d.w"] {
        sandbox.write(&format!("{ROOT}/{file}"), "{");
    }
    let finished = sandbox.filestore("ls");
    assert_eq!(finished.stderr, "");
    assert_eq!(finished.ok().lines().count(), 3);
}

#[test]
fn what_cannot_be_read_is_reported_and_the_listing_goes_on() {
    let sandbox = three_artifacts();
    sandbox.plant("d/s/torn", "\"mime");
    sandbox.plant("d/s/newer", r#""schema_version":"0.2""#);
    sandbox.plant("d/s/huge", &format!(r#"{MINIMAL},"x":"{}""#, "x".repeat(1 << 20)));
    sandbox.plant("d/s/two\nlines", MINIMAL);
    sandbox.sh(&format!("cd {ROOT}; ln -s 2026-09-01 link; mkfifo d/s/fifo.meta.json")).ok();
    let causes = ["d/s/torn", "\"0.2\"", "1 MiB", r"two\nlines", "link is a symbolic", "fifo"];
    assert_eq!(sandbox.filestore("ls --quiet").exits(3, &causes).lines().count(), 3);
}

#[test]
fn only_verify_looks_at_the_bytes() {
    let sandbox = three_artifacts();
    sandbox.filestore("ls --verify").exits(0, &["3 files verified"]);
    let flipped = sandbox.put_text("right", "");
    sandbox.write(&stored_at(&flipped), "wrong");
    sandbox.sh(&format!("cd {ROOT}; rm */s/a.txt; echo more >> 2026-09-02/t/.b.png")).ok();
    assert_eq!(sandbox.filestore("ls").ok().lines().count(), 4);
    let sound = sandbox.filestore("ls --verify").exits(3, &[&flipped, "a.txt", ".b.png"]);
    assert_eq!(file_names(&sound), ["c.txt"]);
}

#[test]
fn a_store_that_was_never_written_is_empty_and_stays_absent() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.filestore("ls --data-dir new").exits(0, &["nothing in new/files"]), "");
    assert!(!sandbox.path("new").exists());
}

#[test]
fn a_listed_uri_can_be_piped_into_get() {
    let sandbox = three_artifacts();
    let get = r"head -1 | xargs -d '\n' avdaq filestore get -o photo.png";
    sandbox.filestore(&format!("ls '*.png' --since 2026-09-01 | {get}")).ok();
    assert_eq!(sandbox.read("photo.png"), b"four");
}
