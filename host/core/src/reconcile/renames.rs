//! Which type of the state a build's type is, where it goes by another name.
//!
//! Say the game has `game::Purse`, and a new build has `#[reflect(was = "Purse")] struct Wallet`.
//! [`formers`] finds `Purse` as a type that `Wallet` may have been. [`find_renames`] accepts that if no
//! build will still have `Purse`, and no other type has a stronger [`Ground`] for claiming it.

use std::collections::BTreeMap;

use rekindle_abi::TypeIndex;

use crate::migrate::{base_name, likeness, same_members};
use crate::state::State;
use crate::state::types::User;
use crate::store::Repr;

/// A type that another may have been, and what speaks for that. The stronger ground is the lesser.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Ground {
    /// The new type says `was`.
    Said,
    /// The old type said so of the new one's name, so that edit is being undone.
    Unsaid,
    /// They have one short name and are alike, less so the greater the number: it has moved to
    /// another crate, or is now told apart from a namesake by its path.
    Moved(f32),
}

/// The identities that a type may have had, by its own and its generic arguments' `was`.
fn former_names(repr: &Repr) -> Vec<String> {
    let words = || repr.name().split_inclusive(|c: char| "<>()[],; ".contains(c));
    let mut names = Vec::new();
    for node in &repr.schema.nodes {
        let present = base_name(&node.name);
        for was in node.former_names() {
            let swap = |word: &str| match word.strip_prefix(present) {
                Some(end)
                    if end.len() <= 1
                        && !end.starts_with(|c: char| c.is_alphanumeric() || c == '_') =>
                {
                    format!("{was}{end}")
                }
                _ => word.to_owned(),
            };
            names.push(if present == repr.name() {
                was.clone()
            } else {
                words().map(swap).collect()
            });
        }
    }
    // It may have had no arguments then.
    if base_name(repr.name()) != repr.name() {
        names.extend_from_slice(repr.schema.root().former_names());
    }
    names.retain(|name| name != repr.name());
    names
}

/// The version of a type that a module has had in this game.
fn held(state: &State, ty: TypeIndex) -> Option<&Repr> {
    state.world.repr(ty).filter(|_| !state.types[ty].homes.is_empty()).map(|repr| &**repr)
}

/// The known types that a user's type `ty` may have been.
pub fn formers(state: &State, ty: TypeIndex, user: &User) -> Vec<(TypeIndex, Ground)> {
    let (new, mut formers) = (&*user.repr, Vec::new());
    // A `was` that this game has already seen has done its work.
    let spent = held(state, ty).map(former_names).unwrap_or_default();
    let said = former_names(new).into_iter().filter(|name| !spent.contains(name));
    for from in said.filter_map(|name| state.types.find(&name)) {
        if state.world.repr(from).is_some() && !formers.contains(&(from, Ground::Said)) {
            formers.push((from, Ground::Said));
        }
    }
    let is_new_to_it = !state.types[ty].homes.contains(&user.module);
    let as_before = held(state, ty).is_some_and(|old| same_members(&old.schema, &new.schema));
    if as_before && !is_new_to_it {
        return formers;
    }
    let last_word = |name| base_name(name).rsplit("::").next();
    for (from, entry) in state.types.iter().filter(|&(from, _)| from != ty) {
        let Some(old) = held(state, from) else { continue };
        let undone = || {
            let was_so_called =
                entry.renamings.join(old.name(), new.name()) && held(state, ty).is_none();
            !as_before && (was_so_called || former_names(old).iter().any(|name| name == new.name()))
        };
        let moved = || {
            let was_its_own = entry.homes.contains(&user.module) || !entry.users.is_empty();
            // It was cut in an earlier save. The types of a module that is missing are left alone.
            let was_given_up = || {
                let mut running = state.types.iter().flat_map(|(_, other)| &other.users);
                same_members(&old.schema, &new.schema)
                    && running.any(|user| entry.homes.contains(&user.module))
            };
            is_new_to_it
                && last_word(old.name()) == last_word(new.name())
                && (was_its_own || was_given_up())
        };
        if undone() && (held(state, ty).is_none() || same_members(&old.schema, &new.schema)) {
            formers.push((from, Ground::Unsaid));
        } else if moved() && old.short_name() == new.short_name() {
            let alike = likeness(old.schema.root(), new.schema.root());
            let exact = if same_members(&old.schema, &new.schema) { 0.0 } else { 1.0 };
            let parked = if entry.users.is_empty() { 2.0 } else { 0.0 };
            if alike >= 0.5 {
                formers.push((from, Ground::Moved(parked + exact + 1.0 - alike)));
            }
        }
    }
    formers
}

/// For each type that has been renamed, the one that it is now. `next` has the users that types
/// will have, and `is_vacated` says whether a type will have none, given its would-be heir.
pub fn find_renames<E>(
    state: &State,
    next: &BTreeMap<TypeIndex, Vec<User>>,
    mut is_vacated: impl FnMut(TypeIndex, &User) -> Result<bool, E>,
) -> Result<BTreeMap<TypeIndex, TypeIndex>, E> {
    let mut claims: BTreeMap<TypeIndex, Vec<(Ground, TypeIndex)>> = BTreeMap::new();
    for (&ty, heir) in next.iter().filter_map(|(ty, users)| Some((ty, users.first()?))) {
        let mut free = Vec::new();
        for (from, ground) in formers(state, ty, heir) {
            let successor = next.get(&from).and_then(|users| users.first());
            let makes_way =
                successor.is_some_and(|it| gives_way(state, (from, it), (ty, heir), ground));
            if makes_way || is_vacated(from, heir)? {
                free.push((ground, from));
            }
        }
        // A type is several former ones only on its author's word.
        let best = strongest(&mut free);
        for (ground, from) in
            free.into_iter().filter(|it| it.0 == Ground::Said || Some(it.1) == best)
        {
            claims.entry(from).or_default().push((ground, ty));
        }
    }
    Ok(claims
        .into_iter()
        .filter_map(|(from, mut claims)| Some((from, strongest(&mut claims)?)))
        .collect())
}

/// The type with the strongest ground, unless that is a guess which another has too.
fn strongest(all: &mut [(Ground, TypeIndex)]) -> Option<TypeIndex> {
    all.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("a likeness is a number"));
    let is_toss_up = matches!(all, [(a @ Ground::Moved(_), _), (b, _), ..] if a == b);
    all.first().filter(|_| !is_toss_up).map(|&(_, ty)| ty)
}

/// Whether a name that stays in use is another type's from now on, as when two types swap names.
/// That takes a `was` which is newly given, or one that is taken back together with the fields.
fn gives_way(
    state: &State,
    (from, successor): (TypeIndex, &User),
    (ty, heir): (TypeIndex, &User),
    ground: Ground,
) -> bool {
    let Some(old) = held(state, from) else { return false };
    let shape_has_moved = same_members(&old.schema, &heir.repr.schema)
        && !same_members(&old.schema, &successor.repr.schema);
    let has_new_was =
        former_names(&successor.repr).iter().any(|it| !former_names(old).contains(it));
    match (ground, held(state, ty)) {
        _ if successor.module != heir.module => false,
        (Ground::Said, Some(_)) => shape_has_moved || has_new_was,
        (Ground::Said, None) | (Ground::Unsaid, _) => shape_has_moved,
        (Ground::Moved(_), _) => false,
    }
}
