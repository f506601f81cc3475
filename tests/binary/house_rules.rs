//! Rules on the source itself.

use std::{fs, path::Path};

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
