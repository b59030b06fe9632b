//! A build that has run, and has not been accepted yet.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::modules::Build;
use crate::state::types::is_listable;
use crate::state::{ModuleId, Staged, State};

/// A new build, with what it has made beside the live game.
pub struct Candidate {
    pub staged: Staged,
    pub build: Rc<Build>,
    /// The position of the arrival that it is, or that added it.
    pub arrival: usize,
    pub replaces: Option<Rc<Build>>,
}

/// Whether a build has a type or spawns a named entity that only this other module has had.
pub fn resembles(state: &State, candidate: &Candidate, other: ModuleId) -> bool {
    let own_types = state.types.iter().filter(|(_, entry)| entry.homes == [other]);
    let mut own_types = own_types.filter_map(|(ty, _)| state.world.repr(ty));
    let has_type = own_types.any(|old| {
        let is_derived = is_listable(old);
        let mut types = candidate.staged.types.values().map(|user| &user.repr);
        is_derived && types.any(|new| new.short_name() == old.short_name())
    });
    let entities = state.records[other].base.declared.entities.iter();
    let names: FxHashSet<_> = entities.map(|it| &it.key).filter(|key| !key.is_empty()).collect();
    let spawned = candidate.build.declaration.get().into_iter().flat_map(|it| &*it.scene.entities);
    has_type || spawned.into_iter().any(|entity| names.contains(&entity.key))
}

/// Whether a module has had no type and no named entity but those of another, as when it is that one
/// renamed. One that has more has taken the other in.
pub fn only_repeats(state: &State, module: ModuleId, other: ModuleId) -> bool {
    let names_of = |id: ModuleId| -> FxHashSet<String> {
        let types = state.types.iter().filter(|(_, entry)| entry.homes.contains(&id));
        let types = types.filter_map(|(ty, _)| state.world.repr(ty)).filter(|it| is_listable(it));
        let entities = state.records[id].base.declared.entities.iter();
        types.map(|it| it.short_name()).chain(entities.map(|it| it.key.to_string())).collect()
    };
    names_of(module).is_subset(&names_of(other))
}
