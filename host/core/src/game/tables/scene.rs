//! Entities and components.

use rekindle_abi::{Entity, Slice, Slot, Str, Task, TypeIndex};

use super::{give, table, text};
use crate::code::failure::check;
use crate::code::workers;
use crate::store::NONE;

table! {
    SCENE: Scene, |game, build|

    fn reserve(name: Str, out: *mut Entity) {
        give!(out, Some(game.state_mut()?.reserve(text!(name))))
    }

    fn spawn(name: Str, types: Slice<TypeIndex>, values: *const *mut u8, entity: *mut Entity) {
        let mut state = game.state_mut()?;
        // SAFETY: the arguments are valid for the call, and the values are of these types, which
        // the build has registered.
        unsafe {
            let name = if name.len == 0 { "".into() } else { name.text() };
            if *entity == NONE && state.staging.is_some() {
                *entity = state.reserve(&name);
            }
            state.types.hold(build.id, types.get());
            *entity = state.world.spawn(*entity, build.id, types.get(), values)?;
            if !name.is_empty() {
                state.world.names.set(*entity, &name);
            }
        }
        Ok(())
    }

    fn begin_batch(types: Slice<TypeIndex>, count: usize, out: *mut u32) {
        // SAFETY: a pointer argument is valid for the call.
        let (mut state, types) = (game.state_mut()?, unsafe { types.get() });
        state.types.hold(build.id, types);
        give!(out, Some(state.world.begin_batch(types, count)?))
    }

    fn end_batch(table: u32, count: usize) {
        let mut state = game.state_mut()?;
        let staged = if state.staging.is_some() { count } else { 0 };
        let reserved: Vec<_> = (0..staged).map(|_| state.reserve("")).collect();
        // SAFETY: the caller has written so many rows in the room that `begin_batch` made.
        unsafe { state.world.end_batch(table, count, &reserved, build.id) };
        Ok(())
    }

    fn despawn(entity: Entity) {
        let mut state = game.state_mut()?;
        state.within_reach(entity)?;
        Ok(state.world.despawn(entity))
    }

    fn insert(entity: Entity, types: Slice<TypeIndex>, values: *const *mut u8) {
        let mut state = game.state_mut()?;
        state.within_reach(entity)?;
        // SAFETY: the arguments are valid for the call, and the values are of these types, which
        // the build has registered.
        unsafe {
            state.types.hold(build.id, types.get());
            state.world.insert(entity, types.get(), values)
        }
    }

    fn remove(entity: Entity, ty: TypeIndex, out: *mut u8) {
        let mut state = game.state_mut()?;
        state.within_reach(entity)?;
        // SAFETY: the caller passes room for a value of a type that it has registered.
        Ok(unsafe { state.world.remove(entity, ty, out) })
    }

    fn locate(entity: Entity, out: *mut Slot) {
        give!(out, game.state()?.world.slot(entity))
    }

    fn name(entity: Entity, out: *mut Str) {
        give!(out, game.state()?.world.names.get(entity).map(Str::of))
    }

    fn set_name(entity: Entity, name: Str) {
        let mut state = game.state_mut()?;
        state.within_reach(entity)?;
        Ok(state.world.rename(entity, text!(name)))
    }

    fn find(name: Str, out: *mut Entity) {
        give!(out, game.state()?.world.names.find(text!(name)))
    }

    fn set_parent(child: Entity, parent: Entity) {
        let mut state = game.state_mut()?;
        state.within_reach(child)?;
        state.within_reach(parent)?;
        state.world.set_parent(child, parent)
    }

    fn parent(entity: Entity, out: *mut Entity) {
        give!(out, game.state()?.world.hierarchy.parent(entity))
    }

    fn children(entity: Entity, out: *mut Slice<Entity>) {
        give!(out, Some(Slice::new(game.state()?.world.hierarchy.children(entity))))
    }

    fn parallel(task: Task) {
        struct Shared(Task);
        // SAFETY: the ABI lets any threads run a task's parts.
        unsafe impl Sync for Shared {}

        let shared = &Shared(task);
        // SAFETY: each part runs once, before this call returns.
        let run = move |part| check(unsafe { (shared.0.run)(shared.0.data, part) }).map(drop);
        workers::run_parts(task.parts, &run).map_err(|failure| failure.carry_over())
    }
}
