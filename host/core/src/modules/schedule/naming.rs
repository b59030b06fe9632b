//! What systems are called.
//!
//! Each has a name of its own: the one that it was given, or else one such as `game#2`. An unnamed
//! one that is made from a function also answers to that function's name and to its path, unless
//! another system does too.

use std::rc::Rc;

use super::System;
use crate::modules::Build;

/// What a module has said of a system's code.
pub struct MadeFrom {
    /// The name and the path of its function. A closure has neither.
    pub function: Option<[Rc<str>; 2]>,
    /// The path of the function or the closure.
    pub path: Rc<str>,
    /// The size of what a closure captures.
    pub captured: usize,
    /// The line at which the system is added.
    pub line: u32,
}

impl MadeFrom {
    pub fn new(path: &str, captured: usize, line: u32) -> Self {
        let path: Rc<str> = path.into();
        // A function takes no room, unlike a pointer to one or a box.
        let is_function = captured == 0 && !path.ends_with('}');
        let function = is_function.then(|| [function_name(&path).into(), Rc::clone(&path)]);
        Self { function, path, captured, line }
    }
}

/// The last part of a path, with its generic arguments, and theirs likewise.
fn function_name(path: &str) -> String {
    let (mut depth, mut start) = (0, 0);
    for (at, character) in path.char_indices() {
        match character {
            '<' => depth += 1,
            '>' if !path[..at].ends_with('-') => depth -= 1,
            ':' if depth == 0 => start = at + 1,
            _ => {}
        }
    }
    let words = path[start..].split_inclusive(|c: char| "<>()[],; &".contains(c));
    words.map(|word| word.rsplit("::").next().unwrap_or(word)).collect()
}

/// The system of these builds that answers to a name.
pub fn find_system(builds: &[Rc<Build>], name: &str) -> Option<Rc<System>> {
    let (mut made_from_it, mut count) = (None, 0);
    for build in builds {
        let ledger = build.ledger.borrow();
        if let Some(system) = ledger.system(name) {
            return Some(Rc::clone(system));
        }
        let all = ledger.made_from(name);
        count += all.len();
        made_from_it = made_from_it.or_else(|| all.first().cloned());
    }
    made_from_it.filter(|_| count == 1)
}

impl System {
    /// The name and the path of its function, if it is to be called after that.
    pub fn function_names(&self) -> &[Rc<str>] {
        let function = self.made_from.as_ref().and_then(|it| it.function.as_ref());
        function.filter(|_| !self.is_named).map_or(&[], |names| names)
    }

    /// The path of its function, whatever it is called.
    pub fn function_path(&self) -> Option<&str> {
        let [_, path] = self.made_from.as_ref()?.function.as_ref()?;
        Some(path)
    }

    /// What messages call it.
    pub fn label(&self) -> &Rc<str> {
        self.function_names().first().unwrap_or(&self.name)
    }

    /// All that it answers to among these builds, the best name first.
    pub fn names<'a>(&'a self, builds: &'a [Rc<Build>]) -> impl Iterator<Item = &'a str> {
        let is_its_own =
            |name: &&Rc<str>| find_system(builds, name).is_some_and(|it| std::ptr::eq(&*it, self));
        self.function_names().iter().filter(is_its_own).chain([&self.name]).map(|name| &**name)
    }

    /// Whether one of these builds has removed it for the time being.
    pub fn is_hidden(&self, builds: &[Rc<Build>]) -> bool {
        builds.iter().any(|build| {
            let removed = &build.ledger.borrow().removed;
            !removed.is_empty() && self.names(builds).any(|name| removed.contains(name))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_is_called_as_in_the_source() {
        for (path, name) in [
            ("game::ai::touch", "touch"),
            ("<game::Game as rekindle_api::module::Module>::build::touch", "touch"),
            ("game::spawn<game::foes::Orc, fn(u8) -> u8>", "spawn<Orc, fn(u8) -> u8>"),
            ("game::Pool<game::Orc>::refill", "refill"),
        ] {
            assert_eq!(function_name(path), name);
        }
    }
}
