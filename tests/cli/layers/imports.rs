//! Which file uses which, read from source that rustfmt has laid out. Tests are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The path of a file's module, which is empty for the crate's root.
pub type Module = Vec<String>;

pub struct Source {
    /// For each file, the files that define what it uses.
    pub imports: BTreeMap<Module, BTreeSet<Module>>,
    pub type_names: Vec<String>,
}

impl Source {
    pub fn read(folder: &str, root: &str) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        let paths = glob::glob(folder.join("**/*.rs").to_str().unwrap()).unwrap().flatten();
        let files = paths.filter_map(|path| {
            let relative = path.strip_prefix(&folder).unwrap().to_str().unwrap();
            let name = relative.trim_end_matches(".rs").trim_end_matches("/mod");
            let is_left_out = name
                .split('/')
                .any(|step| ["bin", "tests", "testing", "generated"].contains(&step));
            let name = if relative == root { String::new() } else { name.replace('/', "::") };
            (!is_left_out).then(|| (name, fs::read_to_string(&path).unwrap()))
        });
        Self::of(files)
    }

    pub fn of(files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        let files = files
            .into_iter()
            .map(|(name, text)| (steps(name.as_ref()), File::parse(text.as_ref())));
        let files: BTreeMap<_, _> = files.collect();
        let imports = files.iter().map(|(module, file)| {
            let used = file.used.iter().filter_map(|path| definition(&files, module, path));
            (module.clone(), used.filter(|other| other != module).collect())
        });
        let type_names = files.values().flat_map(|file| file.type_names.clone());
        Self { imports: imports.collect(), type_names: type_names.collect() }
    }
}

struct File {
    used: Vec<Vec<String>>,
    re_exported: Vec<Vec<String>>,
    type_names: Vec<String>,
}

impl File {
    fn parse(text: &str) -> Self {
        let ends = ["\n#[cfg(test)]\nmod tests {", "\n#[test]"];
        let end = ends.iter().filter_map(|tests| text.find(tests)).min().unwrap_or(text.len());
        let mut lines =
            text[..end].lines().map(str::trim).filter(|line| !is_comment_or_module(line));

        let (mut used, mut re_exported, mut code) = (Vec::new(), Vec::new(), String::new());
        while let Some(line) = lines.next() {
            let found = line.split_once("use ");
            let Some((visibility, tree)) = found.filter(|(before, _)| is_visibility(before)) else {
                // `pub(in crate::upkeep)` uses nothing.
                let restricted = line.strip_prefix("pub(in ").and_then(|rest| rest.split_once(')'));
                code.extend([restricted.map_or(line, |(_, item)| item), " "]);
                continue;
            };
            let mut tree = tree.to_owned();
            while !tree.ends_with(';') {
                tree += lines.next().unwrap();
            }
            let list = if visibility.is_empty() { &mut used } else { &mut re_exported };
            list.extend(expand(tree.trim_end_matches(';')));
        }

        let words: BTreeSet<_> =
            code.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c)).map(steps).collect();
        let is_mentioned =
            |path: &&Vec<String>| words.iter().any(|word| word.first() == path.last());
        used.extend(re_exported.iter().filter(is_mentioned).cloned());
        used.extend(words.iter().filter(|word| word.len() > 1).cloned());

        let tokens: Vec<_> = code.split([' ', '<', '(', ';', ':']).collect();
        let definitions =
            tokens.windows(2).filter(|pair| ["struct", "enum", "trait"].contains(&pair[0]));
        let type_names = definitions.map(|pair| pair[1].to_owned()).collect();
        Self { used, re_exported, type_names }
    }
}

fn is_comment_or_module(line: &str) -> bool {
    line.starts_with("//") || line.starts_with("mod ") && line.ends_with(';')
}

fn is_visibility(text: &str) -> bool {
    text.is_empty() || text == "pub " || text.starts_with("pub(") && text.ends_with(") ")
}

fn steps(path: &str) -> Vec<String> {
    path.split("::").map(str::trim).filter(|step| !step.is_empty()).map(str::to_owned).collect()
}

/// `a::{b, c::{d, e}}` gives three paths.
fn expand(tree: &str) -> Vec<Vec<String>> {
    let Some((prefix, inner)) = tree.split_once('{') else {
        return vec![steps(tree.split(" as ").next().unwrap())];
    };
    let mut depth = 0;
    let branches = inner.trim_end().strip_suffix('}').unwrap().split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    let branches = branches.filter(|branch| !branch.trim().is_empty()).flat_map(expand);
    branches.map(|branch| [steps(prefix), branch].concat()).collect()
}

/// The file that defines `path`, as seen from `from`. `None` if that is not in this crate.
fn definition(files: &BTreeMap<Module, File>, from: &Module, path: &[String]) -> Option<Module> {
    let mut module = from.clone();
    for (index, step) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(step)].concat();
        match step.as_str() {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            _ if files.contains_key(&child) => module = child,
            _ if index == 0 => return None,
            _ => {
                let mut re_exports = files[&module].re_exported.iter();
                let Some(origin) = re_exports.find(|origin| origin.last() == Some(step)) else {
                    break;
                };
                return definition(files, &module, origin);
            }
        }
    }
    Some(module)
}
