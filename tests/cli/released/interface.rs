//! The flags, exit codes and JSON fields that scripts rely on.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use super::FIXTURES;
use crate::support::{Sandbox, json_lines};

/// The lines of a snapshot, each cut at its tabs.
fn snapshot<const N: usize>(name: &str) -> Vec<[String; N]> {
    let text = fs::read_to_string(format!("{FIXTURES}/interface/{name}")).unwrap();
    let cells = |line: &str| line.split('\t').map(str::to_owned).collect::<Vec<_>>().try_into();
    text.lines().skip(1).map(|line| cells(line).unwrap()).collect()
}

/// A new flag fails this too, so that it is in the snapshot before it is released.
#[test]
fn every_command_has_the_flags_and_variables_of_the_snapshot() {
    for [command, released] in snapshot("flags.tsv") {
        let help = Sandbox::new().sh(&format!("avdaq {command} --help")).ok();
        let options =
            help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        let options = options.flat_map(|line| line.trim_start().split("  ").next());
        let flags =
            options.flat_map(|names| names.split([' ', ','])).filter(|w| w.starts_with('-'));
        let variables = help.split("[env:").skip(1);
        let variables = variables.flat_map(|rest| rest.trim_start().split(['=', ']', ',']).next());
        let found: BTreeSet<_> = flags.chain(variables).collect();
        assert_eq!(found, released.split(' ').collect(), "avdaq {command}");
    }
}

#[test]
fn every_run_has_its_exit_code_and_its_fields() {
    let sandbox = Sandbox::new();
    for [command, code, released] in snapshot("runs.tsv") {
        let stdout = sandbox.sh(&command).exits(code.parse().unwrap(), &[]);
        if released == "-" {
            continue;
        }
        let objects = json_lines(&stdout);
        let fields = objects.iter().flat_map(|object| object.as_object().unwrap());
        let found: Vec<_> = fields.map(|(name, value)| format!("{name}:{}", kind(value))).collect();
        for field in released.split(' ') {
            assert!(found.iter().any(|f| f == field), "`{command}` has lost {field}:\n{stdout}");
        }
    }
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
