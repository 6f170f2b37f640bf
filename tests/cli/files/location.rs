use crate::support::Sandbox;

#[test]
fn the_store_is_found_in_testerkits_order() {
    let (plain, data_dir) = ("name: p", "name: p\ndata_dir: data");
    let backend = "name: p\ndata_dir: data\nfiles: {backend: blobs}";
    for (yaml, variables, flags, root) in [
        ("", "TESTERKIT_HOME= XDG_DATA_HOME=' '", "", super::ROOT),
        (plain, "XDG_DATA_HOME=~/xdg", "", "xdg/testerkit/data/files"),
        (plain, "XDG_DATA_HOME=~/xdg TESTERKIT_HOME=~/home", "", "home/data/files"),
        (data_dir, "TESTERKIT_HOME=~/home", "", "project/data/files"),
        (backend, "", "", "project/blobs"),
        (backend, "TESTERKIT_FILES_BACKEND=file://$HOME/a%20b", "", "a b"),
        (backend, "TESTERKIT_FILES_BACKEND=~/env", "--data-dir ~/flag", "flag/files"),
        (backend, "", "--data-dir ~/flag --backend here", "project/deep/here"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("testerkit.yaml", "name: outer\ndata_dir: outer");
        sandbox.write("project/testerkit.yaml", yaml);
        let put = format!("{variables} avdaq filestore put - {flags}");
        let uri = sandbox.sh(&format!("mkdir project/deep; cd project/deep; {put}")).ok();
        assert!(sandbox.path(uri.trim_end().replace("file:/", root)).is_file(), "{root}");
    }
}

#[test]
fn a_faulty_project_file_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("testerkit.yaml", "data_dir: [");
    sandbox.filestore("ls").exits(1, &["testerkit.yaml", "--data-dir"]);
    sandbox.write("testerkit.yaml", "data_dir: data");
    sandbox.filestore("ls").exits(0, &["TesterKit will ignore", "data/files"]);
}

#[test]
fn a_root_that_is_a_file_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("plain", "");
    for verb in ["put -", "get file://d/s/f", "ls"] {
        sandbox.filestore(&format!("{verb} --backend plain")).exits(1, &["plain, is not a folder"]);
    }
}

#[test]
fn an_unknown_back_end_is_refused() {
    Sandbox::new().filestore("ls --backend gcs://lab").exits(2, &["--backend", "s3://BUCKET"]);
}

#[cfg(not(feature = "s3"))]
#[test]
fn a_build_without_s3_says_so() {
    Sandbox::new().filestore("ls --backend s3://lab").exits(1, &["without the `s3` feature"]);
}
