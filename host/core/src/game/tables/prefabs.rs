//! Prefabs and scene files.

use rekindle_abi::{Bytes, Entity, Sink, Slice, Str, TypeIndex};
use rekindle_api::__host::unpack;
use rekindle_api::{Error, ErrorKind};

use super::{give, send, table, text};
use crate::state::State;
use crate::state::templates::{Drafts, Use};
use crate::store::Given;

fn only_in_build() -> Error {
    Error::of(
        ErrorKind::NotAllowed,
        "a prefab can be declared only in `build`, so that an edit to it shows",
    )
}

fn drafts(state: &mut State) -> Result<&mut Drafts, Error> {
    state.staging.as_mut().map(|staging| &mut staging.drafts).ok_or_else(only_in_build)
}

table! {
    PREFABS: Prefabs, |game, build|

    fn add(name: Str, amends: bool, out: *mut Entity) {
        give!(out, Some(drafts(&mut *game.state_mut()?)?.add(text!(name), amends)?))
    }

    fn add_child(parent: Entity, name: Str, out: *mut Entity) {
        give!(out, Some(drafts(&mut *game.state_mut()?)?.add_child(parent, text!(name))?))
    }

    fn extend(node: Entity, prefab: Str) {
        drafts(&mut *game.state_mut()?)?.extend(node, text!(prefab))
    }

    fn insert(node: Entity, types: Slice<TypeIndex>, values: *const *mut u8) {
        // SAFETY: the arguments are valid for the call, and the values are of these types, which
        // the build has registered.
        let given = unsafe { Given::new(types.get(), values) };
        let State { world, staging, .. } = &mut *game.state_mut()?;
        let repr_of = |ty| world.repr(ty).cloned().expect("the build has registered the type");
        staging.as_mut().ok_or_else(only_in_build)?.drafts.insert(node, given, repr_of)
    }

    fn set(node: Entity, address: Str, value: Bytes) {
        // SAFETY: a pointer argument is valid for the call.
        let value = unpack(unsafe { value.get() })?;
        drafts(&mut *game.state_mut()?)?.set(node, text!(address), value)
    }

    fn place(entity: Entity, file: Str, line: u32) {
        drafts(&mut *game.state_mut()?).map(|drafts| drafts.place(entity, text!(file), line))
    }

    fn spawn(prefab: Str, types: Slice<TypeIndex>, values: *const *mut u8, entity: *mut Entity) {
        // SAFETY: the arguments are valid for the call, and the values are of these types, which
        // the build has registered.
        let (given, top) = unsafe { (Given::new(types.get(), values), *entity) };
        let mut state = game.state_mut()?;
        state.types.hold(build.id, given.types());
        let top = if state.staging.is_some() {
            state.declare_instance(Use::Prefab(text!(prefab).into()), (top, build.id), given)?
        } else {
            let template = state.offered(text!(prefab))?;
            state.instantiate(template, (top, build.id), given)?
        };
        give!(entity, Some(top))
    }

    fn spawn_with(prefab: Str, overrides: Bytes, out: *mut Entity) {
        // SAFETY: a pointer argument is valid for the call.
        let overrides = unpack(unsafe { overrides.get() })?;
        let top = game.state_mut()?.instantiate_with(build.id, text!(prefab), &overrides)?;
        game.assets().load_wanted();
        give!(out, Some(top))
    }

    fn spawn_scene(path: Str, waits: bool, out: *mut Entity) {
        give!(out, Some(game.exclusive(build, |game| game.spawn_scene(build, text!(path), waits))?))
    }

    fn list(out: Sink) {
        send!(out, game.state()?.prefab_names())
    }

    fn wanted_types(out: Sink) {
        drop(game.state_mut()?);
        send!(out, game.wanted_types())
    }
}
