//! What a game's state should be. Nothing in it is ever forgotten, and only play or an edit to an
//! initial value changes it. The program decides how much of it shows.

use std::collections::{BTreeMap, BTreeSet};

use super::program::{Program, RESOURCES, Spawn, Thing, ValueEdit};
use super::shapes::{part_mut, show};
use crate::support::*;

#[derive(Clone, Default)]
pub struct State {
    /// By entity and type. `None` is a component that play has removed.
    pub values: BTreeMap<(Thing, usize), Option<Value>>,
    /// The id of each entity, once it has had one.
    pub ids: BTreeMap<Thing, Entity>,
    /// The entities that play has spawned, and those that it has despawned.
    pub born: BTreeSet<Thing>,
    pub dead: BTreeSet<Thing>,
    /// The instances that play has spawned, each with the latest spawn that has declared its prefab.
    pub instances: BTreeMap<Thing, Spawn>,
    /// What each edit to an initial value has replaced, by edit and entity.
    replaced: BTreeMap<(u32, Thing), Value>,
    /// The same for those that play went before, in a stored game.
    outranked: BTreeSet<(u32, Thing)>,
    pub gold: u32,
}

/// Where an edit to an initial value meets a live one.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// In the running game, or its past.
    Edit,
    /// In a stored game.
    Patch,
    Undo,
}

impl State {
    /// Takes in a new version of the program. It says whether earlier edits can still be undone
    /// exactly, which they cannot once an undo has met a value that play has changed.
    pub fn follow(
        &mut self,
        program: &Program,
        edit: Option<&ValueEdit>,
        occasion: Occasion,
    ) -> bool {
        let exact = edit.is_none_or(|edit| self.follow_value(edit, occasion));
        for spawn in &program.spawns {
            self.instances
                .values_mut()
                .filter(|it| it.id == spawn.id)
                .for_each(|it| *it = spawn.clone());
            for (&ty, value) in &spawn.values {
                for thing in self.with_instances(&spawn.things, spawn.id) {
                    self.values.entry((thing, ty)).or_insert_with(|| Some(value.clone()));
                }
            }
        }
        exact
    }

    fn with_instances(&self, things: &[Thing], spawn: u32) -> Vec<Thing> {
        let instances = self.instances.iter().filter(|(_, it)| it.id == spawn).map(|it| it.0);
        things.iter().chain(instances).copied().collect()
    }

    fn follow_value(&mut self, edit: &ValueEdit, occasion: Occasion) -> bool {
        let (ty, mut exact) = (&edit.path.last().unwrap().of, true);
        for thing in self.with_instances(&edit.things, edit.spawn) {
            let Some(Some(value)) = self.values.get_mut(&(thing, edit.ty)) else { continue };
            let live = part_mut(value, &edit.path);
            let is = |live: &Value, initial| show(ty, live) == show(ty, initial);
            if self.outranked.remove(&(edit.id, thing)) && !is(live, &edit.to) {
                continue;
            }
            if occasion == Occasion::Undo {
                let replaced =
                    self.replaced.remove(&(edit.id, thing)).filter(|_| is(live, &edit.to));
                exact &= replaced.is_some();
                *live = replaced.unwrap_or_else(|| edit.from.clone());
            } else if occasion == Occasion::Edit || is(live, &edit.from) {
                self.replaced.insert((edit.id, thing), std::mem::replace(live, edit.to.clone()));
            } else {
                self.outranked.insert((edit.id, thing));
            }
        }
        exact
    }

    /// The entities that are in the scene, and the resources, each with its name and its types.
    pub fn present(&self, program: &Program) -> Vec<(Thing, String, Vec<usize>)> {
        let of = |spawn: &Spawn, thing, name| {
            (thing, name, Vec::from_iter(spawn.values.keys().copied()))
        };
        let mut all = Vec::new();
        for spawn in &program.spawns {
            all.extend(spawn.things.iter().map(|&thing| of(spawn, thing, spawn.shown_name())));
        }
        all.extend(self.instances.iter().map(|(&thing, spawn)| of(spawn, thing, spawn.prefab())));
        let types_of =
            |thing| self.values.range((thing, 0)..(thing + 1, 0)).map(|(key, _)| key.1).collect();
        all.extend(self.born.iter().map(|&it| (it, String::new(), types_of(it))));
        all.retain(|(thing, ..)| !self.dead.contains(thing));
        all.iter_mut()
            .for_each(|(thing, _, types)| types.retain(|&ty| self.values[&(*thing, ty)].is_some()));
        all
    }

    /// Each value in the game, with its entity and its type.
    pub fn visible(&self, program: &Program) -> Vec<(Thing, usize)> {
        let all = self.present(program).into_iter();
        all.flat_map(|(thing, _, types)| types.into_iter().map(move |ty| (thing, ty))).collect()
    }

    pub fn shown(&self, program: &Program, (thing, ty): (Thing, usize)) -> Option<Value> {
        show(&program.types[ty], self.values[&(thing, ty)].as_ref()?)
    }

    pub fn fits(&self, program: &Program) -> bool {
        self.visible(program).into_iter().all(|place| self.shown(program, place).is_some())
    }

    pub fn address(&self, program: &Program, (thing, ty): (Thing, usize)) -> String {
        match thing {
            RESOURCES => program.type_name(ty).into(),
            _ => format!("{}/{}", self.ids[&thing], program.type_name(ty)),
        }
    }
}
