//! Rules on the source itself.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use syn::{Item, UseTree, visit::Visit};

/// A module imports only from those before it.
const LAYERS: [&str; 9] =
    ["domain", "config", "adapters", "actors", "service", "http", "node", "sim", "cli"];

fn sources(path: &Path) -> Vec<(String, String)> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![(path.display().to_string(), fs::read_to_string(path).unwrap())],
    }
}

/// The top modules that a source names after `crate::`, alone or in a group.
fn imports(source: &str) -> Vec<String> {
    let mut names = Vec::new();
    for rest in source.split("crate::").skip(1) {
        let (mut depth, mut at_start) = (0, true);
        for (index, c) in rest.char_indices().filter(|(_, c)| !c.is_whitespace()) {
            if at_start && c != '{' {
                names.push(rest[index..].chars().take_while(char::is_ascii_lowercase).collect());
            }
            depth += i32::from(c == '{') - i32::from(c == '}');
            at_start = depth == 1 && matches!(c, '{' | ',');
            if depth == 0 {
                break;
            }
        }
    }
    names
}

#[test]
fn a_module_imports_only_from_those_before_it() {
    let sample = "use crate::{cli::{a, b}, http,\n}; crate::sim::start()";
    assert_eq!(imports(sample), ["cli", "http", "", "sim"]);
    for (path, source) in sources("src".as_ref()) {
        let Some(rank) = LAYERS.iter().position(|layer| path.starts_with(&format!("src/{layer}")))
        else {
            continue;
        };
        for name in imports(&source) {
            assert!(!LAYERS[rank + 1..].contains(&name.as_str()), "{path} imports {name}");
        }
    }
}

#[test]
fn the_domain_has_no_io_async_clock_or_randomness() {
    for (path, source) in sources("src/domain".as_ref()) {
        for word in ["async ", "tokio", "std::fs", "std::net", "::now(", "rand::", "tracing::"] {
            assert!(!source.contains(word), "{path} has {word}");
        }
    }
}

/// If a future was cancelled in the same turn, actix 0.13 spins for ever after `terminate`, and
/// every other actor on that thread hangs.
#[test]
fn an_actor_ends_by_stop_and_never_by_terminate() {
    for (path, source) in sources("src/actors".as_ref()) {
        assert!(!source.contains(".terminate()"), "{path}");
    }
}

#[test]
fn no_source_file_passes_600_lines() {
    let folders = ["src", "tests/binary", "tests/harness/src", "tests/simulation/src"];
    for (path, source) in folders.iter().flat_map(|folder| sources(folder.as_ref())) {
        assert!(!path.ends_with(".rs") || source.lines().count() <= 600, "{path}");
    }
}

/// A path from the crate's root, such as `["domain", "order", "Event"]`.
type Name = Vec<String>;

/// What one file names of its own crate, outside its tests.
#[derive(Default)]
struct Mentions {
    module: Name,
    used: Vec<Name>,
    re_exported: Vec<Name>,
}

impl Mentions {
    fn absolute(&self, path: Name) -> Option<Name> {
        let ups = path.iter().take_while(|part| *part == "super").count();
        match path.first()?.as_str() {
            "crate" => Some(path[1..].to_vec()),
            "self" => Some([&self.module, &path[1..]].concat()),
            "super" => Some([&self.module[..self.module.len() - ups], &path[ups..]].concat()),
            _ => None,
        }
    }
}

fn leaves(tree: &UseTree) -> Vec<Name> {
    match tree {
        UseTree::Path(path) => {
            let below = leaves(&path.tree).into_iter();
            below.map(|rest| [vec![path.ident.to_string()], rest].concat()).collect()
        }
        UseTree::Name(name) => vec![vec![name.ident.to_string()]],
        UseTree::Rename(name) => vec![vec![name.ident.to_string()]],
        UseTree::Glob(_) => vec![Vec::new()],
        UseTree::Group(group) => group.items.iter().flat_map(leaves).collect(),
    }
}

impl Visit<'_> for Mentions {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(inner) if inner.ident == "tests" => {}
            Item::Use(import) => {
                let names = leaves(&import.tree).into_iter().filter_map(|path| self.absolute(path));
                let names: Vec<Name> = names.collect();
                match import.vis {
                    syn::Visibility::Inherited => self.used.extend(names),
                    _ => self.re_exported.extend(names),
                }
            }
            _ => syn::visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let parts = path.segments.iter().map(|part| part.ident.to_string());
        self.used.extend(self.absolute(parts.collect()));
        syn::visit::visit_path(self, path);
    }
}

/// For each file, the files that define what it names. A file may always name its own parents.
fn imports_by_file(sources: &[(String, String)]) -> BTreeMap<Name, BTreeSet<Name>> {
    let read = |(path, source): &(String, String)| {
        let path = path.strip_prefix("src/")?.strip_suffix(".rs")?.trim_end_matches("/mod");
        let module = path.split('/').map(String::from).collect();
        let mut mentions = Mentions { module, ..Mentions::default() };
        mentions.visit_file(&syn::parse_file(source).unwrap());
        Some((mentions.module.clone(), mentions)).filter(|_| !path.ends_with("tests"))
    };
    let files: BTreeMap<Name, Mentions> = sources.iter().filter_map(read).collect();
    let file_of =
        |name: &Name| (1..=name.len()).rev().find_map(|length| files.get(&name[..length]));
    let definer = |name: &Name| {
        let file = file_of(name)?;
        let item = name.get(file.module.len());
        let origin = file.re_exported.iter().find(|origin| origin.last() == item);
        Some(origin.and_then(file_of).unwrap_or(file).module.clone())
    };
    let imports = |(module, file): (&Name, &Mentions)| {
        let definers = file.used.iter().filter_map(definer);
        (module.clone(), definers.filter(|other| !module.starts_with(other)).collect())
    };
    files.iter().map(imports).collect()
}

/// The files that are in a circle of imports, or between two circles.
fn circles(sources: &[(String, String)]) -> Vec<String> {
    let mut left = imports_by_file(sources);
    loop {
        let before = left.clone();
        left.retain(|file, imports| {
            imports.iter().any(|other| before.contains_key(other))
                && before.values().any(|others| others.contains(file))
        });
        if left.len() == before.len() {
            return left.keys().map(|file| file.join("/")).collect();
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let sample = [
        ("src/a/mod.rs", "pub use self::b::B; struct A;"),
        ("src/a/b.rs", "use super::{A, c::C};"),
        ("src/a/c.rs", "fn f() { crate::d::g() }"),
        ("src/d.rs", "use crate::a::B;"),
        ("src/e.rs", "use crate::d;"),
    ];
    let sample = sample.map(|(path, source)| (path.to_owned(), source.to_owned()));
    assert_eq!(circles(&sample), ["a/b", "a/c", "d"]);
    assert_eq!(circles(&sources("src".as_ref())), [""; 0]);
}
