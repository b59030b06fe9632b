//! The derived types of this library, listed without any call from its author.
//!
//! The derive gives each type a constructor, which the system's loader runs. Linkers keep
//! constructors wherever they come from, an rlib included, and the list is made of the library's
//! own statics, so nothing outlives it.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rekindle_abi::Registration;

use super::registry::{Blueprint, same_identity};
use super::{Link, answer, call, fetch_list, linked};
use crate::reflect::describe::Identity;
use crate::{Error, Reflect};

/// A derived type, in the library's catalogue.
pub struct Listed {
    blueprint: fn() -> Blueprint,
    earlier: OnceLock<Option<&'static Self>>,
}

fn latest() -> MutexGuard<'static, Option<&'static Listed>> {
    static LATEST: Mutex<Option<&'static Listed>> = Mutex::new(None);
    LATEST.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Listed {
    /// The entry of `T`.
    pub const fn new<T: Reflect>() -> Self {
        Self { blueprint: Blueprint::of::<T>, earlier: OnceLock::new() }
    }

    /// Puts it in the catalogue, once. This runs before `main`, and allocates nothing.
    pub fn enter(&'static self) {
        self.earlier.get_or_init(|| latest().replace(self));
    }

    fn all() -> impl Iterator<Item = (&'static Identity, Blueprint)> {
        let all = std::iter::successors(*latest(), |listed| *listed.earlier.get()?);
        all.map(|listed| (listed.blueprint)()).filter_map(|it| Some((it.code.identity()?, it)))
    }
}

/// Whether another Rust module of its crate has a type of the same name, so that each needs its
/// whole path as its identity.
///
/// That holds only in a plugin, and in a program that links one. Any other program may well be a
/// test that has two versions of one type side by side.
pub(crate) fn has_namesake(identity: &Identity) -> bool {
    static SHARED_NAMES: OnceLock<Vec<(&str, &str)>> = OnceLock::new();
    let key = |identity: &Identity| (identity.crate_name(), identity.ident);
    let shared = SHARED_NAMES.get_or_init(|| {
        let unnamed = Listed::all().filter(|(identity, _)| identity.chosen.is_empty());
        let mut all: Vec<_> = unnamed.map(|(identity, _)| key(identity)).collect();
        all.sort_unstable();
        all.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]).collect()
    });
    shared.contains(&key(identity)) && linked::has_any()
}

/// Shows the host the types that the game already knows but `build` did not use, so that it can
/// tell them from types that are gone. If any is gone, it shows all others too.
pub(super) fn offer_types(link: &Link) -> Result<(), Error> {
    let (mut seen, mut unknown) = (HashMap::new(), Vec::new());
    for (identity, blueprint) in Listed::all() {
        let name = identity.name(&[]);
        if let Some(other) = seen.insert(name.clone(), blueprint) {
            return Err(same_identity(&name, other.rust_name(), blueprint.rust_name()));
        }
        let known = |name: &String| answer(call!(link.types.knows(name.as_str()))) == Ok(true);
        if known(&name) || identity.former_names().iter().any(known) {
            blueprint.register(link, Registration::OFFER)?;
        } else {
            unknown.push(blueprint);
        }
    }
    if link
        .host
        .continuity
        .is_some_and(|table| answer(call!(link, table.misses_types())) == Ok(true))
    {
        for blueprint in unknown {
            // One that the host refuses is refused again, with the reason, if it is ever used.
            let _ = blueprint.register(link, Registration::OFFER);
        }
    }
    Ok(())
}

/// Registers the types that scene files name, and that no code has used yet.
pub(super) fn register_wanted(link: &Link) -> Result<(), Error> {
    /// An exported game links these, whose private types may be called as the game's are.
    const HOST_CRATES: [&str; 3] = ["rekindle", "rekindle_api", "rekindle_tools"];

    let Some(table) = link.host.prefabs else { return Ok(()) };
    let wanted: Vec<String> = fetch_list(|sink| call!(link, table.wanted_types(sink)))?;
    let is_wanted = |name: &String| {
        wanted.iter().any(|it| it == name || Some(it.as_str()) == name.rsplit("::").next())
    };
    // A file that says `Timer` means the plugin's own type, if there is one.
    let is_built_in = |identity: &Identity| identity.crate_name() == "rekindle_api";
    let is_shadowed = |built_in: &Identity| {
        !wanted.iter().any(|name| name == built_in.chosen)
            && Listed::all().any(|(own, _)| {
                own.ident == built_in.ident && !HOST_CRATES.contains(&own.crate_name())
            })
    };
    for (identity, blueprint) in Listed::all() {
        let is_private = identity.chosen.is_empty() && HOST_CRATES.contains(&identity.crate_name());
        let is_named =
            is_wanted(&identity.name(&[])) || identity.former_names().iter().any(is_wanted);
        if is_named && !is_private && !(is_built_in(identity) && is_shadowed(identity)) {
            blueprint.register(link, Registration::DECLARE)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_that_no_code_uses_is_listed_once() {
        #[derive(Reflect)]
        struct Unused;

        let listed = Listed::all().filter(|(identity, _)| identity.ident == "Unused");
        let names: Vec<_> = listed.map(|(_, blueprint)| blueprint.rust_name()).collect();
        assert_eq!(names, [std::any::type_name::<Unused>()]);
    }
}
