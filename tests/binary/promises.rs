//! What a release promises: its API and its command line.

use harness::{Alone, seatwatch, servers::run};

#[test]
fn the_openapi_specs_are_as_reviewed() {
    let rig = Alone::start("");
    for name in ["openapi", "supplier-openapi"] {
        let mut spec = rig.client.get(&format!("/{name}.json"));
        spec["info"]["version"].take();
        insta::assert_snapshot!(name, format!("{spec:#}"));
    }
}

fn help(path: &[&str]) -> String {
    let own = run(seatwatch().args(path).arg("--help").env("COLUMNS", "100"));
    let commands = own
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = commands.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let nested: String = names
        .filter(|name| !["", "help"].contains(name))
        .map(|name| help(&[path, &[name]].concat()))
        .collect();
    format!("$ seatwatch {}\n{own}\n{nested}", [path, &["--help"]].concat().join(" "))
}

#[test]
fn the_command_line_is_as_reviewed() {
    insta::assert_snapshot!("help", help(&[]));
}
