//! In each host crate, folders import only downward. The layers are those of `docs/architecture.md`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const ARCHITECTURE: &str = include_str!("../../../docs/architecture.md");

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The row of each folder or file, in the table under a heading such as "`host/core/src`".
fn rows_of(sources: &str) -> BTreeMap<&'static str, usize> {
    let (_, section) = ARCHITECTURE.split_once(&format!("### `{sources}`\n")).expect(sources);
    let rows = section.lines().take_while(|line| !line.starts_with('#'));
    let first_cells = rows.filter_map(|line| line.strip_prefix("| ")?.split(" |").next());
    let names = |(row, cell): (usize, &'static str)| {
        cell.split('`').skip(1).step_by(2).map(move |name| (name, row))
    };
    first_cells.enumerate().flat_map(names).collect()
}

/// Each Rust file below a folder, without its comments and its unit tests.
fn files_in(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(files_in(&path));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
            files.push((path, code.join("\n")));
        }
    }
    files
}

/// The names that follow `prefix` in paths: `a` and `b` for `crate::{a::X, b}`.
fn names_after<'a>(prefix: &str, code: &'a str) -> Vec<&'a str> {
    let word = |text: &'a str| text.trim_start().split(|it| !is_in_word(it)).next().unwrap();
    let mut names = Vec::new();
    for (at, _) in code.match_indices(prefix) {
        if code[..at].ends_with(|it| is_in_word(it) || it == ':') {
            continue;
        }
        let rest = &code[at + prefix.len()..];
        names.push(word(rest));
        let mut depth = 0;
        for (at, letter) in rest.char_indices().take_while(|_| rest.starts_with('{')) {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            match (depth, letter) {
                (0, _) => break,
                (1, '{' | ',') => names.push(word(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// The module from which a crate's root exports a name.
fn exporter<'a>(name: &str, root: &str, modules: &BTreeMap<&'a str, usize>) -> Option<&'a str> {
    let has_name = |text: &str| text.split(|it| !is_in_word(it)).any(|word| word == name);
    let exports = |module: &&str| {
        let paths = root
            .match_indices(&format!(" {module}::"))
            .map(|(at, _)| &root[at..])
            .collect::<Vec<_>>();
        paths.iter().any(|path| {
            let (_, rest) = path.split_once("::").unwrap();
            let end = rest.find([',', ';', '{']).unwrap();
            has_name(
                &rest[..if rest[end..].starts_with('{') { rest.find('}').unwrap() } else { end }],
            )
        })
    };
    modules.keys().copied().find(exports)
}

/// A line for each import that does not lead downward.
fn upward_imports(sources: &str, rows: &BTreeMap<&str, usize>) -> Vec<String> {
    let folder = root().join(sources);
    let files = files_in(&folder);
    let is_root = |path: &Path| ["lib.rs", "main.rs"].iter().any(|name| folder.join(name) == path);
    let (_, crate_root) = files.iter().find(|(path, _)| is_root(path)).unwrap();
    let mut found = Vec::new();
    for (path, code) in files.iter().filter(|(path, _)| !is_root(path)) {
        let path = path.strip_prefix(&folder).unwrap();
        let own = path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        let Some(own_row) = rows.get(own) else {
            found.push(format!("{sources}/{own} is in no row"));
            continue;
        };
        let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
        for name in
            [names_after("crate::", code), names_after(&"super::".repeat(depth), code)].concat()
        {
            let module = Some(name).filter(|name| rows.contains_key(name));
            if let Some(module) = module.or_else(|| exporter(name, crate_root, rows))
                && module != own
                && rows[module] <= *own_row
            {
                found.push(format!("{sources}/{} uses `{name}` of {module}", path.display()));
            }
        }
    }
    found
}

#[test]
fn folders_import_only_those_below_them() {
    let crates = ["core", "core/loader", "tools", "media", "window", "process", "cli"];
    let all = crates.map(|name| format!("host/{name}/src"));
    let found = all.map(|sources| upward_imports(&sources, &rows_of(&sources))).concat();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn an_import_that_leads_upward_is_found() {
    let mut rows = rows_of("host/core/src");
    rows.insert("game", 0);
    let found = upward_imports("host/core/src", &rows).join("\n");
    assert!(found.contains("`game` of game") && found.contains("`Embed` of game"), "{found}");
}

#[test]
fn the_games_methods_are_in_one_folder() {
    let has_methods = |code: &str| code.contains("impl Game ") || code.contains("impl Exclusive<");
    for sources in ["host/core/src", "host/tools/src", "host/process/src", "host/cli/src"] {
        for (path, code) in files_in(&root().join(sources)) {
            let is_at_home = path.starts_with(root().join("host/core/src/game"));
            assert!(is_at_home || !has_methods(&code), "{}", path.display());
        }
    }
}
