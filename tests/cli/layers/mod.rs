//! The source keeps to the layers of `docs/internals/architecture.md`.

mod imports;

use std::collections::BTreeSet;

use imports::{Module, Source};

/// From the top down. A module may use only those in the rows below its own.
const LAYERS: &[&[&str]] = &[
    &["api"],
    &["remote"],
    &["analysis", "calibrate"],
    &["record", "status"],
    &["spool"],
    &["device", "import", "nats"],
    &["events", "spectrum", "cycles"],
    &["sync"],
    &["inspect", "upkeep", "filestore"],
    &["export"],
    &["signal"],
    &["job"],
    &["archive"],
    &["storage"],
    &["durable", "parallel", "retry", "watchdog"],
    &["model", "panics"],
];

fn layer(module: &Module) -> usize {
    let name = module[0].as_str();
    let found = LAYERS.iter().position(|row| row.contains(&name));
    found.unwrap_or_else(|| panic!("give {name} a row in LAYERS, and in the architecture page"))
}

fn imports_against_the_layers(source: &Source) -> Vec<String> {
    let imports = source.imports.iter().filter(|(from, _)| !from.is_empty());
    let imports = imports.flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
    let wrong =
        imports.filter(|(from, to)| to.is_empty() || from[0] != to[0] && layer(to) <= layer(from));
    wrong.map(|(from, to)| format!("{} uses {}", from.join("::"), to.join("::"))).collect()
}

/// The imports that lead back to the file that has them.
fn imports_in_a_circle(source: &Source) -> Vec<String> {
    let leads_to = |start: &Module, goal: &Module| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(module) = pending.pop() {
            if seen.insert(module) {
                pending.extend(&source.imports[module]);
            }
        }
        seen.contains(goal)
    };
    let imports =
        source.imports.iter().flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
    let circular = imports.filter(|(from, to)| leads_to(to, from));
    circular.map(|(from, to)| format!("{} uses {}", from.join("::"), to.join("::"))).collect()
}

#[track_caller]
fn assert_none(found: &[String]) {
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn no_import_goes_up_the_layers_or_along_one() {
    assert_none(&imports_against_the_layers(&Source::read("src", "lib.rs")));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let crates = [Source::read("src", "lib.rs"), Source::read("src/bin/avdaq", "main.rs")];
    assert_none(&crates.iter().flat_map(imports_in_a_circle).collect::<Vec<_>>());
}

#[test]
fn the_checks_see_through_braces_and_re_exports() {
    let source = Source::of([
        ("", "mod archive;\nmod model;"),
        ("archive", "mod part;\npub use part::Part;"),
        ("archive::part", "use crate::model::{self, time::Day};"),
        ("model", "pub mod time;"),
        ("model::time", "fn first() -> crate::archive::Part {}"),
    ]);
    assert_eq!(imports_against_the_layers(&source), ["model::time uses archive::part"]);
    assert_eq!(imports_in_a_circle(&source).len(), 2);
}

#[test]
fn no_two_types_of_the_library_share_a_name() {
    let mut names = Source::read("src", "lib.rs").type_names;
    names.sort();
    let shared = names.chunk_by(String::eq).filter(|same| same.len() > 1).map(|same| &same[0]);
    assert_none(&Vec::from_iter(shared.cloned()));
}

/// Only the binary knows what its flags are called.
#[test]
fn recording_and_storage_name_no_flags() {
    let mut found = Vec::new();
    for module in ["nats", "device", "record", "spool", "filestore", "storage"] {
        let pattern = format!("{}/src/{module}/**/*.rs", env!("CARGO_MANIFEST_DIR"));
        let paths = Vec::from_iter(glob::glob(&pattern).unwrap().flatten());
        assert!(!paths.is_empty(), "{module}");
        for path in paths {
            let text = std::fs::read_to_string(&path).unwrap();
            let has_flag = |line: &&str| {
                line.split("--").skip(1).any(|rest| rest.starts_with(char::is_lowercase))
            };
            found.extend(
                text.lines().filter(has_flag).map(|line| format!("{}: {line}", path.display())),
            );
        }
    }
    assert_none(&found);
}
