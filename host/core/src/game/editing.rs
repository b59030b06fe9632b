//! What an editor of the running game needs: values as people see them, and changes that it can undo.

use rekindle_api::schema::{Kind, Schema};
use rekindle_api::{Entity, Error, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Host, with_game};
use crate::state::State;
use crate::state::templates::{Tag, replace_ids};
use crate::state::types::built_in;
use crate::store::{Column, NONE, raw, show};

#[doc(hidden)]
impl Host<'_> {
    /// As `App::get_value`, with each handle as its asset's path.
    pub fn shown_value(&mut self, address: &str) -> Result<Value, Error> {
        with_game(self.0, |game| game.own_state().shown_value(address))
    }

    /// The entity that an address leads to, unless it is a resource's, the identity of its type, and the path within
    /// that.
    pub fn locate(&mut self, address: &str) -> Result<(Option<Entity>, String, String), Error> {
        with_game(self.0, |game| {
            let state = game.own_state();
            let (entity, ty, path) = state.locate(address)?;
            Ok((
                Some(show(entity)).filter(|_| entity != NONE),
                state.types[ty].name.clone(),
                path.into(),
            ))
        })
    }

    /// The first so many entities of a name, by index.
    pub fn namesakes(&mut self, name: &str, most: usize) -> Vec<Entity> {
        with_game(self.0, |game| {
            game.own_state().world.names.bearers(name).take(most).map(show).collect()
        })
    }

    /// The texts that a handle to a type can be set to: what is built in, and the files that a loader reads.
    pub fn asset_choices(&mut self, asset_type: &str) -> Vec<String> {
        let built_in = built_in(asset_type).iter().map(|name| name.to_string());
        built_in.chain(with_game(self.0, |game| game.assets().files_for(asset_type))).collect()
    }

    /// Parks an entity with its descendants, until [`undelete`](Self::undelete).
    pub fn delete(&mut self, entity: Entity) {
        with_game(self.0, |game| {
            let world = &mut game.own_state().world;
            world.delete_entities(&world.family(raw(entity)));
        });
    }

    /// The descendants that were deleted with an entity.
    pub fn deleted_with(&mut self, entity: Entity) -> Vec<Entity> {
        let family = with_game(self.0, |game| game.own_state().deleted_family(raw(entity)));
        family.into_iter().map(show).filter(|&other| other != entity).collect()
    }

    pub fn undelete(&mut self, entity: Entity) -> Result<(), Error> {
        with_game(self.0, |game| {
            let mut state = game.own_state();
            if !state.world.is_deleted(raw(entity)) {
                return state.unpark(&entity.to_string()).map(drop);
            }
            let family = state.deleted_family(raw(entity));
            state.world.unpark_entities(&family);
            Ok(())
        })
    }

    /// Copies an entity with its descendants, under the same parent. A copy of an instance is one too.
    pub fn duplicate(&mut self, entity: Entity) -> Result<Entity, Error> {
        with_game(self.0, |game| game.own_state().duplicate(raw(entity)).map(show))
    }
}

impl State {
    fn deleted_family(&self, entity: rekindle_abi::Entity) -> Vec<rekindle_abi::Entity> {
        let mut family = FxHashSet::from_iter([entity]);
        self.add_parked_descendants(&mut family);
        let mut family = Vec::from_iter(family.into_iter().filter(|&it| self.world.is_deleted(it)));
        family.sort_unstable();
        family
    }

    fn duplicate(&mut self, entity: rekindle_abi::Entity) -> Result<rekindle_abi::Entity, Error> {
        let family = self.world.family(entity);
        let copies: FxHashMap<_, _> =
            family.iter().map(|&original| (original, self.world.reserve())).collect();
        let mut values = Vec::new();
        for &original in &family {
            let table =
                self.world.slot(original).map(|slot| &self.world.tables()[slot.table as usize]);
            for (ty, column) in table.into_iter().flat_map(|table| table.columns()) {
                let packed = self.world.packed(original, ty)?.unwrap_or_default();
                let packed = redirected(&column.repr().schema, packed, &copies);
                values.push((copies[&original], ty, Column::decode(column.repr(), &packed, 1)?));
            }
        }
        for &original in &family {
            let (copy, world) = (copies[&original], &mut self.world);
            world.spawn_bare(copy, world.owner(original).unwrap_or_default());
            world.rename(copy, &world.names.get(original).map(str::to_owned).unwrap_or_default());
            let parent = world.hierarchy.parent(original).unwrap_or(NONE);
            world.set_parent(copy, copies.get(&parent).copied().unwrap_or(parent))?;
            if let Some(tag) =
                self.tag(original).and_then(|tag| Some(Tag { top: *copies.get(&tag.top)?, ..tag }))
            {
                self.templates.tags.insert(copy, tag);
            }
        }
        values.into_iter().for_each(|(copy, ty, value)| self.world.put(copy, ty, value));
        Ok(copies[&entity])
    }
}

/// A packed value that refers to the copies of entities in the place of those.
fn redirected(
    schema: &Schema,
    mut packed: Vec<u8>,
    copies: &FxHashMap<rekindle_abi::Entity, rekindle_abi::Entity>,
) -> Vec<u8> {
    if schema.nodes.iter().any(|node| node.kind == Kind::Entity) {
        replace_ids(schema, &mut packed, |id| copies.get(&id).copied().unwrap_or(id));
    }
    packed
}
