//! The names of a file's nodes, and finding its parts by name.

use rekindle_api::Error;
use rustc_hash::{FxHashMap, FxHashSet};

use super::json;

/// How many names an error lists.
const MAX_LISTED: usize = 30;

/// A name for each node that no other has. An unnamed one is as `node 7`.
pub fn of_nodes(root: &json::Root) -> Vec<String> {
    unique(root.nodes.iter().map(|node| &*node.name), "node ")
}

/// The second `Arm` is `Arm (2)`. One without a name gets its number, after `unnamed`.
pub fn unique<'a>(given: impl Iterator<Item = &'a str>, unnamed: &str) -> Vec<String> {
    let (mut taken, mut turns) = (FxHashSet::default(), FxHashMap::default());
    let mut names = Vec::new();
    for (number, given) in given.enumerate() {
        let given = if given.is_empty() { format!("{unnamed}{number}") } else { given.into() };
        let (mut name, turn) = (given.clone(), turns.entry(given.clone()).or_insert(1));
        while !taken.insert(name.clone()) {
            *turn += 1;
            name = format!("{given} ({turn})");
        }
        names.push(name);
    }
    names
}

/// Which of the names a part has. Its slashes have been tidied with those of its path.
pub fn position<'a>(names: impl IntoIterator<Item = &'a String>, part: &str) -> Option<usize> {
    fn pieces(name: &str) -> impl Iterator<Item = &str> {
        name.split(['/', '\\']).filter(|piece| !matches!(*piece, "" | "."))
    }
    names.into_iter().position(|name| !name.is_empty() && pieces(name).eq(pieces(part)))
}

/// The number in a part such as `meshes/3`, if that is of this list.
pub fn number_in(part: &str, list: &str) -> Option<usize> {
    part.strip_prefix(list)?.strip_prefix('/')?.parse().ok()
}

/// The error for a part that the file lacks.
pub fn missing<'a>(kind: &str, part: &str, names: impl Iterator<Item = &'a String>) -> Error {
    let mut names = names.filter(|name| !name.is_empty());
    let mut listed: Vec<_> = names.by_ref().take(MAX_LISTED).map(|it| format!("`{it}`")).collect();
    listed.extend(names.next().map(|_| "and more".to_owned()));
    Error::new(match listed.is_empty() {
        true => format!("it has no {kind} at all; export it with one"),
        false => format!("it has no {kind} `{part}`; use one of {}", listed.join(", ")),
    })
}
