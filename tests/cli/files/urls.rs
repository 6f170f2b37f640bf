//! A URL is refused wherever a folder, or a file to write, is needed.

use crate::support::Sandbox;

const URL: &str = "s3://id:secret@uni/arch";

#[test]
fn a_url_is_refused_by_name_and_nothing_is_made() {
    let sandbox = Sandbox::new();
    for (command, name) in [
        ("avdaq archive URL", "ROOT"),
        ("PARQUET_DIR=URL avdaq archive", "$PARQUET_DIR"),
        ("avdaq sync URL --to copy", "ROOT"),
        ("avdaq dedupe URL", "ROOT"),
        ("avdaq checkpoint inspect --state-dir URL", "--state-dir"),
        ("ARCHIVER_STATE_DIR=URL avdaq checkpoint inspect", "$ARCHIVER_STATE_DIR"),
        ("avdaq stream --device sim --nats --server 127.0.0.1:1 --spool-dir URL", "--spool-dir"),
        (
            "XDG_STATE_HOME=URL avdaq stream --device sim --nats --server 127.0.0.1:1",
            "$XDG_STATE_HOME",
        ),
        ("avdaq export -o URL.csv", "--output"),
        ("avdaq plot -o URL.svg", "--output"),
        ("avdaq generate man URL", "DIR"),
        ("avdaq filestore get file://d/s/f -o URL", "--output"),
        ("avdaq filestore put - --data-dir URL", "--data-dir"),
        ("TESTERKIT_HOME=URL avdaq filestore put -", "$TESTERKIT_HOME"),
        ("XDG_DATA_HOME=URL avdaq filestore put -", "$XDG_DATA_HOME"),
    ] {
        let finished = sandbox.sh(&command.replace("URL", URL));
        assert!(!finished.stderr.contains("secret"), "{}", finished.stderr);
        finished.exits(2, &[name, "not a URL (s3://"]);
        assert_eq!(sandbox.glob("*"), [""; 0], "{command}");
    }
    sandbox.sh("avdaq archive file:///srv/parquet").exits(2, &["not a URL (file://"]);
}

#[test]
fn a_url_as_the_data_folder_of_a_project_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("testerkit.yaml", format!("name: p\ndata_dir: {URL}"));
    sandbox.filestore("put -").exits(1, &["testerkit.yaml", "data_dir", "files.backend"]);
    assert_eq!(sandbox.glob("*"), ["testerkit.yaml"]);
}

#[test]
fn a_path_that_only_resembles_a_url_is_a_path() {
    let sandbox = Sandbox::new();
    for folder in ["./s3://uni", "12:00", "a/b://c"] {
        sandbox.filestore(&format!("put - --data-dir {folder}")).ok();
        assert!(sandbox.path(folder).join("files").is_dir(), "{folder}");
    }
}
